; The threads part and meet again, and a position passes through a variable that all of them write alike.
; lacks: @work
; has: define void @k
; lacks: warpsmith.tiles
; has: icmp eq i32 %thread, 0
; lacks: warpsmith.tiles
;| options
;| kernel k k 0 0 0 0 0 -
;| team 1 256 0
;| file src/kernels.rs
declare i32 @warpsmith.tiles.own(i32)
declare void @warpsmith.tiles.agree(i64, ptr)
define internal void @work(i32 %thread, ptr %table, float %scale) noinline {
start:
  %own = call i32 @warpsmith.tiles.own(i32 %thread)
  %kept = alloca i64
  %position = load i64, ptr %table
  store i64 %position, ptr %kept
  %is_first = icmp eq i32 %own, 0
  br i1 %is_first, label %alone, label %together
alone:
  call void asm sideeffect "", ""()
  br label %together
together:
  %again = load i64, ptr %kept
  call void @warpsmith.tiles.agree(i64 %again, ptr null)
  ret void
}
define void @k(i32 %thread, ptr %table, float %scale) {
  call void @work(i32 %thread, ptr %table, float %scale)
  ret void
}
