; has: declare float @llvm.sqrt.f32(float) #0
; lacks: speculatable
declare float @llvm.sqrt.f32(float)
define float @f(float %x) {
  %root = call float @llvm.sqrt.f32(float %x)
  ret float %root
}
