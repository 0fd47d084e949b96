; Each form gets its own assembly, with one register for each sum.
; for: sm_90a
; has: call void @warpsmith.wgmma.8.bf16.bf16.2(
; has: call void @warpsmith.wgmma.16.e4m3.e5m2.1(
; has: wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {$0, $1, $2, $3}, $10, $9, keep, 1, 1, 0, 1;
; has: wgmma.mma_async.sync.aligned.m64n16k32.f32.e4m3.e5m2 {$0, .., $7}, {$18, $19, $20, $21}, $17, keep, 1, 1;
declare void @warpsmith.wgmma(ptr, i32, i32, i32, i32, i64, i32, i32, i32, i32, i64, i32)

define void @multiply(ptr %sums, i64 %a, i32 %word, i64 %b) {
  call void @warpsmith.wgmma(ptr %sums, i32 8, i32 1, i32 1, i32 2, i64 %a, i32 0, i32 0, i32 0, i32 0, i64 %b, i32 1)
  call void @warpsmith.wgmma(ptr %sums, i32 16, i32 2, i32 3, i32 1, i64 0, i32 %word, i32 %word, i32 %word, i32 %word, i64 %b, i32 0)
  ret void
}
