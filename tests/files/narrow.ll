; Whole vector expressions move to narrower lanes, and chains are balanced.
; OPTIONS: --target aarch64-linux-gnu --cpu neoverse-n1

; Two results share one product, which is computed once. The clamp is what makes the first fit.
define void @shared(ptr %p, ptr %q, <16 x i8> noundef %a, <16 x i8> noundef %b) {
  %wide.a = zext <16 x i8> %a to <16 x i32>
  %wide.b = zext <16 x i8> %b to <16 x i32>
  %scaled = mul nsw <16 x i32> %wide.a, splat (i32 45)
  %x = sub nsw <16 x i32> %scaled, %wide.b
  %fits = icmp ult <16 x i32> %x, splat (i32 4096)
  %negative = icmp slt <16 x i32> %x, zeroinitializer
  %end = select <16 x i1> %negative, <16 x i32> zeroinitializer, <16 x i32> splat (i32 255)
  %shifted = lshr <16 x i32> %x, splat (i32 4)
  %clamped = select <16 x i1> %fits, <16 x i32> %shifted, <16 x i32> %end
  %first = trunc <16 x i32> %clamped to <16 x i8>
  store <16 x i8> %first, ptr %p
  %sum = add nsw <16 x i32> %scaled, %wide.b
  %high = lshr <16 x i32> %sum, splat (i32 6)
  %second = trunc <16 x i32> %high to <16 x i8>
  store <16 x i8> %second, ptr %q
  ret void
}

; Every bit of the product counts.
define <8 x i32> @too_wide(<8 x i16> %a, <8 x i16> %b) {
  %wide.a = zext <8 x i16> %a to <8 x i32>
  %wide.b = zext <8 x i16> %b to <8 x i32>
  %product = mul <8 x i32> %wide.a, %wide.b
  ret <8 x i32> %product
}

; Each iteration waits for one addition, not three. The exit test stays: its back edge tells the header nothing.
define i32 @carried(ptr %p, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %fourth, %loop ]
  %a = load volatile i32, ptr %p
  %b = load volatile i32, ptr %p
  %c = load volatile i32, ptr %p
  %d = load volatile i32, ptr %p
  %first = add nsw i32 %sum, %a
  %second = add nsw i32 %first, %b
  %third = add nsw i32 %second, %c
  %fourth = add nsw i32 %third, %d
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop

exit:
  ret i32 %fourth
}

declare void @use(...)

; The wider extension may go through the narrower only without its `nneg`, which is poison for a negative lane.
define void @flagged_twin(<4 x i8> %a, <4 x i8> %b) {
  %product = mul <4 x i8> %a, %b
  %half = zext nneg <4 x i8> %product to <4 x i16>
  %whole = zext <4 x i8> %product to <4 x i32>
  call void (...) @use(<4 x i16> %half, <4 x i32> %whole)
  ret void
}

; The shift may take the other truncation only without its `nsw`.
define <16 x i16> @flagged_truncation(<16 x i32> %wide) {
  %plain = trunc <16 x i32> %wide to <16 x i16>
  %exact = trunc nsw <16 x i32> %wide to <16 x i16>
  %sum = add <16 x i16> %plain, %exact
  %shifted = shl <16 x i16> %plain, splat (i16 6)
  call void (...) @use(<16 x i16> %shifted)
  ret <16 x i16> %sum
}

; Two joined vectors are clamped at once, each by a constant of its own.
define <16 x i8> @joined(<8 x i8> noundef %a, <8 x i8> noundef %b) {
  %wide.a = zext <8 x i8> %a to <8 x i32>
  %wide.b = zext <8 x i8> %b to <8 x i32>
  %low = mul nuw nsw <8 x i32> %wide.a, splat (i32 45)
  %high = mul nuw nsw <8 x i32> %wide.b, splat (i32 77)
  %both = shufflevector <8 x i32> %low, <8 x i32> %high, <16 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  %x = add nsw <16 x i32> %both, <i32 -100, i32 -100, i32 -100, i32 -100, i32 -100, i32 -100, i32 -100, i32 -100, i32 -300, i32 -300, i32 -300, i32 -300, i32 -300, i32 -300, i32 -300, i32 -300>
  %fits = icmp ult <16 x i32> %x, splat (i32 4096)
  %negative = icmp slt <16 x i32> %x, zeroinitializer
  %end = select <16 x i1> %negative, <16 x i32> zeroinitializer, <16 x i32> splat (i32 255)
  %shifted = lshr <16 x i32> %x, splat (i32 4)
  %clamped = select <16 x i1> %fits, <16 x i32> %shifted, <16 x i32> %end
  %r = trunc <16 x i32> %clamped to <16 x i8>
  ret <16 x i8> %r
}
