;| options
;| kernel k k 256 1 1 0 0 -
;| param y SliceMut 4 4
;| file src/kernels.rs
; for: gfx942
; run: describe-operations add-fast-entries prove-checks coarsen choose-fast-entries
; has: remark It has no fast entry, because it would gain little
; lacks: $fast
define ptx_kernel void @k(ptr %y, i64 %len) {
  store i32 7, ptr %y
  ret void
}
