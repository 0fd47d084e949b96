; fails: has no threads of its own..sync_block
;| options
;| kernel k k 0 0 0 0 0 -
;| team 1 256 0
;| file src/kernels.rs
declare i32 @warpsmith.tiles.own(i32)
declare void @warpsmith.tiles.agree(i64, ptr)
declare void @warpsmith.sync_block()
define internal void @work(i32 %thread, ptr %table, float %scale) noinline {
start:
  %own = call i32 @warpsmith.tiles.own(i32 %thread)
  call void @warpsmith.sync_block()
  ret void
}
define void @k(i32 %thread, ptr %table, float %scale) {
  call void @work(i32 %thread, ptr %table, float %scale)
  ret void
}
