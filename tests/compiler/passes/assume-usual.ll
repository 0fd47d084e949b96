;| options
;| kernel k k 256 1 1 0 0 -
;| param y SliceMut 4 4
;| file src/kernels.rs
; run: describe-operations add-fast-entries assume-usual state-preconditions
; has: remark A launch takes its fast entry if ..256 * grid_dim.x >= y.len()
; The checked entry makes the test itself.
; has: define ptx_kernel void @k(
; has: br i1 %covers
; has: define ptx_kernel void @"k$fast
; has: br i1 true
; lacks: call i1 @warpsmith.usual
declare i32 @warpsmith.grid_dim.x()
declare i1 @warpsmith.usual.cover(i1)
define ptx_kernel void @k(ptr %y, i64 %len) {
  %grid = call i32 @warpsmith.grid_dim.x()
  %blocks = zext i32 %grid to i64
  %threads = mul i64 %blocks, 256
  %covers = icmp uge i64 %threads, %len
  %is_usual = call i1 @warpsmith.usual.cover(i1 %covers)
  br i1 %is_usual, label %end, label %more
more:
  store i32 1, ptr %y
  br label %end
end:
  ret void
}
