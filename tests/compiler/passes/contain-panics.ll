; A helper is inlined, and both kinds of report become a note and a return.
; has: define void @contained
; lacks: warpsmith.report
; lacks: warpsmith.tiles.contain
; has: call void @note(ptr @at, ptr @message, i32 3, i64 %i, i64 0, i64 0)
; has: ret void
; lacks: warpsmith.report
; has: call void @note(ptr @at, ptr @stand_in, i32 5, i64 0, i64 0, i64 0)
; has: ret void
@at = constant i32 0
@message = constant [3 x i8] c"odd"
@stand_in = constant [5 x i8] c"other"
declare i32 @warpsmith.tiles.contain(ptr, ptr, i32)
declare void @warpsmith.report(i64, ptr, ptr, i32, i64, i64, i64) noreturn
declare void @warpsmith.report_formatted(i64, ptr, ptr) noreturn
declare void @note(ptr, ptr, i32, i64, i64, i64)
define internal void @check(i64 %i) noinline {
  %is_odd = trunc i64 %i to i1
  br i1 %is_odd, label %fail, label %fine
fail:
  call void @warpsmith.report(i64 7, ptr @at, ptr @message, i32 3, i64 %i, i64 0, i64 0)
  unreachable
fine:
  ret void
}
define void @contained(i64 %i, ptr %arguments) {
  %zero = call i32 @warpsmith.tiles.contain(ptr @note, ptr @stand_in, i32 5)
  call void @check(i64 %i)
  call void @warpsmith.report_formatted(i64 7, ptr @at, ptr %arguments)
  unreachable
}
