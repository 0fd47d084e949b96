;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations whole-warps
; Whole warps leave at the first test, and single lanes at the second. A lane may have panicked before the third,
; but not at the check that has been proved.
; has: store i64 4294967295
; has: %second = call i64 @warpsmith.ballot
; has: %third = call i64 @warpsmith.ballot
declare void @warpsmith.report() noreturn
declare i32 @warpsmith.thread_idx.x()
declare i64 @warpsmith.ballot(i1)
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len, i64 %n) {
start:
  %thread = call i32 @warpsmith.thread_idx.x()
  %wide = zext i32 %thread to i64
  %warp = lshr i64 %wide, 5
  %is_first = icmp eq i32 %thread, 0
  %has_row = icmp ult i64 %warp, %n
  br i1 %has_row, label %row, label %end
row:
  br i1 %is_first, label %proved, label %ask
proved:
  store i64 0, ptr %y
  br i1 true, label %ask, label %panic
ask:
  %first = call i64 @warpsmith.ballot(i1 true)
  store i64 %first, ptr %y
  %has_element = icmp ult i64 %wide, %n
  br i1 %has_element, label %element, label %check
element:
  %second = call i64 @warpsmith.ballot(i1 true)
  store i64 %second, ptr %y
  br label %check
check:
  %fails = icmp uge i64 %wide, %x_len
  br i1 %fails, label %panic, label %checked
panic:
  call void @warpsmith.report()
  unreachable
checked:
  %third = call i64 @warpsmith.ballot(i1 true)
  store i64 %third, ptr %y
  br label %end
end:
  ret void
}
