//! Finds the loops of a function.

use std::collections::{HashMap, HashSet};

use crate::llvm::Block;

/// The outermost loops among `blocks`: the strongly connected components that hold a cycle, by Kosaraju's two passes.
/// Each starts with a block that it is entered by.
pub fn outermost<'m>(blocks: &[Block<'m>]) -> Vec<Vec<Block<'m>>> {
    let mut unvisited: HashSet<_> = blocks.iter().copied().collect();
    let mut predecessors: HashMap<Block, Vec<Block>> = HashMap::new();
    let (mut finished, mut stack) =
        (Vec::new(), Vec::from_iter(blocks.iter().rev().map(|&block| (block, false))));
    while let Some((block, is_done)) = stack.pop() {
        if is_done {
            finished.push(block);
        } else if unvisited.remove(&block) {
            stack.push((block, true));
            for next in block.successors() {
                predecessors.entry(next).or_default().push(block);
                stack.push((next, false));
            }
        }
    }

    let (mut components, mut unplaced) = (Vec::new(), HashSet::<_>::from_iter(blocks.iter().copied()));
    for root in finished.into_iter().rev() {
        let (mut component, mut stack) = (Vec::new(), vec![root]);
        while let Some(block) = stack.pop() {
            if unplaced.remove(&block) {
                component.push(block);
                stack.extend(predecessors.get(&block).into_iter().flatten());
            }
        }
        if component.len() > 1 || component.len() == 1 && root.successors().contains(&root) {
            let entry = entries(&component).first().copied();
            let place = component.iter().position(|block| Some(*block) == entry);
            component.swap(0, place.unwrap_or(0));
            components.push(component);
        }
    }
    components
}

/// The blocks of a loop that others lead to. If there is only one, it comes before all the rest on every path.
pub fn entries<'m>(inside: &[Block<'m>]) -> Vec<Block<'m>> {
    let members: HashSet<_> = inside.iter().collect();
    let others =
        inside[0].terminator().function().blocks().into_iter().filter(|block| !members.contains(block));
    let reached: HashSet<_> = others.flat_map(Block::successors).collect();
    inside.iter().copied().filter(|block| reached.contains(block)).collect()
}

/// The innermost loop among `blocks` that holds `member`.
pub fn innermost<'m>(blocks: &[Block<'m>], member: Block<'m>) -> Option<Vec<Block<'m>>> {
    let found = outermost(blocks).into_iter().find(|component| component.contains(&member))?;
    // Without its entry, what is left of a loop is the loops inside it.
    innermost(&found[1..], member).or(Some(found))
}
