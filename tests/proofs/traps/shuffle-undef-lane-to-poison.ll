; a lane taken from an undef operand may not become a poison mask lane

define <2 x i4> @src(<2 x i4> %v) {
  %out = shufflevector <2 x i4> %v, <2 x i4> undef, <2 x i32> <i32 0, i32 2>
  ret <2 x i4> %out
}

define <2 x i4> @tgt(<2 x i4> %v) {
  ret <2 x i4> %v
}
