; run: add-fast-entries add-deep-entries nvptx-registers
; has: define void @k(..) {
; has: define void @"k$fast"(..) {
; has: define void @"k$fast$deep"(..) #
; has: "nvvm.minctasm"="1"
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
  %at = getelementptr float, ptr %x, i64 %i
  %v = load float, ptr %at
  %total = fadd float %sum, %v
  %next = add i64 %i, 256
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %end
end:
  store float %total, ptr %x
  ret void
}
