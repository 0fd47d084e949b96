;| options
;| kernel k k 256 1 1 0 0 -
;| param y SliceMut 4 4
;| param z SliceMut 4 4
;| file src/kernels.rs
; run: describe-operations add-fast-entries load-above-stores
; has: define ptx_kernel void @"k$fast
; has: store i32 1,
; has: fence
; has: %other.i = load
define ptx_kernel void @k(ptr %y, i64 %y_len, ptr %z, i64 %z_len) {
  store i32 1, ptr %y
  fence acq_rel
  %other = load i32, ptr %z
  store i32 %other, ptr %y
  ret void
}
