; A load without a `freeze` stays atomic, and so does one that orders memory.
; has: %a = load i32
; has: %b = load atomic
; has: %c = load atomic
; has: store i32 %frozen
; has: store atomic i32 %b
define void @f(ptr %p) {
  %a = load atomic i32, ptr %p syncscope("block") unordered, align 4
  %frozen = freeze i32 %a
  %b = load atomic i32, ptr %p syncscope("block") unordered, align 4
  %c = load atomic i32, ptr %p monotonic, align 4
  %also = freeze i32 %c
  store atomic i32 %frozen, ptr %p syncscope("block") unordered, align 4
  store atomic i32 %b, ptr %p release, align 4
  ret void
}
