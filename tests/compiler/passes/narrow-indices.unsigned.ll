;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries narrow-indices
; A counter between two loaded words fits 32 bits, but only without a sign.
; has: define ptx_kernel void @"k$fast
; has: phi i32
; has: zext i32
; lacks: sext
; has: icmp ult i32
; lacks: sext
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len, i64 %n) {
start:
  %first = load i32, ptr %x
  %last = load i32, ptr %y
  %from = zext i32 %first to i64
  %to = zext i32 %last to i64
  %has_turns = icmp ult i32 %first, %last
  br i1 %has_turns, label %turn, label %end
turn:
  %k = phi i64 [%from, %start], [%next, %turn]
  %at = getelementptr i32, ptr %y, i64 %k
  store i32 1, ptr %at
  %next = add i64 %k, 1
  %goes_on = icmp ult i64 %next, %to
  br i1 %goes_on, label %turn, label %end
end:
  ret void
}
