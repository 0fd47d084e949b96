;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param n Value 8 8
;| param m Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries prove-checks state-preconditions
; Thread `i` reads row `i` of `n`, each of which has `m` elements.
; has: remark A launch takes its fast entry if ..x.len() >= m * n
; has: remark Checks in the fast entry: none of 1
declare i32 @warpsmith.block_idx.x()
declare i32 @warpsmith.thread_idx.x()
declare void @warpsmith.report(i64, ptr, ptr, i32, i64, i64, i64)
define ptx_kernel void @k(ptr %x, i64 %len, i64 %n, i64 %m) {
  %block = call i32 @warpsmith.block_idx.x()
  %thread = call i32 @warpsmith.thread_idx.x()
  %b = zext i32 %block to i64
  %t = zext i32 %thread to i64
  %first = mul i64 %b, 256
  %i = add i64 %first, %t
  %inside = icmp ult i64 %i, %n
  %row = mul i64 %i, %m
  br i1 %inside, label %test, label %end
test:
  %k = phi i64 [0, %0], [%next, %read]
  %goes_on = icmp ult i64 %k, %m
  br i1 %goes_on, label %turn, label %end
turn:
  %at = add i64 %row, %k
  %outside = icmp uge i64 %at, %len
  br i1 %outside, label %fails, label %read
read:
  %from = getelementptr i32, ptr %x, i64 %at
  %value = load volatile i32, ptr %from
  %next = add i64 %k, 1
  br label %test
fails:
  call void @warpsmith.report(i64 0, ptr null, ptr null, i32 1, i64 0, i64 0, i64 0)
  unreachable
end:
  ret void
}
