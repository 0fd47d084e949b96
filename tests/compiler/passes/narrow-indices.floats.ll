;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries narrow-indices
; The test and the address take the narrow result. The report still takes the wide one.
; has: define ptx_kernel void @"k$fast
; has: = call i64 @llvm.fptoui.sat.i64.f32
; has: call i32 @llvm.fptoui.sat.i32.f32
; has: icmp ult i32
; has: @warpsmith.report(.., i64 %index
; has: call i32 @llvm.fptoui.sat.i32.f32
; has: getelementptr
declare void @warpsmith.report(i64, ptr, ptr, i32, i64, i64, i64)
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len, i64 %n) {
start:
  %place = load float, ptr %x
  %index = call i64 @llvm.fptoui.sat.i64.f32(float %place)
  %inside = icmp ult i64 %index, %y_len
  br i1 %inside, label %write, label %fail
write:
  %to = getelementptr i32, ptr %y, i64 %index
  store i32 1, ptr %to
  ret void
fail:
  call void @warpsmith.report(i64 0, ptr null, ptr null, i32 1, i64 %index, i64 0, i64 0)
  unreachable
}
