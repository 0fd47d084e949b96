//! Graphs, meshes and spatial queries.

use core::ops::Sub;

use warpsmith::device::prelude::*;

/// One round of Jones and Plassmann's colouring. Colours are below 32, and a vertex without one has -1.
#[kernel(block = 256)]
pub fn colour_vertices(
    starts: &[u32],
    targets: &[u32],
    priorities: &[u32],
    colours: &[i32],
    next: Each<i32>,
) {
    let choose = |vertex: usize| {
        let mut used = 0u32;
        for edge in starts[vertex]..starts[vertex + 1] {
            let other = targets[edge as usize] as usize;
            if colours[other] >= 0 {
                used |= 1 << colours[other];
            } else if priorities[other] > priorities[vertex] {
                return None;
            }
        }
        Some(used.trailing_ones() as i32)
    };
    for ((vertex, next), &colour) in next.zip(colours) {
        *next = if colour >= 0 { colour } else { choose(vertex).unwrap_or(-1) };
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Vec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

impl Sub for Vec3 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl Vec3 {
    fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    fn length_squared(self) -> f32 {
        self.x * self.x + self.y * self.y + self.z * self.z
    }
}

/// Adds each triangle's normal, weighted by its area, to the normals of its corners.
#[kernel(block = 256, fma)]
pub fn vertex_normals(positions: &[Vec3], faces: &[[u32; 3]], normals: Global<f32>) {
    let Some(face) = faces.get(global_idx().x) else { return };
    let [a, b, c] = face.map(|corner| positions[corner as usize]);
    let normal = (b - a).cross(c - a);
    for &corner in face {
        let at = 3 * corner as usize;
        normals.atomic_add(at, normal.x);
        normals.atomic_add(at + 1, normal.y);
        normals.atomic_add(at + 2, normal.z);
    }
}

#[derive(Clone, Copy, Default, Pod)]
#[repr(C)]
pub struct Vertex {
    pub position: [f32; 3],
    pub joints: [u8; 4],
    pub weights: [f32; 4],
}

/// Moves each vertex by a weighted blend of up to four bones, which are matrices of 3 by 4.
#[kernel(block = 256, fma)]
pub fn skin_vertices(vertices: &[Vertex], bones: &[[[f32; 4]; 3]], skinned: Each<[f32; 3]>) {
    for ((_, skinned), vertex) in skinned.zip(vertices) {
        let [x, y, z] = vertex.position;
        let mut blend = [0.0; 3];
        for (&joint, &weight) in vertex.joints.iter().zip(&vertex.weights) {
            if weight == 0.0 {
                continue;
            }
            for (sum, row) in blend.iter_mut().zip(&bones[usize::from(joint)]) {
                *sum += weight * (row[0] * x + row[1] * y + row[2] * z + row[3]);
            }
        }
        *skinned = blend;
    }
}

/// Whether each point lies in its candidate polygon, by the even-odd rule. A ring ends with its first corner.
#[kernel(block = 256)]
pub fn point_in_polygon(
    points: &[[f32; 2]],
    candidates: &[u32],
    starts: &[u32],
    corners: &[[f32; 2]],
    inside: Each<u8>,
) {
    for (i, inside) in inside {
        let ([x, y], polygon) = (points[i], candidates[i] as usize);
        let ring = &corners[starts[polygon] as usize..starts[polygon + 1] as usize];
        let crossings = ring
            .windows(2)
            .filter(|edge| {
                let ([ax, ay], [bx, by]) = (edge[0], edge[1]);
                (ay > y) != (by > y) && x < (bx - ax) * (y - ay) / (by - ay) + ax
            })
            .count();
        *inside = (crossings % 2) as u8;
    }
}

/// The distances from each query to its 8 nearest points, in rising order.
#[kernel(block = 128, fma)]
pub fn nearest_distances(queries: &[Vec3], points: &[Vec3], distances: Global<f32>, tile: Shared<Vec3, 128>) {
    const K: usize = 8;
    let (i, t) = (global_idx().x, thread_idx().x);
    let query = queries[i.min(queries.len() - 1)];
    let mut best = [f32::INFINITY; K];
    for chunk in points.chunks(128) {
        if let Some(&point) = chunk.get(t) {
            tile.set(t, point);
        }
        sync_block();
        for j in 0..chunk.len() {
            let square = (tile.get(j) - query).length_squared();
            if square < best[K - 1] {
                best[K - 1] = square;
                for k in (1..K).rev() {
                    if best[k] < best[k - 1] {
                        best.swap(k, k - 1);
                    }
                }
            }
        }
        sync_block();
    }
    if i < queries.len() {
        for (k, square) in best.iter().enumerate() {
            distances.set(i * K + k, square.sqrt());
        }
    }
}

#[derive(Clone, Copy, Default, Pod)]
#[repr(C)]
pub struct Bounds {
    pub low: [f32; 3],
    pub high: [f32; 3],
}

impl Bounds {
    fn overlaps(&self, other: &Self) -> bool {
        (0..3).all(|axis| self.low[axis] <= other.high[axis] && other.low[axis] <= self.high[axis])
    }
}

/// A node of a bounding volume hierarchy. A leaf's children are negative.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Node {
    pub bounds: Bounds,
    pub left: i32,
    pub right: i32,
}

/// How many leaves of a bounding volume hierarchy each box overlaps.
#[kernel(block = 128)]
pub fn hierarchy_overlaps(nodes: &[Node], boxes: &[Bounds], counts: Each<u32>) {
    for ((_, count), query) in counts.zip(boxes) {
        let mut stack = [0i32; 32];
        let (mut depth, mut found) = (1, 0);
        while depth > 0 {
            depth -= 1;
            let node = &nodes[stack[depth] as usize];
            if !node.bounds.overlaps(query) {
                continue;
            }
            if node.left < 0 {
                found += 1;
            } else {
                stack[depth] = node.right;
                stack[depth + 1] = node.left;
                depth += 2;
            }
        }
        *count = found;
    }
}
