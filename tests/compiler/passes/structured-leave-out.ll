; for: vulkan
;| options
;| kernel deep deep 64 1 1 0 0 -
;| kernel flat flat 64 1 1 0 0 -
;| file src/kernels.rs
; Only the kernel that recurses is left out.
; lacks: define
; has: define..@warpsmith.kernel.flat(
; lacks: define
define internal void @walk() {
  call void @walk()
  ret void
}
define void @warpsmith.kernel.deep() {
  call void @walk()
  ret void
}
define void @warpsmith.kernel.flat() {
  ret void
}
