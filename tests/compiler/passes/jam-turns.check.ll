;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param y SliceMut 4 4
;| file src/kernels.rs
; run: describe-operations add-fast-entries coarsen choose-fast-entries jam-turns
; A load that starts early runs only if the check before it will pass.
; has: define ptx_kernel void @"k$fast"(
; has: %outside.. = icmp uge i64
; has: select i1 %outside.., i1 false, i1 true
; has: br i1
; has: load i32
; has: call void @warpsmith.check(i1 %outside
declare void @warpsmith.check(i1, i64, ptr, ptr, i32, i64, i64, i64)
declare i32 @warpsmith.block_idx.x()
declare i32 @warpsmith.thread_idx.x()
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len) {
  %block = call i32 @warpsmith.block_idx.x()
  %thread = call i32 @warpsmith.thread_idx.x()
  %b = zext i32 %block to i64
  %t = zext i32 %thread to i64
  %first = mul i64 %b, 256
  %i = add i64 %first, %t
  %inside = icmp ult i64 %i, %y_len
  br i1 %inside, label %body, label %end
body:
  %outside = icmp uge i64 %i, %x_len
  call void @warpsmith.check(i1 %outside, i64 0, ptr null, ptr null, i32 1, i64 0, i64 0, i64 0)
  %from = getelementptr i32, ptr %x, i64 %i
  %value = load i32, ptr %from
  %to = getelementptr i32, ptr %y, i64 %i
  store i32 %value, ptr %to
  br label %end
end:
  ret void
}
