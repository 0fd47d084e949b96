; for: vulkan
;| options
;| kernel all all 64 1 1 0 0 -
;| options
;| kernel some some 64 1 1 0 0 -
;| options
;| kernel votes votes 64 1 1 0 0 -
; Rounds need shared memory of their own, which shows who has them: a barrier that only some threads reach, and the copy of a
; kernel with a warp operation.
; has: define..@all(
; lacks: addrspace(3)
; has: define..@some(
; has: addrspace(3)
; has: define..@votes(
; lacks: addrspace(3)
; has: call i64 @warpsmith.ballot
; has: define..@"votes$rounds"(
; has: addrspace(3)
declare void @warpsmith.sync_block()
declare i32 @warpsmith.thread_idx.x()
declare i64 @warpsmith.ballot(i1)
@out = global i64 0
define void @all() {
  call void @warpsmith.sync_block()
  ret void
}
define void @some() {
  %t = call i32 @warpsmith.thread_idx.x()
  %is_early = icmp ult i32 %t, 5
  br i1 %is_early, label %meet, label %end
meet:
  call void @warpsmith.sync_block()
  br label %end
end:
  ret void
}
define void @votes() {
  %votes = call i64 @warpsmith.ballot(i1 true)
  store i64 %votes, ptr @out
  ret void
}
