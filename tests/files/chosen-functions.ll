; OPTIONS: --only first --only second --skip second

define i8 @first(i8 %x) {
  %y = xor i8 %x, 0
  ret i8 %y
}

define i8 @second(i8 %x) {
  %y = xor i8 %x, 0
  ret i8 %y
}

define i8 @third(i8 %x) {
  %y = xor i8 %x, 0
  ret i8 %y
}
