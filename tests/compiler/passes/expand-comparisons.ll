;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; Equality compares whole elements, and an order compares bytes.
; has: define ptx_kernel void @k(
; lacks: memcmp
; has: load i32
; has: load i8
; lacks: call
declare i32 @memcmp(ptr, ptr, i64)
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len, i64 %n) {
  %bytes = shl i64 %n, 2
  %first = call i32 @memcmp(ptr align 4 %x, ptr align 4 %y, i64 %bytes)
  %is_equal = icmp eq i32 %first, 0
  %second = call i32 @memcmp(ptr align 4 %x, ptr align 4 %y, i64 %bytes)
  %is_less = icmp slt i32 %second, 0
  %either = or i1 %is_equal, %is_less
  store i1 %either, ptr %y
  ret void
}
