; for: gfx942
;| options
;| kernel k k 0 0 0 0 0 -
;| param a Value 4 4
;| param x Slice 4 4
;| file src/kernels.rs
target datalayout = "A5-G1"
target triple = "amdgcn-amd-amdhsa"
; Every value is passed by its address, and the list on the stack is reached through a generic pointer.
; has: @warpsmith.kernel.k(ptr noundef %0, ptr noundef %1, i64 noundef %2)
; has: %4 = alloca [6 x i64], align 8, addrspace(5)
; has: %5 = addrspacecast ptr addrspace(5) %4 to ptr
; has: call void @body(ptr %5)
define amdgpu_kernel void @warpsmith.kernel.k(ptr %args) {
  call void @body(ptr %args)
  ret void
}
declare void @body(ptr)
