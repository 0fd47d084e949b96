; The second check passes a branch. The fourth does not, because that branch has a check of its own.
; has: @warpsmith.either(i1 %a, i1 %b)
; has: br i1 %wanted
; has: @warpsmith.check(i1 false
; has: @warpsmith.check(i1 %c,
; has: @warpsmith.check(i1 %d,
declare void @warpsmith.check(i1, i64, ptr, ptr, i32, i64, i64, i64)
declare i1 @warpsmith.either(i1, i1)
define void @f(ptr %x, i1 %wanted, i1 %a, i1 %b, i1 %c, i1 %d) {
start:
  call void @warpsmith.check(i1 %a, i64 0, ptr null, ptr null, i32 1, i64 0, i64 0, i64 0)
  br i1 %wanted, label %first, label %middle
first:
  store i32 1, ptr %x
  br label %middle
middle:
  call void @warpsmith.check(i1 %b, i64 0, ptr null, ptr null, i32 2, i64 0, i64 0, i64 0)
  br i1 %wanted, label %second, label %end
second:
  call void @warpsmith.check(i1 %c, i64 0, ptr null, ptr null, i32 3, i64 0, i64 0, i64 0)
  br label %end
end:
  call void @warpsmith.check(i1 %d, i64 0, ptr null, ptr null, i32 4, i64 0, i64 0, i64 0)
  ret void
}
