;| options
;| kernel k k 256 1 1 0 0 -
;| param y SliceMut 4 4
;| file src/kernels.rs
;| options
;| kernel long long 256 1 1 0 0 -
;| param y SliceMut 4 4
;| file src/kernels.rs
;| options
;| kernel escapes escapes 256 1 1 0 0 -
;| param y SliceMut 4 4
;| file src/kernels.rs
; has: define ptx_kernel void @k(
; has: icmp eq i32 .., 0
; has: select i1 .., i32 7,
; has: icmp eq i32 .., 4
; has: select i1 .., i32 7,
; lacks: store i32 7
; has: @long(
; has: store i32 7, ptr %at
; has: @escapes(
; has: store i32 7, ptr %at
define ptx_kernel void @k(ptr %y, i64 %i) {
  %array = alloca [2 x i32], align 4
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 7, ptr %at
  ret void
}
define ptx_kernel void @long(ptr %y, i64 %i) {
  %array = alloca [40 x i32], align 4
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 7, ptr %at
  ret void
}
define ptx_kernel void @escapes(ptr %y, i64 %i) {
  %array = alloca [2 x i32], align 4
  %at = getelementptr i32, ptr %array, i64 %i
  store i32 7, ptr %at
  store ptr %array, ptr %y
  ret void
}
