; has: %array = alloca [256 x i8], align 16
; has: call void @warpsmith.fill_words.16.0(ptr %array, i8 0, i64 256)
; The length is a multiple of 4, and one of the two addresses is aligned to no more than 2.
; has: call void @warpsmith.copy_words.2.0(ptr %to, ptr %from, i64 %bytes)
; The back end writes so short a fill in words by itself.
; has: call void @llvm.memset.p0.i64(ptr %to, i8 0, i64 8,
; has: store <2 x i64> .., align 16
define void @f(ptr %to, ptr %from, i64 %len) {
  %array = alloca [256 x i8], align 4
  call void @llvm.memset.p0.i64(ptr align 4 %array, i8 0, i64 256, i1 false)
  %bytes = shl i64 %len, 2
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 2 %from, i64 %bytes, i1 false)
  call void @llvm.memset.p0.i64(ptr %to, i8 0, i64 8, i1 false)
  ret void
}
