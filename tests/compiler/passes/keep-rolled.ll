; has: label %inner, label %latch
; has: label %outer, label %end, !llvm.loop
; has: llvm.loop.unroll.runtime.disable
define void @f(i1 %again) {
  br label %outer
outer:
  br label %inner
inner:
  br i1 %again, label %inner, label %latch
latch:
  br i1 %again, label %outer, label %end
end:
  ret void
}
