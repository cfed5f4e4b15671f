; OPTIONS: --cost ir-size

declare void @use(...)

; The halves are worked on apart and joined again.
define <4 x i16> @halves(<4 x i8> %a, <4 x i16> %b) {
  %a0 = shufflevector <4 x i8> %a, <4 x i8> poison, <2 x i32> <i32 0, i32 1>
  %a1 = shufflevector <4 x i8> %a, <4 x i8> poison, <2 x i32> <i32 2, i32 3>
  %b0 = shufflevector <4 x i16> %b, <4 x i16> poison, <2 x i32> <i32 0, i32 1>
  %b1 = shufflevector <4 x i16> %b, <4 x i16> poison, <2 x i32> <i32 2, i32 3>
  %w0 = zext <2 x i8> %a0 to <2 x i16>
  %w1 = zext <2 x i8> %a1 to <2 x i16>
  %s0 = add nuw nsw <2 x i16> %w0, %b0
  %s1 = add nuw <2 x i16> %b1, %w1
  %r = shufflevector <2 x i16> %s0, <2 x i16> %s1, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  ret <4 x i16> %r
}

define i1 @compare_lanes(<4 x float> %a, <4 x float> %b) {
  %x = extractelement <4 x float> %a, i32 2
  %y = extractelement <4 x float> %b, i32 2
  %r = fcmp ogt float %x, %y
  ret i1 %r
}

; With a lane used elsewhere, the vector form saves nothing.
define i8 @lane_has_other_user(<4 x i8> %a, <4 x i8> %b) {
  %x = extractelement <4 x i8> %a, i32 2
  %y = extractelement <4 x i8> %b, i32 2
  call void (...) @use(i8 %x)
  %r = mul i8 %x, %y
  ret i8 %r
}

define i1 @two_lanes_compared(<4 x i16> %v) {
  %x = extractelement <4 x i16> %v, i32 0
  %y = extractelement <4 x i16> %v, i32 2
  %p = icmp ult i16 %x, 10
  %q = icmp ult i16 %y, 20
  %r = or i1 %p, %q
  ret i1 %r
}

; The other lanes of %b may be zero.
define i8 @division_stays_scalar(<2 x i8> %a, <2 x i8> %b) {
  %x = extractelement <2 x i8> %a, i32 1
  %y = extractelement <2 x i8> %b, i32 1
  %r = udiv i8 %x, %y
  ret i8 %r
}

; Both lanes must hold the same NaN.
define <2 x float> @one_sum_in_two_lanes(float %x, <2 x float> %v) {
  %in = insertelement <2 x float> %v, float %x, i32 0
  %sum = fadd <2 x float> %in, splat (float 1.0)
  %r = shufflevector <2 x float> %sum, <2 x float> poison, <2 x i32> zeroinitializer
  ret <2 x float> %r
}

define <4 x i8> @undef_lanes_fold() {
  %r = bitcast <2 x i16> <i16 undef, i16 772> to <4 x i8>
  ret <4 x i8> %r
}

define <2 x i8> @undef_lanes_stay(<2 x i8> %v) {
  %r = mul <2 x i8> %v, <i8 undef, i8 3>
  ret <2 x i8> %r
}

; What is concluded from a value for the undef lane needs that value in the product that stays.
define <2 x i8> @undef_lanes_are_settled(<2 x i8> %v) {
  %product = mul <2 x i8> %v, <i8 undef, i8 6>
  %r = and <2 x i8> %product, splat (i8 -2)
  ret <2 x i8> %r
}
