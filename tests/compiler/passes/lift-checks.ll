; The first check leaves its branch with its condition. The second depends on a load in its branch, and stays.
; has: %j = add i64 %k, 1
; has: select i1 %wanted, i1 %outside, i1 false
; has: @warpsmith.check(.., i32 1,
; has: br i1 %wanted
; has: load i32
; has: br i1 %wanted
; has: %key = load
; has: @warpsmith.check(i1 %is_bad,
declare void @warpsmith.check(i1, i64, ptr, ptr, i32, i64, i64, i64)
define void @f(ptr %x, i64 %len, i1 %wanted) {
start:
  br label %turn
turn:
  %k = phi i64 [0, %start], [%next, %latch]
  br i1 %wanted, label %first, label %middle
first:
  %j = add i64 %k, 1
  %outside = icmp uge i64 %j, %len
  call void @warpsmith.check(i1 %outside, i64 0, ptr null, ptr null, i32 1, i64 0, i64 0, i64 0)
  %value = load i32, ptr %x
  br label %middle
middle:
  br i1 %wanted, label %second, label %latch
second:
  %key = load i64, ptr %x
  %is_bad = icmp uge i64 %key, %len
  call void @warpsmith.check(i1 %is_bad, i64 0, ptr null, ptr null, i32 2, i64 0, i64 0, i64 0)
  br label %latch
latch:
  %next = add i64 %k, 1
  br label %turn
}
