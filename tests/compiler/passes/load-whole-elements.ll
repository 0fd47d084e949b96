;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 8 4
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries load-whole-elements
; The second field joins the first. The next element may lie beyond the slice, so its load stays.
; has: define ptx_kernel void @"k$fast
; has: getelementptr i8, .., i64 4
; has: load i32
; has: load i32
; has: br i1
; has: getelementptr i8, .., i64 8
; has: load i32
; lacks: load
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len, i64 %n) {
start:
  %own = getelementptr [2 x i32], ptr %x, i64 %n
  %low = load i32, ptr %own
  %is_small = icmp ult i32 %low, 9
  br i1 %is_small, label %rest, label %end
rest:
  %at_high = getelementptr i8, ptr %own, i64 4
  %high = load i32, ptr %at_high
  %at_next = getelementptr i8, ptr %own, i64 8
  %next = load i32, ptr %at_next
  %sum = add i32 %high, %next
  store i32 %sum, ptr %y
  br label %end
end:
  ret void
}
