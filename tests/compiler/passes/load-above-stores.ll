;| options
;| kernel k k 256 1 1 0 0 -
;| param y SliceMut 4 4
;| param z SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries load-above-stores state-preconditions
; has: remark A launch takes its fast entry if n >= 1;
; has: define ptx_kernel void @"k$fast
; has: %other.i = load
; has: %later.i = load
; has: store i32 1,
; An index that was loaded may be that of the store.
; has: %unknown.i = load
declare i32 @warpsmith.block_idx.x()
declare i32 @warpsmith.thread_idx.x()
define ptx_kernel void @k(ptr %y, i64 %y_len, ptr %z, i64 %z_len, i64 %n) {
  %block = call i32 @warpsmith.block_idx.x()
  %thread = call i32 @warpsmith.thread_idx.x()
  %b = zext i32 %block to i64
  %t = zext i32 %thread to i64
  %first = mul i64 %b, 256
  %i = add i64 %first, %t
  %own = getelementptr i32, ptr %y, i64 %i
  store i32 1, ptr %own
  %other = load i32, ptr %z
  %j = add i64 %i, %n
  %next = getelementptr i32, ptr %y, i64 %j
  %later = load i32, ptr %next
  %index = zext i32 %other to i64
  %any = getelementptr i32, ptr %y, i64 %index
  %unknown = load i32, ptr %any
  %sum = add i32 %later, %unknown
  store i32 %sum, ptr %z
  ret void
}
