;| options
;| kernel k k 256 1 1 0 0 -
;| param offsets Slice 4 4
;| param y SliceMut 4 4
;| file src/kernels.rs
; run: describe-operations add-fast-entries narrow-indices
; The first index has a base that is not negative. The second is the sum of two numbers that may both be.
; has: define ptx_kernel void @"k$fast"(
; has: add i32
; has: icmp ult i32
; has: icmp ult i64
declare i32 @warpsmith.thread_idx.x()
declare void @warpsmith.report(i64, ptr, ptr, i32, i64, i64, i64)
define ptx_kernel void @k(ptr %offsets, i64 %offsets_len, ptr %y, i64 %y_len) {
start:
  %thread = call i32 @warpsmith.thread_idx.x()
  %base = zext i32 %thread to i64
  %a = load i32, ptr %offsets
  %wide_a = sext i32 %a to i64
  %first = add i64 %base, %wide_a
  %first_inside = icmp ult i64 %first, %y_len
  br i1 %first_inside, label %again, label %fail
again:
  %to = getelementptr i32, ptr %y, i64 %first
  %b = load i32, ptr %to
  %wide_b = sext i32 %b to i64
  %second = add i64 %wide_a, %wide_b
  %second_inside = icmp ult i64 %second, %y_len
  br i1 %second_inside, label %end, label %fail
fail:
  %index = phi i64 [%first, %start], [%second, %again]
  call void @warpsmith.report(i64 0, ptr null, ptr null, i32 1, i64 %index, i64 0, i64 0)
  unreachable
end:
  %last = getelementptr i32, ptr %y, i64 %second
  store i32 0, ptr %last
  ret void
}
