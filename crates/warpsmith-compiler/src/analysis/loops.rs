//! Finds the loops of a function.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::graph;
use crate::llvm::{Block, Function};

/// The outermost loops among `blocks`. Each starts with a block that it is entered by.
pub fn outermost<'m>(blocks: &[Block<'m>]) -> Vec<Vec<Block<'m>>> {
    let mut loops = graph::components(blocks, Block::successors);
    loops.retain(|component| graph::is_cycle(component, Block::successors));
    for inside in &mut loops {
        let entry = entries(inside).first().copied();
        let place = inside.iter().position(|block| Some(*block) == entry);
        inside.swap(0, place.unwrap_or(0));
    }
    loops
}

/// The blocks of a loop that others lead to. If there is only one, it comes before all the rest on every path.
pub fn entries<'m>(inside: &[Block<'m>]) -> Vec<Block<'m>> {
    let members: HashSet<_> = inside.iter().collect();
    let others =
        inside[0].terminator().function().blocks().into_iter().filter(|block| !members.contains(block));
    let reached: HashSet<_> = others.flat_map(Block::successors).collect();
    inside.iter().copied().filter(|block| reached.contains(block)).collect()
}

/// The innermost loop around each block that is in one. Each loop starts with a block that it is entered by.
pub fn innermost(function: Function<'_>) -> HashMap<Block<'_>, Rc<[Block<'_>]>> {
    let (blocks, mut sources) = (function.blocks(), HashMap::<_, Vec<_>>::new());
    for &block in &blocks {
        block.successors().into_iter().for_each(|next| sources.entry(next).or_default().push(block));
    }
    let (mut found, mut pending) = (HashMap::new(), vec![blocks]);
    while let Some(blocks) = pending.pop() {
        let components = graph::components(&blocks, Block::successors).into_iter();
        for mut inside in components.filter(|component| graph::is_cycle(component, Block::successors)) {
            let members = HashSet::<_>::from_iter(inside.iter().copied());
            let entry =
                inside.iter().position(|block| sources[block].iter().any(|own| !members.contains(own)));
            inside.swap(0, entry.unwrap_or(0));
            // Without its entry, what is left of a loop is the loops inside it.
            pending.push(inside[1..].to_vec());
            let inside = Rc::<[_]>::from(inside);
            found.extend(inside.iter().map(|block| (*block, inside.clone())));
        }
    }
    found
}
