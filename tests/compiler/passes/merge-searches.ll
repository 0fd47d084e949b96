;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; The search and the work lead back to the same block.
; lacks: outer:
; has: search:
; has: br i1 %is_wanted, label %work, label %search
; has: br label %search
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len, i64 %n) {
start:
  br label %outer
outer:
  %from = phi i64 [0, %start], [%next, %work]
  br label %search
search:
  %k = phi i64 [%from, %outer], [%next, %read]
  %is_done = icmp eq i64 %k, %n
  br i1 %is_done, label %end, label %read
read:
  %next = add i64 %k, 1
  %at = getelementptr i32, ptr %x, i64 %k
  %value = load i32, ptr %at
  %is_wanted = icmp ugt i32 %value, 9
  br i1 %is_wanted, label %work, label %search
work:
  store i32 %value, ptr %y
  br label %outer
end:
  ret void
}
