;| options
;| kernel k k 0 0 0 0 0 -
;| param y SliceMut 4 4
;| file src/kernels.rs
; run: describe-operations add-fast-entries coarsen state-preconditions
; has: remark A block of a large launch does the work of several along z
declare i32 @warpsmith.block_idx.z()
define ptx_kernel void @k(ptr nonnull %out, i64 %len) {
  %z = call i32 @warpsmith.block_idx.z()
  store i32 %z, ptr %out
  ret void
}
