; fails: a kernel on tiles cannot use recursion
declare i32 @warpsmith.tiles.contain(ptr, ptr, i32)
declare void @note(ptr, ptr, i32, i64, i64, i64)
define void @again() {
  call void @again()
  ret void
}
define void @contained() {
  %zero = call i32 @warpsmith.tiles.contain(ptr @note, ptr null, i32 0)
  call void @again()
  ret void
}
