//! A thread's position, and its end.

use crate::prelude::{PLAIN_INDICES, Prelude};

const FIXED: &str = r#"
; It ends the whole wave: no instruction ends one lane. `convergent` keeps it from being copied into a branch.
define void @warpsmith.exit() #0 {
  call void @llvm.amdgcn.endpgm() convergent
  unreachable
}
define void @warpsmith.trap() #0 {
  call void @llvm.trap()
  unreachable
}
define i64 @warpsmith.reserve(ptr %counter, i64 %bytes) #0 {
  %global = addrspacecast ptr %counter to ptr addrspace(1)
  %start = atomicrmw add ptr addrspace(1) %global, i64 %bytes syncscope("agent") monotonic
  ret i64 %start
}
define i32 @warpsmith.take_claim(ptr %claim) #0 {
  %global = addrspacecast ptr %claim to ptr addrspace(1)
  %old = atomicrmw xchg ptr addrspace(1) %global, i32 1 syncscope("agent") monotonic
  ret i32 %old
}
"#;

pub fn add(prelude: &mut Prelude) {
    prelude.add(FIXED);
    prelude.add(PLAIN_INDICES);
    for (index, axis) in ["x", "y", "z"].into_iter().enumerate() {
        let blocks = if axis == "x" { i32::MAX as u32 } else { 65535 };
        // The runtime's hidden arguments start with the grid's three counts of blocks, and then the block's three sides.
        let hidden = |offset: usize, ty: &str| {
            format!(
                "%hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
                 %at = getelementptr inbounds i8, ptr addrspace(4) %hidden, i64 {offset}
                 %field = load {ty}, ptr addrspace(4) %at, !invariant.load !{{}}, !noundef !{{}}"
            )
        };
        let register = |name: &str, end: u32| {
            format!("%r = call range(i32 0, {end}) i32 @llvm.amdgcn.{name}.id.{axis}()\nret i32 %r")
        };
        let count = format!(", !range !{{i32 1, i32 {}}}\nret i32 %field", (blocks + 1).cast_signed());
        let side = ", !range !{i16 1, i16 1025}\n%r = zext i16 %field to i32\nret i32 %r";
        for (name, body) in [
            ("thread_idx", register("workitem", 1024)),
            ("block_idx", register("workgroup", blocks)),
            ("grid_dim", hidden(4 * index, "i32") + &count),
            ("block_dim", hidden(12 + 2 * index, "i16") + side),
        ] {
            prelude.define("i32", format!("{name}.{axis}"), "", body);
        }
    }
}
