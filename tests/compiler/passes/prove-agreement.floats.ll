; fails: might differ in the position of the tile
;| options
;| kernel k k 0 0 0 0 0 -
;| team 1 256 0
;| file src/kernels.rs
declare i32 @warpsmith.tiles.own(i32)
declare void @warpsmith.tiles.agree(i64, ptr)
define internal void @work(i32 %thread, ptr %table, float %scale) noinline {
start:
  %own = call i32 @warpsmith.tiles.own(i32 %thread)
  %product = fmul float %scale, 3.0
  %position = fptoui float %product to i64
  call void @warpsmith.tiles.agree(i64 %position, ptr null)
  ret void
}
define void @k(i32 %thread, ptr %table, float %scale) {
  call void @work(i32 %thread, ptr %table, float %scale)
  ret void
}
