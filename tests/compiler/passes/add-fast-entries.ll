;| options
;| kernel k k 256 1 1 0 0 -
;| param y SliceMut 4 4
;| file src/kernels.rs
;| options
;| kernel tangled tangled 256 1 1 0 0 -
;| param n Value 8 8
;| file src/kernels.rs
; has: kernel tangled
; has: remark It has no fast entry, because one of its loops has several entries
; has: define ptx_kernel void @k(
; has: store i32 7
; lacks: tangled$fast
; has: define ptx_kernel void @"k$fast"(
; has: store i32 7
; lacks: tangled$fast
define ptx_kernel void @k(ptr %y, i64 %len) {
  store i32 7, ptr %y
  ret void
}
define ptx_kernel void @tangled(i64 %n) {
  %is_zero = icmp eq i64 %n, 0
  br i1 %is_zero, label %a, label %b
a:
  br label %b
b:
  br label %a
}
