; lacks: phi ptr
; has: phi i64
; has: icmp eq i64 .., %len
define void @f(ptr %x, i64 %len) {
start:
  %bytes = shl nuw nsw i64 %len, 2
  %last = getelementptr inbounds nuw i8, ptr %x, i64 %bytes
  br label %turn
turn:
  %at = phi ptr [%x, %start], [%next, %turn]
  store i32 1, ptr %at
  %next = getelementptr inbounds i8, ptr %at, i64 4
  %is_done = icmp eq ptr %next, %last
  br i1 %is_done, label %end, label %turn
end:
  ret void
}
