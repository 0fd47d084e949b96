; has: call i32 @llvm.nvvm.f2ui.rz(float %x)
; has: @llvm.umin.i32(.., i32 255)
; has: call i32 @llvm.nvvm.f2i.rz(float %x)
; has: @llvm.smin.i32(.., i32 32767)
; has: @llvm.smax.i32(.., i32 -32768)
; The instruction for 64 bits does not give 0 for a NaN.
; has: call i64 @llvm.nvvm.f2ll.rz(float %x)
; has: select i1 .., i64 0,
define void @f(float %x, ptr %out) {
  %byte = call i8 @llvm.fptoui.sat.i8.f32(float %x)
  %short = call i16 @llvm.fptosi.sat.i16.f32(float %x)
  %long = call i64 @llvm.fptosi.sat.i64.f32(float %x)
  store i8 %byte, ptr %out
  store i16 %short, ptr %out
  store i64 %long, ptr %out
  ret void
}
