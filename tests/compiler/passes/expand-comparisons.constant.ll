;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 8 8
;| param y SliceMut 8 8
;| file src/kernels.rs
; run: optimise expand-comparisons
; The only call has a constant length, which LLVM must not take out of the routine's parameters.
; has: define ptx_kernel void @k(
; lacks: @memcmp
; has: load i64
; has: icmp ult i64 .., 48
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len) {
  %order = call i32 @memcmp(ptr align 8 %x, ptr align 8 %y, i64 48)
  %is_equal = icmp eq i32 %order, 0
  store i1 %is_equal, ptr %y
  ret void
}
define internal i32 @memcmp(ptr %a, ptr %b, i64 %len) noinline {
  %at = getelementptr i8, ptr %a, i64 %len
  %x = load i32, ptr %at
  %y = load i32, ptr %b
  %difference = sub i32 %x, %y
  ret i32 %difference
}
