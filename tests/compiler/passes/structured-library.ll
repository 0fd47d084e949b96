; for: vulkan
; A panic with arguments reports a fixed text, and `ptx!` takes its `else` block.
; has: @warpsmith.unformatted = ..cannot format
; has: define..@warpsmith.takes_ptx(
; has: ret i32 0
declare i32 @warpsmith.takes_ptx()
define i32 @f() {
  %takes = call i32 @warpsmith.takes_ptx()
  ret i32 %takes
}
