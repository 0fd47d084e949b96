;| options
;| kernel warps warps 256 1 1 0 0 -
;| param x Slice 4 4
;| param n Value 8 8
;| file src/kernels.rs
;| options
;| kernel lanes lanes 256 1 1 0 0 -
;| param x Slice 4 4
;| param n Value 8 8
;| file src/kernels.rs
;| options
;| kernel block block 256 1 1 0 0 -
;| param x Slice 4 4
;| param n Value 8 8
;| file src/kernels.rs
;| options
;| kernel apart apart 256 1 1 0 0 -
;| param x Slice 4 4
;| param n Value 8 8
;| file src/kernels.rs
; run: describe-operations add-fast-entries unroll-ahead
; A loop is unrolled only if all the threads that meet in it have the same turns.
; has: @"warps$fast"(
; has: freeze
; has: @"lanes$fast"(
; lacks: freeze
; has: @"block$fast"(
; has: freeze
; has: @"apart$fast"(
; lacks: freeze
declare i32 @warpsmith.thread_idx.x()
declare i32 @warpsmith.shuffle_xor(i32, i32)
declare void @warpsmith.sync_block()
define ptx_kernel void @warps(ptr %x, i64 %x_len, i64 %n) {
start:
  %thread = call i32 @warpsmith.thread_idx.x()
  %first = lshr i32 %thread, 5
  br label %turn
turn:
  %k = phi i32 [%first, %start], [%next, %turn]
  %from = getelementptr i32, ptr %x, i32 %k
  %value = load i32, ptr %from
  %other = call i32 @warpsmith.shuffle_xor(i32 %value, i32 1)
  store i32 %value, ptr addrspace(3) null
  %next = add i32 %k, 1
  %goes_on = icmp ult i32 %next, 1000
  br i1 %goes_on, label %turn, label %end
end:
  ret void
}
define ptx_kernel void @lanes(ptr %x, i64 %x_len, i64 %n) {
start:
  %thread = call i32 @warpsmith.thread_idx.x()
  %first = lshr i32 %thread, 4
  br label %turn
turn:
  %k = phi i32 [%first, %start], [%next, %turn]
  %from = getelementptr i32, ptr %x, i32 %k
  %value = load i32, ptr %from
  %other = call i32 @warpsmith.shuffle_xor(i32 %value, i32 1)
  store i32 %value, ptr addrspace(3) null
  %next = add i32 %k, 1
  %goes_on = icmp ult i32 %next, 1000
  br i1 %goes_on, label %turn, label %end
end:
  ret void
}
define ptx_kernel void @block(ptr %x, i64 %x_len, i64 %n) {
start:
  %thread = call i32 @warpsmith.thread_idx.x()
  %first = trunc i64 %n to i32
  br label %turn
turn:
  %k = phi i32 [%first, %start], [%next, %turn]
  %from = getelementptr i32, ptr %x, i32 %k
  %value = load i32, ptr %from
  call void @warpsmith.sync_block()
  store i32 %value, ptr addrspace(3) null
  %next = add i32 %k, 1
  %goes_on = icmp ult i32 %next, 1000
  br i1 %goes_on, label %turn, label %end
end:
  ret void
}
define ptx_kernel void @apart(ptr %x, i64 %x_len, i64 %n) {
start:
  %thread = call i32 @warpsmith.thread_idx.x()
  %first = lshr i32 %thread, 5
  br label %turn
turn:
  %k = phi i32 [%first, %start], [%next, %turn]
  %from = getelementptr i32, ptr %x, i32 %k
  %value = load i32, ptr %from
  call void @warpsmith.sync_block()
  store i32 %value, ptr addrspace(3) null
  %next = add i32 %k, 1
  %goes_on = icmp ult i32 %next, 1000
  br i1 %goes_on, label %turn, label %end
end:
  ret void
}
