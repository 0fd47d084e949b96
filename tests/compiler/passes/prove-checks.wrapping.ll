;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| file src/kernels.rs
; run: describe-operations add-fast-entries prove-checks state-preconditions
; The first thread's `i - 1` wraps, so no length is enough.
; has: remark Checks in the fast entry: 1 of 1
declare i32 @warpsmith.block_idx.x()
declare i32 @warpsmith.thread_idx.x()
declare void @warpsmith.report(i64, ptr, ptr, i32, i64, i64, i64)
define ptx_kernel void @k(ptr %x, i64 %len) {
  %block = call i32 @warpsmith.block_idx.x()
  %thread = call i32 @warpsmith.thread_idx.x()
  %b = zext i32 %block to i64
  %t = zext i32 %thread to i64
  %first = mul i64 %b, 256
  %i = add i64 %first, %t
  %before = sub i64 %i, 1
  %outside = icmp uge i64 %before, %len
  br i1 %outside, label %fails, label %end
fails:
  call void @warpsmith.report(i64 0, ptr null, ptr null, i32 1, i64 0, i64 0, i64 0)
  unreachable
end:
  ret void
}
