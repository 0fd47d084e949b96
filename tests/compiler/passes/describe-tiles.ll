; for: sm_90a
; has: declare ptr @warpsmith.tiles.team() #
; has: store i32 1, ptr %out
; has: attributes..memory(none)
; has: attributes..convergent..memory(inaccessiblemem: readwrite)
; has: attributes..noinline
declare ptr @warpsmith.tiles.team()
declare void @warpsmith.tiles.start(ptr, ptr)
declare void @warpsmith.tiles.agree(i64, ptr)
declare i32 @warpsmith.has_arch(i32, i32)
define void @work(ptr %out) {
  call void @warpsmith.tiles.start(ptr null, ptr null)
  %is_hopper = call i32 @warpsmith.has_arch(i32 90, i32 97)
  store i32 %is_hopper, ptr %out
  ret void
}
