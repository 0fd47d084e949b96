; The variable is aligned to 8 bytes, so only the second test of its address is left.
; for: gfx942
; has: store volatile i64 0
; has: and i64..8
declare void @warpsmith.tiles.start(ptr, ptr)
define void @work(ptr %out) {
  %variable = alloca i64, align 8, addrspace(5)
  call void @warpsmith.tiles.start(ptr null, ptr null)
  %cast = addrspacecast ptr addrspace(5) %variable to ptr
  %address = ptrtoint ptr %cast to i64
  %low = and i64 %address, 7
  store volatile i64 %low, ptr %out
  %high = and i64 %address, 8
  store volatile i64 %high, ptr %out
  ret void
}
