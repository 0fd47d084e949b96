; for: gfx942
; run: mark-pauses amdgpu-rounds
;| options
;| kernel alone alone 64 1 1 0 0 -
;| options
;| kernel together together 64 1 1 0 0 -
; A lane that waits for a flag of its own, while others have work left, needs rounds.
; Lanes that wait by a vote do not.
; has: define..@alone(
; lacks: call void @warpsmith.pause
; has: call void @warpsmith.sync_block
; has: define..@together(
; lacks: call void @warpsmith.pause
; lacks: call void @warpsmith.sync_block
; has: ret void
target datalayout = "A5-G1"
target triple = "amdgcn-amd-amdhsa"
declare i32 @warpsmith.atomic.load.32(ptr)
declare i32 @warpsmith.thread_idx.x()
declare i64 @warpsmith.ballot(i1)
@flags = addrspace(1) global [64 x i32] zeroinitializer
define amdgpu_kernel void @alone() {
start:
  %t = call i32 @warpsmith.thread_idx.x()
  %own = getelementptr i32, ptr addrspacecast (ptr addrspace(1) @flags to ptr), i32 %t
  br label %loop
loop:
  %flag = call i32 @warpsmith.atomic.load.32(ptr %own)
  %is_set = icmp eq i32 %flag, 1
  br i1 %is_set, label %end, label %loop
end:
  store volatile i32 1, ptr addrspace(1) @flags
  ret void
}
define amdgpu_kernel void @together() {
start:
  br label %loop
loop:
  %flag = call i32 @warpsmith.atomic.load.32(ptr addrspacecast (ptr addrspace(1) @flags to ptr))
  %is_set = icmp eq i32 %flag, 1
  %votes = call i64 @warpsmith.ballot(i1 %is_set)
  %is_any = icmp ne i64 %votes, 0
  br i1 %is_any, label %end, label %loop
end:
  store volatile i32 1, ptr addrspace(1) @flags
  ret void
}
