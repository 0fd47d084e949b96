;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries load-above-checks state-preconditions
; has: remark A launch takes its fast entry if x.len() >= 1; x.len() <= 2147483647
; has: define ptx_kernel void @"k$fast
; has: %a.i = load i32
; has: call i32 @llvm.umin.i32
; has: load i32
; has: @warpsmith.check(.., i32 1,
; lacks: load
; has: @warpsmith.check(.., i32 2,
; lacks: load
; has: @warpsmith.check(.., i32 3,
declare void @warpsmith.check(i1, i64, ptr, ptr, i32, i64, i64, i64)
define ptx_kernel void @k(ptr %x, i64 %len, i64 %n) {
  %a = load i32, ptr %x
  %a_fails = icmp ugt i32 %a, 9
  call void @warpsmith.check(i1 %a_fails, i64 0, ptr null, ptr null, i32 1, i64 0, i64 0, i64 0)
  %outside = icmp uge i64 %n, %len
  call void @warpsmith.check(i1 %outside, i64 0, ptr null, ptr null, i32 2, i64 0, i64 0, i64 0)
  %from = getelementptr i32, ptr %x, i64 %n
  %b = load i32, ptr %from
  %b_fails = icmp ugt i32 %b, 9
  call void @warpsmith.check(i1 %b_fails, i64 0, ptr null, ptr null, i32 3, i64 0, i64 0, i64 0)
  ret void
}
