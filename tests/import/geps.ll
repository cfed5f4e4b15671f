target datalayout = "e-p:64:64-p1:32:32-p2:64:64:64:32-i64:64-ni:3"

%pair = type { i8, i64, [4 x i16] }
@g = global %pair zeroinitializer

define void @plain(ptr %p, i64 %i, i32 %j) {
  %bytes = getelementptr i8, ptr %p, i64 %i
  %narrow = getelementptr i8, ptr %p, i32 %j
  %nothing = getelementptr inbounds %pair, ptr %p, i64 0, i32 0
  %steps = getelementptr inbounds %pair, ptr %p, i64 %i, i32 2, i32 %j
  %merged = getelementptr inbounds nuw %pair, ptr %p, i64 1, i32 2, i32 1
  %merged.back = getelementptr %pair, ptr %p, i64 1, i32 2, i32 -1
  %of.expression = getelementptr i8, ptr getelementptr inbounds (%pair, ptr @g, i64 0, i32 1), i64 1
  ret void
}

; One step for each of these would be less poisonous than the instruction.
define void @checked(ptr %p, i64 %i, i64 %j) {
  %out.and.back = getelementptr inbounds [4 x i16], ptr %p, i64 9, i64 -36
  %sum.may.wrap = getelementptr nusw [4 x i16], ptr %p, i64 %i, i64 %j
  %product.wraps = getelementptr nusw i64, ptr %p, i64 4611686018427387904
  %unsigned.product.wraps = getelementptr nuw i64, ptr %p, i64 -1
  %empty.elements = getelementptr inbounds {}, ptr %p, i64 1
  ret void
}

define void @spaces(ptr addrspace(1) %short, ptr addrspace(2) %fat, ptr addrspace(3) %managed, i64 %i) {
  %wide.index = getelementptr i32, ptr addrspace(1) %short, i64 %i
  %wide.constant = getelementptr nusw i8, ptr addrspace(1) %short, i64 4294967297
  %a = getelementptr i8, ptr addrspace(2) %fat, i64 1
  %opaque = ptrtoint ptr addrspace(3) %managed to i64
  ret void
}

define void @vectors(ptr %p, <2 x ptr> %v, <2 x i64> %i, i64 %n) {
  %lanes = getelementptr %pair, <2 x ptr> %v, <2 x i64> %i, i32 1
  %splats.base = getelementptr i8, ptr %p, <2 x i64> %i
  %splats.index = getelementptr i8, <2 x ptr> %v, i64 %n
  %scalable = getelementptr <vscale x 4 x i32>, ptr %p, i64 1
  ret void
}
