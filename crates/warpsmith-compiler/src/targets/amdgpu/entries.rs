//! Gives each kernel an entry point with the arguments that the host passes.
//!
//! AMD's kernels take values and buffers in address spaces of their own, and rustc's code knows only generic pointers. So
//! that code takes each value by address, and is inlined into an entry point that is written here.
//!
//! ```text
//! before:  define amdgpu_kernel void @k(ptr %value, ptr %start, i64 %len)
//! after:   define amdgpu_kernel void @k(ptr addrspace(4) byref([4 x i8]) %value, ptr addrspace(1) %start, i64 %len) {
//!            call void @warpsmith.body.k(the same, as generic pointers)
//!          }
//! ```

use warpsmith_image::{Part, Signature, tile_path};

use crate::Result;
use crate::llvm::Module;
use crate::passes::fusion;
use crate::passes::kernels::{self, ENTRY};
use crate::unit::Unit;

/// Every release of ROCm 6 loads version 5, and the prelude knows where it has its hidden arguments.
const VERSION: &str = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 500}\n";

pub fn add(Unit { module, kernels, .. }: &mut Unit) -> Result {
    let mut text = String::from(VERSION);
    for kernel in kernels {
        let body = kernels::unexported(module, kernel);
        body.set_name(&format!("warpsmith.body.{}", kernel.signature.entry));
        body.make_callable();
        body.remove("noinline");
        body.add("alwaysinline");
        text += &entry(&kernel.signature, kernel.options.fuses);
    }
    module.link(Module::parse(&text)?)
}

/// The shape of the blocks of every launch, if it is known.
pub fn block(kernel: &Signature) -> Option<[u32; 3]> {
    kernel.block.or(kernel.teams.get(tile_path(|_| false)).map(|team| [team.threads, 1, 1]))
}

fn entry(kernel: &Signature, fuses: bool) -> String {
    let (mut parameters, mut casts, mut arguments) = (Vec::new(), String::new(), Vec::new());
    for param in kernel.params.iter() {
        for (part, slot) in param.parts().iter().zip(param.slots()) {
            let name = format!("%slot{}", parameters.len());
            let (space, attributes) = match part {
                Part::Value => (4, format!("byref([{} x i8]) align {}", slot.size, slot.align)),
                Part::Start => (1, String::new()),
                Part::Width | Part::Len => {
                    parameters.push(format!("i64 {name}"));
                    arguments.push(("i64", name));
                    continue;
                }
            };
            parameters.push(format!("ptr addrspace({space}) {attributes} {name}"));
            casts += &format!("{name}.generic = addrspacecast ptr addrspace({space}) {name} to ptr\n");
            arguments.push(("ptr", format!("{name}.generic")));
        }
    }

    let mut attributes = String::from("convergent nounwind \"uniform-work-group-size\"=\"true\"");
    if fuses {
        attributes += &format!(" \"{}\"", fusion::REQUESTED);
    }
    if let Some([x, y, z]) = block(kernel) {
        let threads = x * y * z;
        attributes += &format!(
            " \"amdgpu-flat-work-group-size\"=\"{threads},{threads}\" \
             !reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {z}}}"
        );
    }
    let (name, parameters) = (&kernel.entry, parameters.join(", "));
    let types = Vec::from_iter(arguments.iter().map(|(ty, _)| *ty)).join(", ");
    let arguments = Vec::from_iter(arguments.iter().map(|(ty, value)| format!("{ty} {value}"))).join(", ");
    format!(
        "declare void @\"warpsmith.body.{name}\"({types})
         define amdgpu_kernel void @\"{ENTRY}{name}\"({parameters}) {attributes} {{
           {casts}call void @\"warpsmith.body.{name}\"({arguments})
           ret void
         }}\n"
    )
}
