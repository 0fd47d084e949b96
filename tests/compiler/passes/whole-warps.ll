;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations whole-warps
; Whole warps leave at the first test, and single lanes at the second.
; has: store i64 4294967295
; has: %second = call i64 @warpsmith.ballot
declare i32 @warpsmith.thread_idx.x()
declare i64 @warpsmith.ballot(i1)
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len, i64 %n) {
start:
  %thread = call i32 @warpsmith.thread_idx.x()
  %wide = zext i32 %thread to i64
  %warp = lshr i64 %wide, 5
  %has_row = icmp ult i64 %warp, %n
  br i1 %has_row, label %row, label %end
row:
  %first = call i64 @warpsmith.ballot(i1 true)
  store i64 %first, ptr %y
  %has_element = icmp ult i64 %wide, %n
  br i1 %has_element, label %element, label %end
element:
  %second = call i64 @warpsmith.ballot(i1 true)
  store i64 %second, ptr %y
  br label %end
end:
  ret void
}
