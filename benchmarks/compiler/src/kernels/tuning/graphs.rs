//! Graphs whose edges are stored vertex by vertex.

use core::cmp::Ordering::{Equal, Greater, Less};

use warpsmith::device::prelude::*;

/// For each vertex, the neighbours that it has in common with each of its neighbours. The lists are sorted.
#[kernel(block = 128)]
pub fn count_triangles(starts: &[u32], targets: &[u32], counts: Each<u32>) {
    let neighbours = |vertex: usize| &targets[starts[vertex] as usize..starts[vertex + 1] as usize];
    for (vertex, count) in counts {
        let (own, mut found) = (neighbours(vertex), 0);
        for &other in own {
            let (theirs, mut i, mut j) = (neighbours(other as usize), 0, 0);
            while i < own.len() && j < theirs.len() {
                match own[i].cmp(&theirs[j]) {
                    Less => i += 1,
                    Greater => j += 1,
                    Equal => (found, i, j) = (found + 1, i + 1, j + 1),
                }
            }
        }
        *count = found;
    }
}

/// One bottom-up step of a breadth-first search. A vertex that has not been reached has a negative level.
#[kernel(block = 256)]
pub fn breadth_first(starts: &[u32], targets: &[u32], levels: &[i32], level: i32, next: Each<i32>) {
    for (vertex, next) in next {
        let is_reached = levels[vertex] < 0
            && targets[starts[vertex] as usize..starts[vertex + 1] as usize]
                .iter()
                .any(|&other| levels[other as usize] == level);
        *next = if is_reached { level + 1 } else { levels[vertex] };
    }
}
