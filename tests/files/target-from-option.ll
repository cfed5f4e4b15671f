; The output carries the target, and its byte order decides which lane is low.
; OPTIONS: --target aarch64_be-linux-gnu --cost ir-size

define i16 @f() {
  %whole = bitcast <2 x i8> <i8 1, i8 2> to i16
  ret i16 %whole
}
