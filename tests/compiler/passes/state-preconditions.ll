;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries prove-checks state-preconditions
; has: fast field 1 0 8;len 0;..need -1+-1*1+1*2;
; has: remark A launch takes its fast entry if ..x.len() >= n + 1
; The symbol ends in the hash of that line.
; has: define ptx_kernel void @"k$fast
; lacks: @"k$fast"
declare void @warpsmith.report(i64, ptr, ptr, i32, i64, i64, i64)
define ptx_kernel void @k(ptr %x, i64 %len, i64 %n) {
  %outside = icmp uge i64 %n, %len
  br i1 %outside, label %fails, label %end
fails:
  call void @warpsmith.report(i64 0, ptr null, ptr null, i32 1, i64 0, i64 0, i64 0)
  unreachable
end:
  ret void
}
