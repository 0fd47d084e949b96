//! Finds the loops of a function.

use std::collections::{HashMap, HashSet};

use crate::llvm::Block;

/// The outermost loops among `blocks`: the strongly connected components that hold a cycle, by Kosaraju's two passes.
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
            components.push(component);
        }
    }
    components
}

/// The innermost loop among `blocks` that holds `member`. Its first block is the one that it is entered by.
pub fn innermost<'m>(blocks: &[Block<'m>], member: Block<'m>) -> Option<Vec<Block<'m>>> {
    let found = outermost(blocks).into_iter().find(|component| component.contains(&member))?;
    // Without its entry, what is left of a loop is the loops inside it.
    innermost(&found[1..], member).or(Some(found))
}
