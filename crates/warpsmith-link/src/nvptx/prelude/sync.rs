//! Barriers and warp operations.

use super::Prelude;

const FIXED: &str = r#"
define i32 @warpsmith.warp_size() #0 {
  ret i32 32
}
define i32 @warpsmith.lane_idx() #0 {
  %lane = call range(i32 0, 32) i32 @llvm.nvvm.read.ptx.sreg.laneid()
  ret i32 %lane
}
; The form without `.aligned` is defined when the threads of a warp arrive apart.
define void @warpsmith.sync_block() #0 {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  ret void
}
"#;

pub fn add(prelude: &mut Prelude) {
    prelude.0 += FIXED;
    // Reading an absent lane gives an undefined value, which `freeze` turns into some fixed one.
    for (name, mode, clamp) in
        [("lane", "idx", 31), ("up", "up", 0), ("down", "down", 31), ("xor", "bfly", 31)]
    {
        let body = format!(
            "%r = call i32 @llvm.nvvm.shfl.sync.{mode}.i32(i32 -1, i32 %word, i32 %operand, i32 {clamp})
             %frozen = freeze i32 %r
             ret i32 %frozen"
        );
        prelude.define("i32", format!("shuffle_{name}"), "i32 %word, i32 %operand", body);
    }
}
