; OPTIONS: --cost ir-size

; With the flag known, the call gives way to a plain addition.
define i8 @cannot_wrap(i8 range(i8 0, 100) %x, ptr %p) {
  %pair = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 1)
  %sum = extractvalue { i8, i1 } %pair, 0
  %wrapped = extractvalue { i8, i1 } %pair, 1
  store i1 %wrapped, ptr %p
  ret i8 %sum
}

define i8 @may_wrap(i8 %x, i8 %y, ptr %p) {
  %pair = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 %x, i8 %y)
  %product = extractvalue { i8, i1 } %pair, 0
  %wrapped = extractvalue { i8, i1 } %pair, 1
  store i1 %wrapped, ptr %p
  ret i8 %product
}
