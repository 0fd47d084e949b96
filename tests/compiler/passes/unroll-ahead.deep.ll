;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries choose-fast-entries add-deep-entries unroll-ahead
; The ordinary entry leaves a plain loop to LLVM. The deep one tests for 32 turns, and then for 8.
; has: define ptx_kernel void @"k$fast"(
; lacks: icmp ugt
; has: define ptx_kernel void @"k$fast$deep"(
; has: icmp ugt i64 .., 30
; has: icmp ugt i64 .., 6
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len, i64 %n) {
start:
  br label %turn
turn:
  %k = phi i64 [0, %start], [%next, %turn]
  %sum = phi float [0.0, %start], [%more, %turn]
  %from = getelementptr float, ptr %x, i64 %k
  %value = load float, ptr %from
  %more = fadd float %sum, %value
  %next = add nuw i64 %k, 1
  %goes_on = icmp ne i64 %next, %n
  br i1 %goes_on, label %turn, label %end
end:
  store float %more, ptr %y
  ret void
}
