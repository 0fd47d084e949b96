;| options
;| kernel k k 256 1 1 0 0 -
;| param x Slice 4 4
;| param y SliceMut 4 4
;| file src/kernels.rs
; run: describe-operations add-fast-entries coarsen choose-fast-entries jam-turns
; has: define ptx_kernel void @"k$fast"(ptr %a0, i64 %a1, ptr %a2, i64 %a3, i32 %a4, i32 %a5)
; has: %first = mul nuw nsw i32 .., %a5
; has: @llvm.umin.i32(i32 %beyond, i32 %a4)
; lacks: store
; has: load i32
; lacks: store
; has: load i32
; lacks: store
; has: load i32
; lacks: store
; has: load i32
; has: store i32
; The load that follows a store to its own buffer stays there.
; has: load i32
; has: %next = add nuw i32 %block, 4
declare i32 @warpsmith.block_idx.x()
declare i32 @warpsmith.thread_idx.x()
define ptx_kernel void @k(ptr %x, i64 %x_len, ptr %y, i64 %y_len) {
  %block = call i32 @warpsmith.block_idx.x()
  %thread = call i32 @warpsmith.thread_idx.x()
  %b = zext i32 %block to i64
  %t = zext i32 %thread to i64
  %first = mul i64 %b, 256
  %i = add i64 %first, %t
  %inside = icmp ult i64 %i, %y_len
  br i1 %inside, label %body, label %end
body:
  %from = getelementptr i32, ptr %x, i64 %i
  %value = load i32, ptr %from
  %to = getelementptr i32, ptr %y, i64 %i
  store i32 %value, ptr %to
  %again = load i32, ptr %y
  store i32 %again, ptr %to
  br label %end
end:
  ret void
}
