;| options
;| kernel k k 256 1 1 0 0 -
;| param table Slice 4 4
;| param y SliceMut 4 4
;| param last Value 4 4
;| file src/kernels.rs
; run: describe-operations add-fast-entries prove-checks state-preconditions
; The first index is cut off at `last`, which a float must hold exactly. The second is cut off at a float of which nothing is known.
; has: remark A launch takes its fast entry if ..last <= 16777216..table.len() >= last + 1
; has: remark Checks in the fast entry: 1 of 2
declare void @warpsmith.report(i64, ptr, ptr, i32, i64, i64, i64)
define ptx_kernel void @k(ptr %table, i64 %table_len, ptr %y, i64 %y_len, i32 %last) {
start:
  %x = load float, ptr %y
  %high = uitofp i32 %last to float
  %is_beyond = fcmp ogt float %x, %high
  %clamped = select i1 %is_beyond, float %high, float %x
  %first = call i64 @llvm.fptoui.sat.i64.f32(float %clamped)
  %first_inside = icmp ult i64 %first, %table_len
  br i1 %first_inside, label %again, label %fail
again:
  %from = getelementptr float, ptr %table, i64 %first
  %other = load float, ptr %from
  %least = call float @llvm.minnum.f32(float %x, float %other)
  %second = call i64 @llvm.fptoui.sat.i64.f32(float %least)
  %second_inside = icmp ult i64 %second, %table_len
  br i1 %second_inside, label %end, label %fail
fail:
  call void @warpsmith.report(i64 0, ptr null, ptr null, i32 1, i64 0, i64 0, i64 0)
  unreachable
end:
  store i64 %second, ptr %y
  ret void
}
