//! Paths through graphs.

use warpsmith::device::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Edge {
    from: u32,
    to: u32,
    length: u32,
}

/// One round of Bellman and Ford's shortest paths. A vertex that has not been reached is `u32::MAX` away.
#[kernel(block = 256)]
pub fn relax_edges(edges: &[Edge], distances: &[u32], next: Global<u32>) {
    let Some(edge) = edges.get(global_idx().x) else { return };
    let through = distances[edge.from as usize].saturating_add(edge.length);
    if through < distances[edge.to as usize] {
        next.atomic(edge.to as usize).fetch_min(through, Ordering::Relaxed);
    }
}

/// Where a random walk from each vertex ends. It stops early at a vertex with no edges.
#[kernel(block = 256)]
pub fn random_walks(starts: &[u32], targets: &[u32], steps: u32, ends: Each<u32>) {
    for (mut vertex, end) in ends {
        let mut random = (vertex as u32).wrapping_mul(0x9e37_79b9) | 1;
        for _ in 0..steps {
            let choices = &targets[starts[vertex] as usize..starts[vertex + 1] as usize];
            if choices.is_empty() {
                break;
            }
            random ^= random << 13;
            random ^= random >> 17;
            random ^= random << 5;
            vertex = choices[random as usize % choices.len()] as usize;
        }
        *end = vertex as u32;
    }
}
