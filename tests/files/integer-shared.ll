; OPTIONS: --cost ir-size

; Values with other users stay, so a fold may use them for nothing and gains nothing by avoiding them.

declare void @keep(i8)

define i8 @sum_reuses_part(i8 noundef %x, i8 noundef %y, i8 noundef %z) {
  %part = add i8 %x, %y
  call void @keep(i8 %part)
  %raised = add i8 %part, 3
  %more = add i8 %raised, %z
  %sum = add i8 %more, 4
  ret i8 %sum
}

define i8 @sum_cancels_through_part(i8 %x, i8 %y, i8 %z) {
  %part = sub i8 %x, %y
  call void @keep(i8 %part)
  %other = add i8 %z, %y
  %sum = add i8 %other, %part
  ret i8 %sum
}

define i8 @formula_reuses_part(i8 noundef %x, i8 noundef %y, i8 noundef %z) {
  %either = or i8 %x, %y
  call void @keep(i8 %either)
  %first = and i8 %z, %x
  %second = and i8 %y, %z
  %both = and i8 %first, %either
  %result = or i8 %both, %second
  ret i8 %result
}

define i8 @shared_complements_stay(i8 %x, i8 %y) {
  %not_x = xor i8 %x, -1
  %not_y = xor i8 %y, -1
  call void @keep(i8 %not_x)
  call void @keep(i8 %not_y)
  %neither = and i8 %not_x, %not_y
  ret i8 %neither
}

define i8 @shared_operand_keeps_its_bits(i8 %x, i8 %y) {
  %marked = or i8 %x, 16
  %sum = add i8 %marked, %y
  call void @keep(i8 %sum)
  %low = and i8 %sum, 15
  ret i8 %low
}

define i8 @shared_difference_is_not_turned(i8 %x, i8 %y, i8 %n) {
  %difference = sub i8 %x, %y
  call void @keep(i8 %difference)
  %scaled = shl i8 %difference, %n
  %negated = sub i8 0, %scaled
  ret i8 %negated
}

define i4 @narrows_past_shared_extension(i4 %x, i4 %y) {
  %wide_x = zext i4 %x to i8
  call void @keep(i8 %wide_x)
  %wide_y = sext i4 %y to i8
  %product = mul nsw i8 %wide_x, %wide_y
  %narrow = trunc i8 %product to i4
  ret i4 %narrow
}
