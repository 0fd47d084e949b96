;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param y SliceMut 4 4
;| param n Value 8 8
;| file src/kernels.rs
; Below the end nothing is left of the step.
; lacks: umin
; has: store i64 0, ptr %y
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len, i64 %n) {
start:
  %distance = sub i64 %x_len, %y_len
  %taken = call i64 @llvm.umin.i64(i64 %distance, i64 %n)
  %reached = add i64 %taken, %y_len
  %inside = icmp ult i64 %reached, %x_len
  br i1 %inside, label %rest, label %end
rest:
  %left = sub i64 %n, %taken
  store i64 %left, ptr %y
  br label %end
end:
  ret void
}
