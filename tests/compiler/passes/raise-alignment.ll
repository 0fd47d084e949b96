;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param y SliceMut 4 4
;| file src/kernels.rs
; run: describe-operations add-fast-entries raise-alignment state-preconditions
; Only `x` has neighbours that can be joined.
; has: remark A launch takes its fast entry if x is aligned to 16 bytes
; lacks: y is aligned
; has: define ptx_kernel void @k(
; lacks: align 8
; has: define ptx_kernel void @"k$fast
; has: load i32, .., align 8
; has: load i32, .., align 4
; has: store i32 .., align 4
declare i32 @warpsmith.block_idx.x()
declare i32 @warpsmith.thread_idx.x()
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len) {
  %block = call i32 @warpsmith.block_idx.x()
  %thread = call i32 @warpsmith.thread_idx.x()
  %b = zext i32 %block to i64
  %t = zext i32 %thread to i64
  %first = mul i64 %b, 256
  %i = add i64 %first, %t
  %pair = shl i64 %i, 1
  %left = getelementptr i32, ptr %x, i64 %pair
  %right = getelementptr i8, ptr %left, i64 4
  %l = load i32, ptr %left, align 4
  %r = load i32, ptr %right, align 4
  %sum = add i32 %l, %r
  %to = getelementptr i32, ptr %y, i64 %pair
  store i32 %sum, ptr %to, align 4
  ret void
}
