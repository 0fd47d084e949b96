;| options
;| kernel k k 256 1 1 0 0 -
;| param y SliceMut 4 4
;| param d Value 4 4
;| file src/kernels.rs
; run: describe-operations add-fast-entries multiply-for-division choose-fast-entries
; has: define ptx_kernel void @k(
; has: udiv i32 %thread, %d
; has: define ptx_kernel void @"k$fast"(ptr %a0, i64 %a1, i32 %a2, i32 %more0, i32 %more1)
; lacks: udiv
; has: mul i64
; has: lshr i32 .., %more1
; A divisor that differs among threads stays.
; has: urem i32
declare i32 @warpsmith.block_idx.x()
declare i32 @warpsmith.thread_idx.x()
define ptx_kernel void @k(ptr %y, i64 %len, i32 %d) {
  %thread = call i32 @warpsmith.thread_idx.x()
  %row = udiv i32 %thread, %d
  %own = load i32, ptr %y
  %rest = urem i32 %row, %own
  store i32 %rest, ptr %y
  ret void
}
