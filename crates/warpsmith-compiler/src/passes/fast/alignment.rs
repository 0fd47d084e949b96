//! Lets a fast entry move neighbouring elements in one instruction, by needing their buffer to be aligned.
//!
//! Each address's offset from its buffer is tracked modulo 16. The back end joins accesses once their alignment shows that
//! it may. A buffer in which none could be joined need not be aligned.
//!
//! ```text
//! before:  load x[4 * i], align 4      load x[4 * i + 1], align 4
//! after:   load x[4 * i], align 16     load x[4 * i + 1], align 4      for launches in which x is aligned to 16 bytes
//! ```

use std::collections::{HashMap, HashSet};

use warpsmith_image::Part;
use warpsmith_image::fast::ALIGN;

use crate::Result;
use crate::analysis::addresses::{self, Address, Residues};
use crate::llvm::{Instruction, Ordering, Value};
use crate::unit::{Kernel, Unit};

pub fn raise(Unit { module, kernels, .. }: &mut Unit) -> Result {
    for Kernel { signature, fast, .. } in kernels {
        let Some((fast, function)) = fast.as_mut().zip(module.function(&signature.entry)) else { continue };
        let buffers = signature.parts().enumerate().filter(|(_, (_, part))| *part == Part::Start);
        let buffers =
            HashMap::<_, _>::from_iter(buffers.map(|(slot, (place, _))| (function.parameter(slot), place)));
        let residues = Residues::of(function, |value| buffers.contains_key(&value));
        for block in function.blocks() {
            let accesses = Vec::from_iter(
                block
                    .instructions()
                    .into_iter()
                    .filter_map(|own| Some((own, Address::of(plain_pointer(own)?)))),
            );
            let starts =
                HashSet::<_>::from_iter(accesses.iter().map(|(own, address)| (own.opcode(), address)));
            for (access, address) in &accesses {
                let (pointer, bytes) =
                    (addresses::pointer_of(*access).expect("it is an access"), addresses::bytes_of(*access));
                let has_neighbour = starts.contains(&(access.opcode(), &address.plus(bytes as i64)));
                let align = residues.alignment(pointer).min(ALIGN as u32);
                if align > access.alignment()
                    && (has_neighbour && align as usize > bytes || bytes > access.alignment() as usize)
                    && let Some(&param) = addresses::buffer_of(pointer).and_then(|start| buffers.get(&start))
                {
                    fast.launch.demand_alignment(param);
                    access.set_alignment(align);
                }
            }
        }
    }
    Ok(())
}

/// The back end joins no accesses that may race.
fn plain_pointer(access: Instruction<'_>) -> Option<Value<'_>> {
    addresses::pointer_of(access)
        .filter(|_| !access.is_ordered_access() && access.ordering() == Some(Ordering::NotAtomic))
}
