;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries prove-checks choose-fast-entries state-preconditions
; Only the bold entry counts on `x` being longer than `y`. The spare one has lost just the check of `y[0]`.
; has: remark A launch takes its fast entry if ..x.len() >= y.len() + 1
; has: remark Checks in the fast entry: none of 2
; has: remark Another launch takes a spare entry, which has more checks, if y.len() >= 1
declare void @warpsmith.report(i64, ptr, ptr, i32, i64, i64, i64)
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len, i64 %n) {
start:
  %is_empty = icmp eq i64 %y_len, 0
  br i1 %is_empty, label %fail, label %choose
choose:
  %key = load i64, ptr %y
  %index = call i64 @llvm.umin.i64(i64 %key, i64 %y_len)
  %outside = icmp uge i64 %index, %x_len
  br i1 %outside, label %fail, label %read
read:
  %from = getelementptr i32, ptr %x, i64 %index
  %value = load i32, ptr %from
  store i32 %value, ptr %y
  ret void
fail:
  call void @warpsmith.report(i64 0, ptr null, ptr null, i32 1, i64 0, i64 0, i64 0)
  unreachable
}
