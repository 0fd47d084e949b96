;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 8 4
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries load-before-loops state-preconditions
; The load of `x[n].1` leaves the loop, with its index clamped. That from `y`, which the kernel writes, stays.
; has: remark A launch takes its fast entry if x.len() >= 1
; has: define ptx_kernel void @"k$fast
; has: call i32 @llvm.umin.i32
; has: getelementptr i8, .., i64 4
; has: load i32
; has: phi i64
; has: load i32, ptr %a2
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len, i64 %n) {
start:
  br label %turn
turn:
  %k = phi i64 [0, %start], [%next, %read]
  %is_done = icmp eq i64 %k, %y_len
  br i1 %is_done, label %end, label %read
read:
  %own = getelementptr [2 x i32], ptr %x, i64 %n
  %from = getelementptr i8, ptr %own, i64 4
  %value = load i32, ptr %from
  %old = load i32, ptr %y
  %sum = add i32 %old, %value
  store i32 %sum, ptr %y
  %next = add i64 %k, 1
  br label %turn
end:
  ret void
}
