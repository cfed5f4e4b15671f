; OPTIONS: --cost ir-size

target datalayout = "E"

define <2 x i8> @constant() {
  %r = bitcast i16 258 to <2 x i8>
  ret <2 x i8> %r
}

define i8 @low_byte(<4 x i8> %v) {
  %word = bitcast <4 x i8> %v to i32
  %r = trunc i32 %word to i8
  ret i8 %r
}

define <2 x i8> @odd_lanes(<2 x i16> %v) {
  %bytes = bitcast <2 x i16> %v to <4 x i8>
  %r = shufflevector <4 x i8> %bytes, <4 x i8> poison, <2 x i32> <i32 1, i32 3>
  ret <2 x i8> %r
}

define <2 x i8> @even_lanes(<2 x i16> %v) {
  %bytes = bitcast <2 x i16> %v to <4 x i8>
  %r = shufflevector <4 x i8> %bytes, <4 x i8> poison, <2 x i32> <i32 0, i32 2>
  ret <2 x i8> %r
}

define <2 x i8> @joined(i8 %high, i8 %low) {
  %h = zext i8 %high to i16
  %l = zext i8 %low to i16
  %up = shl i16 %h, 8
  %word = or i16 %l, %up
  %r = bitcast i16 %word to <2 x i8>
  ret <2 x i8> %r
}
