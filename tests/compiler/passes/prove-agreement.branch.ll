; fails: only some threads of a team might reach the operation on tiles
;| options
;| kernel k k 0 0 0 0 0 -
;| team 1 256 0
;| file src/kernels.rs
declare i32 @warpsmith.tiles.own(i32)
declare void @warpsmith.tiles.agree(i64, ptr)
define internal void @work(i32 %thread, ptr %table, float %scale) noinline {
start:
  %own = call i32 @warpsmith.tiles.own(i32 %thread)
  %is_first = icmp eq i32 %own, 0
  br i1 %is_first, label %alone, label %together
alone:
  call void @warpsmith.tiles.agree(i64 0, ptr null)
  br label %together
together:
  ret void
}
define void @k(i32 %thread, ptr %table, float %scale) {
  call void @work(i32 %thread, ptr %table, float %scale)
  ret void
}
