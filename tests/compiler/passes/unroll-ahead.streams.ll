;| options
;| kernel k k 256 1 1 0 0 -
;| param keys Slice 4 4
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries unroll-ahead state-preconditions
; The keys of four turns are loaded before the first of them is checked, if the first lies 6 below the length.
; has: remark A launch takes its fast entry if keys.len() <= 2147483647
; has: define ptx_kernel void @"k$fast
; has: call i32 @llvm.usub.sat.i32(i32 .., i32 6)
; has: getelementptr i8, ptr .., i64 24
; has: load i32
; has: call void (...) @llvm.fake.use
; has: icmp ugt i64 %a3
declare void @warpsmith.report(i64, ptr, ptr, i32, i64, i64, i64)
define ptx_kernel void @k(ptr %keys, i64 %keys_len, ptr %y, i64 %y_len, i64 %n) {
start:
  br label %turn
turn:
  %k = phi i64 [0, %start], [%next, %write]
  %from = getelementptr i32, ptr %keys, i64 %k
  %key = load i32, ptr %from
  %index = zext i32 %key to i64
  %inside = icmp ult i64 %index, %y_len
  br i1 %inside, label %write, label %fail
write:
  %to = getelementptr i32, ptr %y, i64 %index
  store i32 1, ptr %to
  %next = add i64 %k, 2
  %is_done = icmp eq i64 %next, %n
  br i1 %is_done, label %end, label %turn
fail:
  call void @warpsmith.report(i64 0, ptr null, ptr null, i32 1, i64 %index, i64 0, i64 0)
  unreachable
end:
  ret void
}
