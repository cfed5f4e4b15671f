; Differences are taken in narrow lanes, and sums that llc has one instruction for stay whole.
; OPTIONS: --target aarch64-linux-gnu --cpu neoverse-n1

define <16 x i1> @differs(<16 x i8> %a, <16 x i8> %b) {
  %wide.a = zext <16 x i8> %a to <16 x i32>
  %wide.b = zext <16 x i8> %b to <16 x i32>
  %difference = sub nsw <16 x i32> %wide.a, %wide.b
  %distance = call <16 x i32> @llvm.abs(<16 x i32> %difference, i1 true)
  %far = icmp ugt <16 x i32> %distance, splat (i32 40)
  ret <16 x i1> %far
}

; One reduction of the sum of both rows would be less IR, and slower.
define i32 @two_rows(<8 x i8> %a, <8 x i8> %b, <8 x i8> %c) {
  %wide.a = zext <8 x i8> %a to <8 x i16>
  %wide.b = zext <8 x i8> %b to <8 x i16>
  %wide.c = zext <8 x i8> %c to <8 x i16>
  %first = sub nsw <8 x i16> %wide.a, %wide.b
  %first.abs = call <8 x i16> @llvm.abs(<8 x i16> %first, i1 true)
  %first.wide = zext <8 x i16> %first.abs to <8 x i32>
  %first.sum = call i32 @llvm.vector.reduce.add(<8 x i32> %first.wide)
  %second = sub nsw <8 x i16> %wide.a, %wide.c
  %second.abs = call <8 x i16> @llvm.abs(<8 x i16> %second, i1 true)
  %second.wide = zext <8 x i16> %second.abs to <8 x i32>
  %second.sum = call i32 @llvm.vector.reduce.add(<8 x i32> %second.wide)
  %sum = add i32 %first.sum, %second.sum
  ret i32 %sum
}

; An add takes in one shift, not two.
define i32 @shifted_sum(i32 %a, i32 %b) {
  %sum = add i32 %a, %b
  %r = shl i32 %sum, 1
  ret i32 %r
}
