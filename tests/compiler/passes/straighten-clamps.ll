; has: %0 = call i32 @llvm.smax.i32(i32 %x, i32 %low)
; has: %1 = call i32 @llvm.smin.i32(i32 %0, i32 %high)
; has: ret i32 %1
define i32 @_RNvXs1d_NtNtCs1peUGmbrgHn_4core3cmp5implslNtB8_3Ord5clamp(i32 %x, i32 %low, i32 %high, ptr %at) {
start:
  %in_order = icmp sle i32 %low, %high
  br i1 %in_order, label %choose, label %fail
choose:
  %is_low = icmp slt i32 %x, %low
  %capped = call i32 @llvm.smin.i32(i32 %x, i32 %high)
  %result = select i1 %is_low, i32 %low, i32 %capped
  ret i32 %result
fail:
  unreachable
}
