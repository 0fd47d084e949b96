;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries prove-checks choose-fast-entries state-preconditions
; The check of `x[i + 1]` goes. That of `y[x[i + 1]]` depends on data, and stays.
; has: remark A launch takes its fast entry if ..x.len() >= n + 1
; has: remark Checks in the fast entry: 1 of 2
; has: define ptx_kernel void @k(
; has: br i1 %outside
; has: define ptx_kernel void @"k$fast
; has: br i1 true
; has: load i32
; has: br i1 %
declare i32 @warpsmith.block_idx.x()
declare i32 @warpsmith.thread_idx.x()
declare void @warpsmith.report(i64, ptr, ptr, i32, i64, i64, i64)
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len, i64 %n) {
  %block = call i32 @warpsmith.block_idx.x()
  %thread = call i32 @warpsmith.thread_idx.x()
  %b = zext i32 %block to i64
  %t = zext i32 %thread to i64
  %first = mul i64 %b, 256
  %i = add i64 %first, %t
  %inside = icmp ult i64 %i, %n
  br i1 %inside, label %body, label %end
body:
  %next = add i64 %i, 1
  %outside = icmp uge i64 %next, %x_len
  br i1 %outside, label %first_fails, label %read
read:
  %from = getelementptr i32, ptr %x, i64 %next
  %value = load i32, ptr %from
  %index = zext i32 %value to i64
  %beyond = icmp uge i64 %index, %y_len
  br i1 %beyond, label %second_fails, label %write
write:
  %to = getelementptr i32, ptr %y, i64 %index
  store i32 1, ptr %to
  br label %end
first_fails:
  call void @warpsmith.report(i64 0, ptr null, ptr null, i32 1, i64 0, i64 0, i64 0)
  unreachable
second_fails:
  call void @warpsmith.report(i64 0, ptr null, ptr null, i32 2, i64 0, i64 0, i64 0)
  unreachable
end:
  ret void
}
