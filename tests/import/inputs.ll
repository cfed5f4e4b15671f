@strong = global i8 0
@weak = extern_weak global i8

declare i8 @source()

define void @attributes(i8 noundef %a, i8 range(i8 -2, 5) %b, ptr nonnull %p, ptr dereferenceable(4) %q) {
  %slot = alloca i8
  %loaded = load i8, ptr %p, !range !{i8 0, i8 2}, !noundef !{}
  %called = call noundef range(i8 1, 0) i8 @source()
  %frozen = freeze i8 %b
  %globals = icmp eq ptr @strong, @weak
  %undefined = add <2 x i8> <i8 1, i8 undef>, <i8 1, i8 poison>
  ret void
}

define void @null_is_an_address(ptr dereferenceable(4) %q) null_pointer_is_valid {
  %slot = alloca i8
  ret void
}

define void @calls(i8 %x, float %f) {
  %harmless = call range(i8 0, 9) i8 @llvm.ctpop.i8(i8 %x)
  %narrowed = call range(i8 0, 8) i8 @llvm.ctpop.i8(i8 %x)
  %on.argument = call i8 @llvm.umin.i8(i8 range(i8 0, 8) %x, i8 3)
  %no.nan = call nofpclass(nan) float @llvm.fabs.f32(float %f)
  %inexact = fdiv float %f, %f, !fpmath !{float 2.5}
  %pair = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 %harmless, i8 1)
  %sum = extractvalue { i8, i1 } %pair, 0
  %wrapped = extractvalue { i8, i1 } %pair, 1
  ret void
}

define void @flushes(float %f) "denormal-fp-math"="preserve-sign" {
  %product = fmul float %f, 1.0
  %is.zero = fcmp oeq float %f, 0.0
  %negated = fneg float %f
  ret void
}

define void @flow(i8 %n, i1 %fact) {
entry:
  call void @llvm.assume(i1 %fact)
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %more = icmp ugt i8 %n, %next
  br i1 %more, label %loop, label %end
dead:
  %unseen = add i8 %unseen, %n
  br label %end
end:
  %last = phi i8 [ %i, %loop ], [ %unseen, %dead ]
  ret void
}
