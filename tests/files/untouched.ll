; What eqfold does not understand comes out as it went in, around the one fold in each function.
; OPTIONS: --cost ir-size

declare void @may_throw(i32)
declare i32 @personality(...)

define i32 @exceptions(i32 %x) personality ptr @personality {
  %same = add i32 %x, 0
  invoke void @may_throw(i32 %same) to label %fine unwind label %caught
fine:
  ret i32 %same
caught:
  %thrown = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %thrown
}

define i32 @effects(ptr %p, i32 %x) {
  %a = atomicrmw add ptr %p, i32 0 seq_cst
  %b = load volatile i32, ptr %p
  %c = call i32 asm sideeffect "", "=r,0"(i32 %b)
  %zero = and i32 %c, 0
  ret i32 %zero
}

define <vscale x 4 x i32> @scalable(<vscale x 4 x i32> %x) {
  %y = add <vscale x 4 x i32> %x, zeroinitializer
  ret <vscale x 4 x i32> %y
}

define i129 @wide(i129 %x) {
  %y = add i129 %x, 0
  ret i129 %y
}

define i32 @not_optimized(i32 %x) noinline optnone {
  %y = add i32 %x, 0
  ret i32 %y
}

define i32 @strict(i32 %x) strictfp {
  %y = add i32 %x, 0
  ret i32 %y
}
