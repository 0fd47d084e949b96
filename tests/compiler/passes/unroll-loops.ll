; Each of the four loads of a turn keeps its check before it.
; has: call void @warpsmith.check
; has: load float
; has: call void @warpsmith.check
; has: load float
; has: call void @warpsmith.check
; has: load float
; has: call void @warpsmith.check
; has: load float
target triple = "nvptx64-nvidia-cuda"
;| options
;| kernel k k 32 1 1 0 0 -
;| param x Slice 4 4
;| param n Value 8 8
;| file src/kernels.rs
define void @k(ptr %x, i64 %len, i64 %n) {
start:
  br label %loop
loop:
  %i = phi i64 [0, %start], [%next, %loop]
  %sum = phi float [0.0, %start], [%total, %loop]
  %fails = icmp uge i64 %i, %len
  call void @warpsmith.check(i1 %fails, i64 1, ptr null, ptr null, i32 0, i64 %i, i64 %len, i64 0)
  %at = getelementptr float, ptr %x, i64 %i
  %v = load float, ptr %at
  %total = fadd float %sum, %v
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  store float %total, ptr %x
  ret void
}
define void @warpsmith.check(i1, i64, ptr, ptr, i32, i64, i64, i64) {
  ret void
}
