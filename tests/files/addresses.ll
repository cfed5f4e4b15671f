; OPTIONS: --cost ir-size

target datalayout = "e-p:64:64-p1:64:64:64:32-i64:64"

%nested = type { i8, [3 x { i16, i64 }] }
%packed = type <{ i8, i64 }>

@first = global i32 0
@second = global i32 0
@empty = global {} zeroinitializer
@mergeable = unnamed_addr constant i32 0

declare void @use(...)

define void @size_alignment_and_offset() {
  call void (...) @use(i64 ptrtoint (ptr getelementptr (%nested, ptr null, i32 1) to i64))
  call void (...) @use(i64 ptrtoint (ptr getelementptr ({ i1, %packed }, ptr null, i32 0, i32 1) to i64))
  call void (...) @use(i64 ptrtoint (ptr getelementptr (%nested, ptr null, i32 0, i32 1, i32 2, i32 1) to i64))
  call void (...) @use(i64 ptrtoint (ptr getelementptr ([9 x {}], ptr null, i32 1) to i64))
  ret void
}

; An index past the end of an array reaches into the next one.
define i1 @index_out_of_range(ptr %p) {
  %a = getelementptr [2 x [3 x i16]], ptr %p, i64 0, i64 0, i64 4
  %b = getelementptr [2 x [3 x i16]], ptr %p, i64 0, i64 1, i64 1
  %r = icmp eq ptr %a, %b
  ret i1 %r
}

define i1 @zero_sized_elements(ptr %p, i64 %i, i64 %j) {
  %a = getelementptr inbounds {}, ptr %p, i64 %i
  %b = getelementptr inbounds {}, ptr %p, i64 %j
  %r = icmp eq ptr %a, %b
  ret i1 %r
}

define i1 @step_has_other_user(ptr %p, i64 %i) {
  %a = getelementptr inbounds i16, ptr %p, i64 %i
  call void (...) @use(ptr %a)
  %b = getelementptr inbounds i8, ptr %p, i64 6
  %r = icmp ugt ptr %b, %a
  ret i1 %r
}

; Only the first pair is sure to differ.
define void @different_objects() {
  %apart = icmp eq ptr @first, @second
  %past_the_end = icmp eq ptr getelementptr (i32, ptr @first, i64 1), @second
  %no_size = icmp eq ptr @empty, @second
  %no_address = icmp eq ptr @mergeable, @second
  call void (...) @use(i1 %apart, i1 %past_the_end, i1 %no_size, i1 %no_address)
  ret void
}

define i1 @misaligned(ptr align 4 %p, ptr align 4 %q) {
  %a = getelementptr i8, ptr %p, i64 2
  %r = icmp ne ptr %a, %q
  ret i1 %r
}

define ptr @provenance_is_kept(ptr %p) {
  %address = ptrtoint ptr %p to i64
  %r = inttoptr i64 %address to ptr
  ret ptr %r
}

define ptr @one_lane_of_addresses(ptr %p) {
  %all = getelementptr i16, ptr %p, <2 x i64> <i64 3, i64 5>
  %r = extractelement <2 x ptr> %all, i32 1
  ret ptr %r
}

; These pointers have 32 bits beyond their address, which a wider ptrtoint would show.
define i64 @narrow_address(ptr addrspace(1) %p) {
  %address = ptrtoint ptr addrspace(1) %p to i32
  %r = zext i32 %address to i64
  ret i64 %r
}
