; OPTIONS: --effort fast --cost ir-size
; One function for each kind of lead, and then one without.

define i32 @a_rule_fits(i32 %x) {
  %r = add i32 %x, 0
  ret i32 %r
}

define i32 @paths_meet(i32 %x, i32 %y) {
  %sum = add i32 %x, %y
  %r = sub i32 %sum, %y
  ret i32 %r
}

define i32 @constants_merge(i32 %x) {
  %low = lshr i32 %x, 3
  %r = lshr i32 %low, 4
  ret i32 %r
}

define i32 @a_lane_is_moved(<4 x i32> %v) {
  %reversed = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = extractelement <4 x i32> %reversed, i64 1
  ret i32 %r
}

define i1 @a_branch_has_compared_it(i32 %x) {
  %is_small = icmp ult i32 %x, 10
  br i1 %is_small, label %small, label %large
small:
  %r = icmp ult i32 %x, 20
  ret i1 %r
large:
  ret i1 false
}

define i32 @a_negation_that_cannot_wrap(i32 %x) {
  %r = sub nuw i32 0, %x
  ret i32 %r
}

; The first round's change makes a lead in another block.
define i32 @a_user_is_searched_again(i32 %x, i32 %y, ptr %p) {
  %sum = add i32 %x, %y
  %same = sub i32 %sum, %y
  store i32 %same, ptr %p
  br label %next
next:
  %r = xor i32 %same, %x
  ret i32 %r
}

; Known bits would fold this, as default effort does.
define i32 @no_lead(i32 %x) {
  %top = lshr i32 %x, 31
  %r = and i32 %top, 2
  ret i32 %r
}
