; has: busy:
; lacks: turn_ends
; has: empty:
; has: call void @warpsmith.turn_ends()
; has: asm sideeffect ""
declare void @warpsmith.turn_ends()
define void @f(ptr %out) {
  br label %busy
busy:
  call void @warpsmith.turn_ends()
  store i32 1, ptr %out
  br label %empty
empty:
  call void @warpsmith.turn_ends()
  br label %busy
}
