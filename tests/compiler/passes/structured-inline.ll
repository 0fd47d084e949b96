; for: vulkan
;| options
;| kernel k k 64 1 1 0 0 -
; Even a function that asks not to be inlined is.
; lacks: @helper
; has: define..@k(
; has: store volatile i32 7
; lacks: @helper
@out = global i32 0
define internal void @helper(i32 %x) noinline {
  store volatile i32 %x, ptr @out
  ret void
}
define void @k() {
  call void @helper(i32 7)
  ret void
}
