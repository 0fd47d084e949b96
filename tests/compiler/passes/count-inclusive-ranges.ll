; The loop over `0..=2` has a known number of turns then, and is unrolled.
; has: store volatile i32 0,
; has: store volatile i32 1,
; has: store volatile i32 2,
; lacks: br i1
; lacks: store
define void @f(ptr %out) {
start:
  br label %turn
turn:
  %i = phi i32 [0, %start], [%next, %turn]
  store volatile i32 %i, ptr %out
  %steps = icmp ult i32 %i, 2
  %step = zext i1 %steps to i32
  %next = add i32 %i, %step
  %within = icmp ule i32 %next, 2
  %goes_on = select i1 %steps, i1 %within, i1 false
  br i1 %goes_on, label %turn, label %end
end:
  ret void
}
