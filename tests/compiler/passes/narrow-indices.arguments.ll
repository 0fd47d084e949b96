;| options
;| kernel k k 256 1 1 0 0 -
;| param y SliceMut 4 4
;| param stride Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries narrow-indices state-preconditions
; The product may need 63 bits, but both its factors have 32.
; has: remark A launch takes its fast entry if ..stride <= 2147483647
; has: define ptx_kernel void @"k$fast
; has: extractvalue { i64 }
; has: @warpsmith.narrow(
; has: mul
define ptx_kernel void @k(ptr %y, i64 %len, { i64 } %argument) {
  %row = load i32, ptr %y
  %wide = zext i32 %row to i64
  %stride = extractvalue { i64 } %argument, 0
  %at = mul i64 %wide, %stride
  %to = getelementptr i32, ptr %y, i64 %at
  store i32 0, ptr %to
  ret void
}
