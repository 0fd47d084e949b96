;| options
;| kernel k k 256 1 1 0 0 -
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries narrow-indices state-preconditions
; has: remark A launch takes its fast entry if ..2147483647
; has: define ptx_kernel void @"k$fast
; has: mul nsw i32
; has: sext i32
; A number that is only stored keeps its 64 bits.
; has: mul i64 .., 6364136223846793005
declare i32 @warpsmith.block_idx.x()
declare i32 @warpsmith.thread_idx.x()
define ptx_kernel void @k(ptr %y, i64 %len, i64 %n) {
  %block = call i32 @warpsmith.block_idx.x()
  %thread = call i32 @warpsmith.thread_idx.x()
  %b = zext i32 %block to i64
  %t = zext i32 %thread to i64
  %first = mul i64 %b, 256
  %i = add i64 %first, %t
  %at = mul i64 %i, %n
  %to = getelementptr i64, ptr %y, i64 %at
  %seed = mul i64 %i, 6364136223846793005
  store i64 %seed, ptr %to
  ret void
}
