; lacks: ctpop
; has: asm "popc.b32 $0, $1;"
; has: asm "popc.b64 $0, $1;"
; has: asm "abs.s32 $0, $1;"
; lacks: warpsmith
define i1 @is_odd(i32 %x, i64 %y) {
  %a = call i32 @llvm.ctpop.i32(i32 %x)
  %b = call i64 @llvm.ctpop.i64(i64 %y)
  %low = trunc i64 %b to i32
  %size = call i32 @llvm.abs.i32(i32 %low, i1 false)
  %sum = add i32 %a, %size
  %odd = trunc i32 %sum to i1
  ret i1 %odd
}
