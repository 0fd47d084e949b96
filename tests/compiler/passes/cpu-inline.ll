; for: x86_64
;| options
;| kernel k k 0 0 0 0 0 -
;| param y SliceMut 4 4
;| file src/kernels.rs
; has: define void @k(
; has: call void @warpsmith.sync_block()
; has: call void @other()
declare void @warpsmith.sync_block() convergent
define internal void @meets() noinline {
  call void @warpsmith.sync_block()
  ret void
}
define void @other() noinline {
  store volatile i32 1, ptr null
  ret void
}
define void @k(ptr %out, i64 %len) {
  call void @meets()
  call void @other()
  ret void
}
