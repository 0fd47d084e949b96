;| options
;| kernel k k 1 1 1 0 0 -
;| param x Slice 4 4
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; for: x86_64
; run: describe-operations add-fast-entries cpu-plain-form cpu-version-loops
; The block is too narrow for vectors. One of the two loops has no check.
; has: define ptx_kernel void @"k$fast"(
; has: call i64 @llvm.usub.sat.i64(i64 %a1, i64 %a3)
; has: icmp ugt i64
; has: phi float
; lacks: icmp ult
; has: load float
; has: icmp ult i64 .., %a1
; has: load float
declare void @warpsmith.report(i64, ptr, ptr, i32, i64, i64, i64)
declare i32 @warpsmith.thread_idx.x()
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len, i64 %n) {
start:
  %thread = call i32 @warpsmith.thread_idx.x()
  store i32 %thread, ptr %y
  br label %turn
turn:
  %k = phi i64 [%y_len, %start], [%next, %read]
  %sum = phi float [0.0, %start], [%more, %read]
  %inside = icmp ult i64 %k, %x_len
  br i1 %inside, label %read, label %fail
read:
  %from = getelementptr float, ptr %x, i64 %k
  %value = load float, ptr %from
  %more = fadd float %sum, %value
  %next = add i64 %k, 1
  %is_done = icmp eq i64 %next, %n
  br i1 %is_done, label %end, label %turn
fail:
  call void @warpsmith.report(i64 0, ptr null, ptr null, i32 1, i64 %k, i64 0, i64 0)
  unreachable
end:
  store float %more, ptr %y
  ret void
}
