; OPTIONS: --cost ir-size

declare void @see(...)

define i32 @unit_under_equality(i32 %k, i32 %v, i32 %other) {
  %is_one = icmp eq i32 %k, 1
  %product = mul nsw i32 %k, %v
  %r = select i1 %is_one, i32 %product, i32 %other
  ret i32 %r
}

define i32 @not_the_unit(i32 %k, i32 %v, i32 %other) {
  %is_zero = icmp eq i32 %k, 0
  %difference = sub i32 %v, %k
  %r = select i1 %is_zero, i32 %other, i32 %difference
  ret i32 %r
}

define <2 x i16> @bit_moved(<2 x i16> %v) {
  %bit = and <2 x i16> %v, splat (i16 64)
  %clear = icmp eq <2 x i16> %bit, zeroinitializer
  %r = select <2 x i1> %clear, <2 x i16> zeroinitializer, <2 x i16> splat (i16 4)
  ret <2 x i16> %r
}

; Only the flag that both arms have survives.
define i32 @commuted_arms(i1 %c, i32 %a, i32 %b, i32 %base) {
  %first = add nuw nsw i32 %base, %a
  %second = add nuw i32 %b, %base
  %r = select i1 %c, i32 %first, i32 %second
  ret i32 %r
}

define i32 @arms_with_other_users(i1 %c, i32 %a, i32 %b, i32 %base) {
  %first = add i32 %base, %a
  %second = add i32 %base, %b
  call void (...) @see(i32 %first, i32 %second)
  %r = select i1 %c, i32 %first, i32 %second
  ret i32 %r
}

; A poison condition would make the new divisor poison, which is undefined behaviour.
define i32 @divisors_need_a_freeze(i1 %c, i32 %n, i32 %a, i32 %b) {
  %first = udiv i32 %n, %a
  %second = udiv i32 %n, %b
  %r = select i1 %c, i32 %first, i32 %second
  ret i32 %r
}

define i32 @step_as_operand(i1 %c, i32 %n) {
  %next = add nsw i32 %n, 1
  %r = select i1 %c, i32 %next, i32 %n
  %back = sub i32 %r, %n
  ret i32 %back
}

define i32 @add_or_subtract(i1 %c, i32 %n) {
  %up = add i32 %n, 7
  %down = sub i32 %n, 3
  %r = select i1 %c, i32 %up, i32 %down
  ret i32 %r
}

define <2 x i32> @bound_off_by_one(<2 x i32> %v) {
  %above = icmp sgt <2 x i32> %v, <i32 9, i32 19>
  %r = select <2 x i1> %above, <2 x i32> %v, <2 x i32> <i32 10, i32 20>
  ret <2 x i32> %r
}

define i32 @bound_off_by_two(i32 %v) {
  %above = icmp sgt i32 %v, 9
  %r = select i1 %above, i32 %v, i32 11
  ret i32 %r
}

define i8 @clamp_by_range_test(i32 %v) {
  %inside = icmp ult i32 %v, 256
  %negative = icmp slt i32 %v, 0
  %end = select i1 %negative, i8 0, i8 -1
  %narrow = trunc i32 %v to i8
  %r = select i1 %inside, i8 %narrow, i8 %end
  ret i8 %r
}

define i32 @abs_with_shared_test(i32 %v) {
  %positive = icmp sgt i32 %v, 0
  call void (...) @see(i1 %positive)
  %negated = sub nsw i32 0, %v
  %r = select i1 %positive, i32 %v, i32 %negated
  ret i32 %r
}

; The count must lose its flag with its guard.
define i32 @guarded_count(i32 %v) {
  %count = call i32 @llvm.cttz.i32(i32 %v, i1 true)
  %any = icmp ne i32 %v, 0
  %r = select i1 %any, i32 %count, i32 32
  ret i32 %r
}

define <4 x i8> @saturating_sum(<4 x i8> %a, <4 x i8> %b) {
  %sum = add <4 x i8> %b, %a
  %carried = icmp ugt <4 x i8> %a, %sum
  %r = select <4 x i1> %carried, <4 x i8> splat (i8 -1), <4 x i8> %sum
  ret <4 x i8> %r
}

define i32 @three_way(i64 %a, i64 %b) {
  %less = icmp ult i64 %a, %b
  %differ = icmp ne i64 %b, %a
  %rest = zext i1 %differ to i32
  %r = select i1 %less, i32 -1, i32 %rest
  ret i32 %r
}

define i16 @tree_of_minima(i16 %a, i16 %b, i16 %c) {
  %left = call i16 @llvm.umin.i16(i16 %a, i16 %b)
  %right = call i16 @llvm.umin.i16(i16 %c, i16 %a)
  call void (...) @see(i16 %right)
  %r = call i16 @llvm.umin.i16(i16 %left, i16 %right)
  ret i16 %r
}

define i16 @nots_around_maximum(i16 %a, i16 %b) {
  %not_a = xor i16 %a, -1
  %not_b = xor i16 %b, -1
  %larger = call i16 @llvm.smax.i16(i16 %not_a, i16 %not_b)
  %r = xor i16 %larger, -1
  ret i16 %r
}

define i64 @extended_arm(i1 %c, i8 %v) {
  %wide = sext i8 %v to i32
  %chosen = select i1 %c, i32 %wide, i32 -9
  %r = sext i32 %chosen to i64
  ret i64 %r
}

define <2 x float> @bitcast_arms(i1 %c, <2 x i32> %a, <2 x i32> %b) {
  %first = bitcast <2 x i32> %a to <2 x float>
  %second = bitcast <2 x i32> %b to <2 x float>
  %r = select i1 %c, <2 x float> %first, <2 x float> %second
  ret <2 x float> %r
}

define <4 x i8> @constant_condition(<4 x i8> %a, <4 x i8> %b) {
  %blend = select <4 x i1> <i1 true, i1 false, i1 true, i1 false>, <4 x i8> %a, <4 x i8> %b
  %r = shufflevector <4 x i8> %blend, <4 x i8> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  ret <4 x i8> %r
}

; The guard hides poison in %low, so the funnel shift must see it frozen.
define i32 @guarded_funnel(i32 %high, i32 %low, i32 %n) {
  %rest = sub i32 32, %n
  %down = lshr i32 %low, %rest
  %up = shl i32 %high, %n
  %both = or i32 %down, %up
  %none = icmp eq i32 %n, 0
  %r = select i1 %none, i32 %high, i32 %both
  ret i32 %r
}

define i1 @logical_absorption(i1 %a, i1 %b) {
  %both = select i1 %b, i1 %a, i1 false
  %r = select i1 %both, i1 true, i1 %a
  ret i1 %r
}

define i32 @one_condition_through_a_sum(i1 %c, i32 %a, i32 %b, i32 %other) {
  %inner = select i1 %c, i32 %a, i32 %b
  %sum = add i32 %inner, %other
  %r = select i1 %c, i32 %sum, i32 %other
  ret i32 %r
}

define float @inverted_fcmp(float %a, float %b, float %x, float %y) {
  %less = fcmp olt float %a, %b
  %rest = fcmp uge float %a, %b
  %inner = select i1 %rest, float %x, float %a
  %r = select i1 %less, float %y, float %inner
  ret float %r
}

; The two zeros compare equal.
define float @equal_to_zero_is_not_zero(float %v) {
  %zero = fcmp oeq float %v, 0.0
  %r = select i1 %zero, float 0.0, float %v
  ret float %r
}

define ptr @equal_pointers_stay_apart(ptr %p, ptr %q) {
  %same = icmp eq ptr %p, %q
  %r = select i1 %same, ptr %p, ptr %q
  ret ptr %r
}

define i32 @undef_arm(i1 %c) {
  %r = select i1 %c, i32 undef, i32 12
  ret i32 %r
}

; The other arm may be poison, which undef may not become, so it is frozen.
define i32 @undef_beside_variable(i1 %c, i32 %v) {
  %r = select i1 %c, i32 undef, i32 %v
  ret i32 %r
}

define i32 @undef_beside_defined_variable(i1 %c, i32 noundef %v) {
  %r = select i1 %c, i32 %v, i32 undef
  ret i32 %r
}

define i32 @frozen_undef_condition(i32 %a, i32 %b) {
  %c = freeze i1 undef
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}
