; OPTIONS: --cost ir-size

declare void @see(i1)
declare void @effect()
declare void @llvm.assume(i1)

; Signed bounds on both sides make an unsigned one, but say nothing of the next index.
define void @signed_to_unsigned(i32 %i, i32 %n) {
  %from_zero = icmp sge i32 %i, 0
  %below = icmp slt i32 %i, %n
  %inside = select i1 %from_zero, i1 %below, i1 false
  br i1 %inside, label %yes, label %no
yes:
  %known = icmp ugt i32 %n, %i
  call void @see(i1 %known)
  %next = add i32 %i, 1
  %open = icmp ult i32 %next, %n
  call void @see(i1 %open)
  ret void
no:
  %unknown = icmp ult i32 %i, %n
  call void @see(i1 %unknown)
  ret void
}

define i1 @across_widths(i16 %i, i16 %n, i64 %limit) {
  %wide_n = zext i16 %n to i64
  %fits = icmp ule i64 %wide_n, %limit
  call void @llvm.assume(i1 %fits)
  %below = icmp ult i16 %i, %n
  call void @llvm.assume(i1 %below)
  %wide_i = zext i16 %i to i64
  %known = icmp uge i64 %wide_i, %limit
  ret i1 %known
}

; The sum may wrap, so nothing follows.
define i1 @wrapping_sum(i8 %a, i8 %b) {
  %sum = add i8 %a, 7
  %below = icmp ult i8 %sum, %b
  call void @llvm.assume(i1 %below)
  %open = icmp ult i8 %a, %b
  ret i1 %open
}

define i1 @element_in_bounds(ptr %base, i64 %i, i64 %n) {
  %below = icmp slt i64 %i, %n
  call void @llvm.assume(i1 %below)
  %element = getelementptr inbounds i32, ptr %base, i64 %i
  %last_byte = getelementptr inbounds i8, ptr %element, i64 3
  %end = getelementptr inbounds i32, ptr %base, i64 %n
  %known = icmp ult ptr %last_byte, %end
  ret i1 %known
}

define <2 x i8> @lanes(<2 x i8> %a, <2 x i8> %b, <2 x i8> %x, <2 x i8> %y) {
  %half = lshr <2 x i8> %b, splat (i8 1)
  %outer = icmp ult <2 x i8> %a, %half
  %inner = icmp ult <2 x i8> %a, %b
  %first = select <2 x i1> %inner, <2 x i8> %x, <2 x i8> %y
  %second = select <2 x i1> %outer, <2 x i8> %first, <2 x i8> %a
  ret <2 x i8> %second
}

define void @switch_cases(i8 %x) {
  switch i8 %x, label %other [ i8 3, label %three ]
three:
  %known = icmp ult i8 %x, 4
  call void @see(i1 %known)
  ret void
other:
  %excluded = icmp eq i8 %x, 3
  call void @see(i1 %excluded)
  ret void
}

define i1 @assume_to_come(i32 %a, i32 %b) {
  %known = icmp ule i32 %a, %b
  %below = icmp ult i32 %a, %b
  call void @llvm.assume(i1 %below)
  ret i1 %known
}

define void @assume_may_not_come(i32 %a, i32 %b) {
  %open = icmp ule i32 %a, %b
  call void @see(i1 %open)
  %below = icmp ult i32 %a, %b
  call void @llvm.assume(i1 %below)
  ret void
}

define void @every_way_in(i32 %x) {
  %is_two = icmp eq i32 %x, 2
  br i1 %is_two, label %small, label %second
second:
  %is_five = icmp eq i32 %x, 5
  br i1 %is_five, label %small, label %done
small:
  %known = icmp slt i32 %x, 6
  call void @see(i1 %known)
  %open = icmp slt i32 %x, 4
  call void @see(i1 %open)
  br label %done
done:
  ret void
}

define void @needless(i1 %c, i8 %x) {
  %unused = mul i8 %x, %x
  %not = xor i1 %c, true
  br i1 %not, label %first, label %last
first:
  call void @effect()
  %odd = trunc i8 %x to i1
  br i1 %odd, label %last, label %last
last:
  ret void
}

; Each part of a conjunction is a fact where it holds, and none is where it fails.
define i1 @parts_of_a_conjunction(i32 %x, i32 %y, i1 %other) {
  %is_small = icmp ult i32 %x, 10
  %is_large = icmp ugt i32 %y, 10
  %both = select i1 %other, i1 %is_small, i1 false
  %all = and i1 %both, %is_large
  br i1 %all, label %holds, label %fails
holds:
  %is_ordered = icmp ult i32 %x, %y
  ret i1 %is_ordered
fails:
  %is_open = icmp ult i32 %x, 5
  ret i1 %is_open
}

define i1 @parts_of_a_disjunction(i32 %x, i1 %other) {
  %is_small = icmp ult i32 %x, 10
  %either = select i1 %other, i1 true, i1 %is_small
  br i1 %either, label %holds, label %fails
holds:
  %is_open = icmp ult i32 %x, 20
  ret i1 %is_open
fails:
  %is_tiny = icmp ult i32 %x, 5
  ret i1 %is_tiny
}
