; has: phi i32 [ 0, %start ], [ .., %latch ]
; has: phi i32 [ %skipped, %top ], [ %next, %rest ]
; has: call void @warpsmith.turn_ends()
; has: br label %top
define void @f(i1 %skip, i1 %goes_on, ptr %out) {
start:
  br label %top
top:
  %i = phi i32 [0, %start], [%skipped, %top], [%next, %rest]
  %skipped = add i32 %i, 2
  br i1 %skip, label %top, label %rest
rest:
  store i32 %i, ptr %out
  %next = add i32 %i, 1
  br i1 %goes_on, label %top, label %end
end:
  ret void
}
