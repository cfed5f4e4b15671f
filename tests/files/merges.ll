; OPTIONS: --cost ir-size

declare i1 @ask()
declare i32 @make()

define i32 @branch_decides_select(i1 %c, i32 %a, i32 %b) {
entry:
  %opposite = xor i1 %c, true
  br i1 %c, label %side, label %join
side:
  call i32 @make()
  br label %join
join:
  %r = select i1 %opposite, i32 %a, i32 %b
  ret i32 %r
}

; A phi has an entry for each edge, even two from one block.
define <2 x i8> @phi_decides_select(i32 %k, <2 x i8> %a) {
entry:
  switch i32 %k, label %side [ i32 1, label %join
                               i32 2, label %join ]
side:
  br label %join
join:
  %c = phi i1 [ true, %entry ], [ true, %entry ], [ false, %side ]
  %r = select i1 %c, <2 x i8> %a, <2 x i8> <i8 3, i8 4>
  ret <2 x i8> %r
}

define i32 @arm_comes_too_late(i1 %c, i32 %a) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %late = call i32 @make()
  %r = select i1 %c, i32 %late, i32 %a
  ret i32 %r
}

; The back edge tested the condition of the round before.
define i32 @condition_is_asked_anew(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %c = call i1 @ask()
  %r = select i1 %c, i32 %a, i32 %b
  store volatile i32 %r, ptr null
  br i1 %c, label %loop, label %done
done:
  ret i32 0
}

define i32 @operation_on_constants(i1 %c) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %k = phi i32 [ 5, %entry ], [ 8, %side ]
  %r = mul nsw i32 %k, 3
  ret i32 %r
}

define i64 @sunk_with_common_flags(i1 %c, i64 %a, i64 %b) {
entry:
  br i1 %c, label %left, label %right
left:
  %first = shl nuw nsw i64 %a, 3
  br label %join
right:
  %second = shl nsw i64 %b, 3
  br label %join
join:
  %r = phi i64 [ %first, %left ], [ %second, %right ]
  ret i64 %r
}

define i64 @two_operands_differ(i1 %c, i64 %a, i64 %b) {
entry:
  br i1 %c, label %left, label %right
left:
  %first = shl i64 %a, 3
  br label %join
right:
  %second = shl i64 %b, 4
  br label %join
join:
  %r = phi i64 [ %first, %left ], [ %second, %right ]
  ret i64 %r
}
