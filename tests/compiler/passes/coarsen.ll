;| options
;| kernel k k 0 0 0 0 0 -
;| param y SliceMut 4 4
;| file src/kernels.rs
; run: describe-operations add-fast-entries coarsen choose-fast-entries state-preconditions
; has: remark A block of a large launch does the work of several along x
; has: define ptx_kernel void @k(
; has: store volatile i32 %b,
; has: define ptx_kernel void @"k$fast..i32 %more0, i32 %more1)
; A panic names the block that the turn stands for.
; has: zext i32 %more1 to i64
; has: call void @warpsmith.report(
; has: store volatile i32 %more1,
; has: store volatile i32 %more0,
; The other axis stays as it is.
; has: store volatile i32 %y.i.i,
declare i32 @warpsmith.block_idx.x()
declare i32 @warpsmith.block_idx.y()
declare i32 @warpsmith.grid_dim.x()
declare i32 @warpsmith.grid_dim.y()
declare i64 @warpsmith.kernel_id()
declare void @warpsmith.report(i64, ptr, ptr, i32, i64, i64, i64)
define ptx_kernel void @k(ptr nonnull %out, i64 %len) {
  %b = call i32 @warpsmith.block_idx.x()
  %y = call i32 @warpsmith.block_idx.y()
  %all = call i32 @warpsmith.grid_dim.x()
  %rows = call i32 @warpsmith.grid_dim.y()
  %is_empty = icmp eq i64 %len, 0
  br i1 %is_empty, label %fail, label %pass
fail:
  %id = call i64 @warpsmith.kernel_id()
  call void @warpsmith.report(i64 %id, ptr null, ptr null, i32 0, i64 0, i64 0, i64 0)
  unreachable
pass:
  store volatile i32 %b, ptr %out
  store volatile i32 %all, ptr %out
  store volatile i32 %y, ptr %out
  store volatile i32 %rows, ptr %out
  ret void
}
