;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries unroll-ahead
; A short loop with a constant number of turns is left for LLVM to unroll completely.
; has: define ptx_kernel void @"k$fast"(
; lacks: freeze
declare void @warpsmith.report(i64, ptr, ptr, i32, i64, i64, i64)
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len, i64 %n) {
start:
  br label %turn
turn:
  %k = phi i64 [0, %start], [%next, %read]
  %sum = phi float [0.0, %start], [%more, %read]
  %inside = icmp ult i64 %k, %x_len
  br i1 %inside, label %read, label %fail
read:
  %from = getelementptr float, ptr %x, i64 %k
  %value = load float, ptr %from
  %more = fadd float %sum, %value
  %next = add i64 %k, 2
  %is_done = icmp eq i64 %next, 16
  br i1 %is_done, label %end, label %turn
fail:
  call void @warpsmith.report(i64 0, ptr null, ptr null, i32 1, i64 %k, i64 0, i64 0)
  unreachable
end:
  store float %more, ptr %y
  ret void
}
