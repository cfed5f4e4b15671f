target triple = "x86_64-unknown-linux-gnu"

; Where %y is -0.0, the product is one zero whatever %c is. Two products may be two zeros, so %c is frozen.
define <4 x half> @product_moves_into_a_select(<4 x i1> %c, <4 x half> %x, <4 x half> %y) {
  %s = select <4 x i1> %c, <4 x half> splat (half 0xH8000), <4 x half> %y
  %r = fmul nnan nsz <4 x half> %s, %x
  ret <4 x half> %r
}
