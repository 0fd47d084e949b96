;| options
;| kernel votes votes 0 0 0 0 0 -
;| file src/kernels.rs
;| options
;| kernel shares shares 0 0 0 64 0 -
;| file src/kernels.rs
;| options
;| kernel helped helped 0 0 0 0 0 -
;| file src/kernels.rs
;| options
;| kernel reads_a_register reads_a_register 0 0 0 0 0 -
;| file src/kernels.rs
;| options
;| kernel spins spins 0 0 0 0 0 -
;| file src/kernels.rs
;| options
;| kernel wide wide 0 0 0 0 0 -
;| param y SliceMut 16 16
;| file src/kernels.rs
; run: describe-operations add-fast-entries coarsen state-preconditions
; has: kernel votes
; has: remark Each block does only its own work, because its threads use barriers
; has: kernel shares
; has: remark Each block does only its own work, because its threads use barriers
; has: kernel helped
; has: remark Each block does only its own work, because it has a call that was not inlined
; has: kernel reads_a_register
; has: remark Each block does only its own work, because it has a call
; has: kernel spins
; has: remark Each block does only its own work, because it has a loop
; has: kernel wide
; has: remark Each block does only its own work, because it writes elements of 16 bytes
declare i64 @warpsmith.ballot(i1)
define void @votes() {
  %lanes = call i64 @warpsmith.ballot(i1 true)
  ret void
}
define void @shares() {
  ret void
}
define void @helper() noinline {
  fence seq_cst
  ret void
}
define void @helped() {
  call void @helper()
  ret void
}
define void @reads_a_register() {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  store volatile i32 %block, ptr addrspace(1) null
  ret void
}
define void @spins() {
  br label %loop
loop:
  br label %loop
}
define void @wide(ptr %out, i64 %len) {
  ret void
}
