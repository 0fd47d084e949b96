; A branch on what others wrote makes a loop wait only if its outcome reaches the loop's test.
; has: define void @counts
; lacks: call void @warpsmith.poll
; has: define void @waits_by_a_phi
; has: call void @warpsmith.poll
; has: define void @waits_by_memory
; has: call void @warpsmith.poll
declare i32 @warpsmith.atomic.load.32(ptr)
define void @counts(ptr %p, ptr %own) {
start:
  br label %loop
loop:
  %i = phi i32 [0, %start], [%next, %latch]
  %flag = call i32 @warpsmith.atomic.load.32(ptr %p)
  %is_set = icmp eq i32 %flag, 1
  br i1 %is_set, label %side, label %latch
side:
  store i32 1, ptr %own
  br label %latch
latch:
  %chosen = phi i32 [0, %loop], [1, %side]
  %kept = load i32, ptr %own
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %end
end:
  ret void
}
define void @waits_by_a_phi(ptr %p, ptr %own) {
start:
  br label %loop
loop:
  %i = phi i32 [0, %start], [%next, %latch]
  %flag = call i32 @warpsmith.atomic.load.32(ptr %p)
  %is_set = icmp eq i32 %flag, 1
  br i1 %is_set, label %side, label %latch
side:
  store i32 1, ptr %own
  br label %latch
latch:
  %chosen = phi i32 [0, %loop], [1, %side]
  %kept = load i32, ptr %own
  %next = add i32 %i, %chosen
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %end
end:
  ret void
}
define void @waits_by_memory(ptr %p, ptr %own) {
start:
  br label %loop
loop:
  %i = phi i32 [0, %start], [%next, %latch]
  %flag = call i32 @warpsmith.atomic.load.32(ptr %p)
  %is_set = icmp eq i32 %flag, 1
  br i1 %is_set, label %side, label %latch
side:
  store i32 1, ptr %own
  br label %latch
latch:
  %chosen = phi i32 [0, %loop], [1, %side]
  %kept = load i32, ptr %own
  %next = add i32 %i, %kept
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %end
end:
  ret void
}
define void @warpsmith.poll(ptr %turns) {
  ret void
}
