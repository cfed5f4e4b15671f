; OPTIONS: --cost ir-size

declare void @see(i1)
declare void @take(i32)
declare i1 @unknown()

define void @bounds_check(i32 %n) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %body, label %done
body:
  %wrapped = urem i32 %i, %n
  call void @take(i32 %wrapped)
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Nothing keeps an empty range from entering.
define void @unguarded(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %open = icmp ult i32 %i, %n
  call void @see(i1 %open)
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A back edge says nothing of the first time round.
define void @back_edge(i1 %again) {
entry:
  br label %loop
loop:
  %open = xor i1 %again, true
  call void @see(i1 %open)
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @counts_down(i32 %n) {
entry:
  br label %head
head:
  %left = phi i32 [ %n, %entry ], [ %index, %body ]
  %empty = icmp eq i32 %left, 0
  br i1 %empty, label %done, label %body
body:
  %index = sub i32 %left, 1
  %known = icmp ult i32 %index, %n
  call void @see(i1 %known)
  br label %head
done:
  ret void
}

define void @walks_to_end(ptr %begin, i32 %count) {
entry:
  %length = zext i32 %count to i64
  %end = getelementptr inbounds i32, ptr %begin, i64 %length
  br label %head
head:
  %at = phi ptr [ %begin, %entry ], [ %next, %body ]
  %finished = icmp eq ptr %at, %end
  br i1 %finished, label %done, label %body
body:
  %before_end = icmp ult ptr %at, %end
  call void @see(i1 %before_end)
  %before_begin = icmp ult ptr %at, %begin
  call void @see(i1 %before_begin)
  %next = getelementptr inbounds i32, ptr %at, i64 1
  br label %head
done:
  ret void
}

; Steps of two may pass an odd end.
define void @steps_over_end(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %finished = icmp eq i32 %i, %n
  br i1 %finished, label %done, label %body
body:
  %open = icmp ult i32 %i, %n
  call void @see(i1 %open)
  %low_bit = and i32 %i, 1
  call void @take(i32 %low_bit)
  %next = add i32 %i, 2
  br label %head
done:
  ret void
}

define void @only_shrinks(i32 %x) {
entry:
  br label %loop
loop:
  %value = phi i32 [ %x, %entry ], [ %half, %loop ]
  %known = icmp ule i32 %value, %x
  call void @see(i1 %known)
  %half = lshr i32 %value, 1
  %more = call i1 @unknown()
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i1 @merge(i32 %a, i32 %b, i32 %limit) {
entry:
  %a_fits = icmp slt i32 %a, %limit
  br i1 %a_fits, label %join, label %second
second:
  %b_fits = icmp slt i32 %b, %limit
  br i1 %b_fits, label %join, label %neither
join:
  %chosen = phi i32 [ %a, %entry ], [ %b, %second ]
  %known = icmp sge i32 %chosen, %limit
  ret i1 %known
neither:
  ret i1 true
}

define i32 @after_loop(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %finished = icmp eq i32 %i, %n
  br i1 %finished, label %done, label %body
body:
  %next = add i32 %i, 1
  %more = call i1 @unknown()
  br i1 %more, label %head, label %done
done:
  %last = phi i32 [ %i, %head ], [ %i, %body ]
  %clamped = call i32 @llvm.umin.i32(i32 %last, i32 %n)
  ret i32 %clamped
}
