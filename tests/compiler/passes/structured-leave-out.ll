; for: vulkan
;| options
;| kernel deep deep 64 1 1 0 0 -
;| options
;| kernel flat flat 64 1 1 0 0 -
; Only the kernel that recurses is left out.
; lacks: define
; has: define..@flat(
; lacks: define
define internal void @walk() {
  call void @walk()
  ret void
}
define void @deep() {
  call void @walk()
  ret void
}
define void @flat() {
  ret void
}
