//! Decides how the threads of each kernel meet.
//!
//! On Vulkan and Metal every thread of a block must reach each barrier, so none may end before it, not even by a panic. Neither
//! promises that a thread runs while another waits in a loop. A kernel keeps the device's own barriers where the uniformity
//! analysis proves that all is well, and otherwise it runs in [rounds](crate::passes::rounds).
//!
//! The device's own warp operations also need warps of 32 lanes. A kernel that keeps them gets a copy in rounds for other devices.
//!
//! ```text
//! before:  fn a() { sync_block() }    fn b() { if thread < n { sync_block() } }    fn c() { ballot(..) }
//! after:   fn a() { sync_block() }    fn b() { in rounds }    fn c() { ballot(..) }    fn c$rounds() { in rounds }
//! ```

use warpsmith_image::shaders::WARP_SIZE;

use crate::Result;
use crate::analysis::dominators::Dominators;
use crate::analysis::effects;
use crate::analysis::uniformity::{Threads, Uniformity};
use crate::llvm::{Function, Instruction};
use crate::ops::Operation;
use crate::passes::fast::copies::{self, Wrapper};
use crate::passes::inlining;
use crate::passes::rounds::{self, FOR_UNIFORMITY, Panic, pauses};
use crate::unit::Unit;

pub fn name_in_rounds(entry: &str) -> String {
    format!("{entry}$rounds")
}

pub fn choose(unit: &mut Unit) -> Result {
    // Earlier passes may have left a call of the poll.
    inlining::force_where(&unit.module, |own| own == own.block().terminator());
    unit.run_neutral_llvm("always-inline")?;
    let (mut in_rounds, mut copies) = (Vec::new(), Vec::new());
    for index in 0..unit.kernels.len() {
        let (entry, block) =
            (unit.kernels[index].signature.entry.to_string(), unit.kernels[index].signature.block);
        if !unit.kernels[index].function_in(&unit.module).instructions().any(effects::meets) {
            continue;
        }
        unit.target.machine().run_passes_on(&mut unit.module, &entry, FOR_UNIFORMITY)?;
        let function = unit.kernels[index].function_in(&unit.module);
        let (barriers, others): (Vec<_>, Vec<_>) =
            (function.instructions().filter(|own| effects::meets(*own)))
                .partition(|own| Operation::called_by(*own).is_some_and(|own| own.name == "sync_block"));
        let is_proved = !others.iter().any(|own| pauses::is_pause(*own))
            && (barriers.is_empty() || all_threads_reach(function, &barriers))
            && (others.is_empty() || lanes_are_together(function, &others, block));
        if !is_proved {
            in_rounds.push((entry, block));
        } else if !others.is_empty() {
            copies.push(Wrapper::plain(function, &name_in_rounds(&entry)));
            in_rounds.push((name_in_rounds(&entry), block));
        }
    }
    copies::inline_into(unit, &copies)?;
    for (name, block) in in_rounds {
        rounds::cut(unit, &name, block, Panic::Returns)?;
    }
    rounds::finish(unit)
}

fn all_threads_reach<'m>(function: Function<'m>, barriers: &[Instruction<'m>]) -> bool {
    Uniformity::of(function, &Threads::Block).zip(Dominators::of(function)).is_some_and(|(known, flow)| {
        let doubtful = known.after_an_end(&flow);
        barriers.iter().all(|own| {
            !doubtful.contains(own) && known.stop_at(own.block()).is_some_and(|stop| stop.is_whole())
        })
    })
}

/// Whether each lane that has not ended is at each of these operations when any is. The device leaves out those that have ended.
fn lanes_are_together<'m>(
    function: Function<'m>,
    operations: &[Instruction<'m>],
    block: Option<[u32; 3]>,
) -> bool {
    // A launch takes this form only with a width that is a multiple of the warp.
    let warp = Threads::warp(block.or(Some([1024, 1, 1])), WARP_SIZE as usize);
    warp.and_then(|warp| Uniformity::of(function, &warp)).is_some_and(|known| {
        operations.iter().all(|own| known.stop_at(own.block()).is_some_and(|stop| stop.deferred.is_empty()))
    })
}
