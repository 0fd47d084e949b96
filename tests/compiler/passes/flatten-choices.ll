;| options
;| kernel k k 256 1 1 0 0 -
;| param y SliceMut 4 4
;| file src/kernels.rs
;| options
;| kernel divides divides 256 1 1 0 0 -
;| param y SliceMut 4 4
;| file src/kernels.rs
; has: define ptx_kernel void @k(
; lacks: switch
; lacks: br
; has: select
; A division may not run where it did not before.
; has: define ptx_kernel void @divides(
; has: a:
; has: udiv
define ptx_kernel void @k(ptr %y, i64 %len) {
start:
  %v = load i32, ptr %y
  %w = trunc i64 %len to i32
  switch i32 %v, label %end [i32 3, label %a  i32 9, label %b]
a:
  %from_a = call i32 @llvm.fshl.i32(i32 7, i32 %v, i32 %w)
  br label %end
b:
  %from_b = trunc i64 %len to i32
  br label %end
end:
  %chosen = phi i32 [%v, %start], [%from_a, %a], [%from_b, %b]
  store i32 %chosen, ptr %y
  ret void
}
define ptx_kernel void @divides(ptr %y, i64 %len) {
start:
  %v = load i32, ptr %y
  %w = trunc i64 %len to i32
  switch i32 %v, label %end [i32 3, label %a  i32 9, label %b]
a:
  %from_a = udiv i32 7, %w
  br label %end
b:
  %from_b = trunc i64 %len to i32
  br label %end
end:
  %chosen = phi i32 [%v, %start], [%from_a, %a], [%from_b, %b]
  store i32 %chosen, ptr %y
  ret void
}
