; for: gfx942 vulkan
; A loop pauses if an atomic decides how long it goes on, unless it only retries or passes the barrier.
; has: define void @locks
; has: call void @warpsmith.pause
; has: define void @retries
; lacks: call void @warpsmith.pause
; has: define void @meets
; lacks: call void @warpsmith.pause
; has: define void @counts
; lacks: call void @warpsmith.pause
declare i32 @warpsmith.atomic.load.32(ptr)
declare i32 @warpsmith.atomic.compare_exchange.32(ptr, i32, i32)
declare void @warpsmith.sync_block()
define void @locks(ptr %p) {
start:
  br label %loop
loop:
  %old = call i32 @warpsmith.atomic.compare_exchange.32(ptr %p, i32 1, i32 0)
  %won = icmp eq i32 %old, 0
  br i1 %won, label %end, label %loop
end:
  ret void
}
define void @retries(ptr %p) {
start:
  br label %loop
loop:
  %seen = phi i32 [0, %start], [%old, %loop]
  %new = mul i32 %seen, 3
  %old = call i32 @warpsmith.atomic.compare_exchange.32(ptr %p, i32 %new, i32 %seen)
  %won = icmp eq i32 %old, %seen
  br i1 %won, label %end, label %loop
end:
  ret void
}
define void @meets(ptr %p) {
start:
  br label %loop
loop:
  call void @warpsmith.sync_block()
  %flag = call i32 @warpsmith.atomic.load.32(ptr %p)
  %is_set = icmp eq i32 %flag, 1
  br i1 %is_set, label %end, label %loop
end:
  ret void
}
define void @counts(ptr %p) {
start:
  br label %loop
loop:
  %i = phi i32 [0, %start], [%next, %loop]
  %flag = call i32 @warpsmith.atomic.load.32(ptr %p)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %end
end:
  ret void
}
