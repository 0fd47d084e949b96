;| options
;| kernel k k 0 0 0 0 0 -
;| param y SliceMut 4 4
;| file src/kernels.rs
; run: describe-operations add-fast-entries coarsen state-preconditions
; has: remark A block of a large launch does the work of several along y
declare i32 @warpsmith.block_idx.y()
declare i32 @warpsmith.block_idx.x()
define ptx_kernel void @k(ptr nonnull %out, i64 %len) {
  %y = call i32 @warpsmith.block_idx.y()
  %x = call i32 @warpsmith.block_idx.x()
  store volatile i32 %y, ptr %out
  store volatile i32 %x, ptr %out
  ret void
}
