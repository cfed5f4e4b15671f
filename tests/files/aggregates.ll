; OPTIONS: --cost ir-size

define i8 @just_inserted({ i8, i8 } %pair, i8 %x, i8 %y) {
  %first = insertvalue { i8, i8 } %pair, i8 %x, 0
  %both = insertvalue { i8, i8 } %first, i8 %y, 1
  %field = extractvalue { i8, i8 } %both, 0
  ret i8 %field
}

define i8 @nested_constant(i8 %x) {
  %outer = insertvalue { i8, [2 x i8] } { i8 1, [2 x i8] [i8 2, i8 3] }, i8 %x, 1, 0
  %inner = extractvalue { i8, [2 x i8] } %outer, 1
  %field = extractvalue [2 x i8] %inner, 1
  ret i8 %field
}

define i8 @not_inserted({ i8, i8 } %pair, i8 %x) {
  %first = insertvalue { i8, i8 } %pair, i8 %x, 0
  %field = extractvalue { i8, i8 } %first, 1
  ret i8 %field
}

; Where the exchange succeeds, it loaded what it expected.
define i32 @exchanged(ptr %p, i32 %expected, i32 %new) {
  %pair = cmpxchg ptr %p, i32 %expected, i32 %new seq_cst seq_cst
  %loaded = extractvalue { i32, i1 } %pair, 0
  %succeeded = extractvalue { i32, i1 } %pair, 1
  %old = select i1 %succeeded, i32 %expected, i32 %loaded
  ret i32 %old
}

; Equal pointers may point into different objects.
define ptr @exchanged_pointer(ptr %p, ptr %expected, ptr %new) {
  %pair = cmpxchg ptr %p, ptr %expected, ptr %new seq_cst seq_cst
  %loaded = extractvalue { ptr, i1 } %pair, 0
  %succeeded = extractvalue { ptr, i1 } %pair, 1
  %old = select i1 %succeeded, ptr %expected, ptr %loaded
  ret ptr %old
}
