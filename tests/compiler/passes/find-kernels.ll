; Two kernels whose symbols would be equal get different ones, and a kernel for a newer GPU is left out.
; has: options line 7 min_blocks 0 cluster 0 fuses 1
; has: kernel a::b a__b 0 0 0
; has: kernel a__b a__b_ 0 0 0
; has: ;- kernel newer
; has: define void @warpsmith.kernel.a__b() #0
; has: define void @warpsmith.kernel.a__b_()
; has: #0 = { "warpsmith-fma" }
@"warpsmith.signature.root::a::b" = constant [46 x i8] c"options line 7 fuses 1\0Akernel - - 0 0 0 0 0 -\0A"
@"warpsmith.signature.root::a__b" = constant [31 x i8] c"options\0Akernel - - 0 0 0 0 0 -\0A"
@"warpsmith.signature.root::newer" = constant [35 x i8] c"options\0Akernel - - 0 0 0 0 0 sm_90\0A"
define void @"warpsmith.kernel.root::a::b"() {
  ret void
}
define void @"warpsmith.kernel.root::a__b"() {
  ret void
}
define void @"warpsmith.kernel.root::newer"() {
  ret void
}
