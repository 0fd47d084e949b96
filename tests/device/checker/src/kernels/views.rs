use warpsmith::device::Writable;
use warpsmith::device::prelude::*;

/// Each inner point gets its six neighbours, with a weight for each.
#[kernel]
pub fn stencil(nx: usize, ny: usize, nz: usize, u: &[u32], out: Global<u32>) {
    let (Dim3 { x, y, z }, u, out) = (global_idx(), u.volume(nz, ny, nx), out.volume(nz, ny, nx));
    if x >= 1 && y >= 1 && z >= 1 && x + 1 < nx && y + 1 < ny && z + 1 < nz {
        let near = u.tile([z - 1, y - 1, x - 1], [3, 3, 3]);
        let before = near.get(1, 1, 0) + 2 * near.get(1, 0, 1) + 3 * near.get(0, 1, 1);
        out.set(z, y, x, before + 4 * u.get(z, y, x + 1) + 5 * u.get(z, y + 1, x) + 6 * u.get(z + 1, y, x));
    }
}

/// Each thread sums a pillar of a volume with gaps, and adds that to every other element of `out`.
#[kernel]
pub fn pillars(nx: usize, ny: usize, nz: usize, row: usize, layer: usize, u: &[u32], out: Global<u32>) {
    let (Dim3 { x, y, .. }, u) = (global_idx(), u.strided_volume([nz, ny, nx], [layer, row]));
    if x < nx && y < ny {
        let pillar = u.pillar(y, x);
        let sum: u32 = (0..pillar.len()).map(|z| pillar.get(z)).sum();
        out.strided_matrix(ny, 2 * nx, 2 * nx + 1).update(y, 2 * x, |old| old + sum);
    }
}

#[kernel]
pub fn gather(start: usize, len: usize, stride: usize, u: &[u32], out: Global<u32>) {
    let (i, u) = (global_idx().x, u.strided(start, len, stride));
    if i < len {
        out.set(i, u.get(i));
    }
}

/// Reverses the axes of a volume of 2 by 3 by 4 on its way through a `SharedSlice`, and then uses the other shapes.
#[kernel(block = [4, 3, 2])]
pub fn through_shared(u: &[u32], out: Global<u32>, own: Shared<u32, 6>, memory: SharedSlice<u32>) {
    let (Dim3 { x, y, z }, t) = (thread_idx(), thread_idx().x + 4 * thread_idx().y + 12 * thread_idx().z);
    let tile = memory.volume(5, 4, 3).tile([1, 1, 1], [4, 3, 2]);
    tile.set(x, y, z, u.volume(2, 3, 4).get(z, y, x));
    if t < own.len() {
        own.set(t, 0);
    }
    sync_block();
    tile.update(t / 6, t / 2 % 3, t % 2, |value| value + 100);
    out.set(t, tile.layer(t / 6).column(t % 2).get(t / 2 % 3));
    own.matrix(3, 2).column(1).atomic_add(y, 1);
    sync_block();
    if t == 0 {
        own.update(0, |zero| zero + 7);
        own.strided(2, 2, 2).update(1, |zero| zero + 9);
        (0..6).for_each(|i| out.set(24 + i, own.get(i)));
        let (layer, empty) = (tile.layer(0), tile.tile([4, 0, 0], [0, 3, 2]));
        let lens = [tile.len(), layer.len(), layer.column(0).len(), empty.len(), empty.is_empty().into()];
        (0..5).for_each(|i| out.set(30 + i, lens[i] as u32));
    }
}

static ELSEWHERE: u32 = 1;

/// Makes one view of `u`, or one access, from the numbers `a` to `e`. It leaves a length or an element in `out`.
#[kernel]
pub fn try_view(which: u32, [a, b, c, d, e]: [usize; 5], u: &[u32], out: Global<usize>) {
    let result = match which {
        0 => u.volume(a, b, c).len(),
        1 => u.strided(a, b, c).len(),
        2 => u.strided_matrix(a, b, c).len(),
        3 => u.strided_volume([a, b, c], [d, e]).len(),
        4 => u.volume(2, 3, 4).get(a, b, c) as usize,
        5 => u.volume(2, 3, 4).tile([a, b, c], [d, e, 2]).len(),
        6 => u.volume(2, 3, 4).pillar(a, b).get(c) as usize,
        7 => u.matrix(6, 4).column(a).get(b) as usize,
        8 => u[a..b].cast::<u64>().len(),
        9 => u.cast::<[u32; 3]>().field(|triple| &triple[a]).get(b) as usize,
        _ => u.field(|_| &ELSEWHERE).len(),
    };
    out.set(0, result);
}

/// Its size is no multiple of that of `position`, and its fields have every width.
#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
pub struct Cell {
    pub total: u64,
    pub position: [f32; 3],
    pub most: i16,
    pub seen: u8,
    pub owner: u8,
    pub weight: f64,
}

/// All threads change the fields of three cells at once. One of them also writes a field plainly, again and again.
fn deposit_in<S: Writable>(cells: warpsmith::device::View<Cell, S>, i: usize) {
    let cell = i % 3;
    cells.field(|cell| &cell.total).atomic_add(cell, 1 << 31);
    cells.field(|cell| &cell.position[i % 2]).atomic_add(cell, 0.5);
    cells.field(|cell| &cell.most).atomic(cell).fetch_max(i as i16 - 200, Ordering::Relaxed);
    cells.field(|cell| &cell.seen).atomic(cell).fetch_or(1 << (i % 7), Ordering::Relaxed);
    cells.field(|cell| &cell.weight).atomic_add(cell, 0.25);
    if i < 3 {
        (0..50).for_each(|_| cells.field(|cell| &cell.owner).update(i, |owner| owner + 1));
    }
}

/// The first three cells get the work of all threads, and the others that of block 0 in shared memory.
#[kernel(block = 126)]
pub fn deposit(cells: Global<Cell>, own: Shared<Cell, 3>) {
    let t = thread_idx().x;
    if t < 3 {
        own.set(t, Cell { total: 0, position: [0.0; 3], most: -999, seen: 0, owner: 0, weight: 0.0 });
    }
    sync_block();
    deposit_in(cells, global_idx().x);
    deposit_in(*own, t);
    sync_block();
    if global_idx().x < 3 {
        cells.set(3 + t, own.get(t));
        let position = own.field(|cell| &cell.position).get(t);
        cells.field(|cell| &cell.position).set(3 + t, [position[0], position[1], 9.0]);
    }
}

/// Each thread writes its own bytes of wide elements, and reads and counts in bytes as wide elements.
#[kernel(block = 64)]
pub fn recast(input: &[u8], words: Global<u64>, bytes: Global<u8>, memory: SharedSlice<u8>) {
    let (t, i) = (thread_idx().x, global_idx().x);
    let (keys, values) = (memory.part(0, 128).cast::<u16>(), memory.part(128, 256).cast::<u32>());
    keys.set(t, input.cast::<u16>()[i]);
    values.cast::<[u8; 4]>().set(t, [input[2 * i], 0, 0, 1]);
    sync_block();
    let [low, high] = keys.cast::<[u8; 2]>().get(63 - t);
    words.part(1, words.len() - 1).cast::<[u8; 3]>().set(i, [high, low, memory.get(128 + 4 * t)]);
    words.cast::<u16>().atomic_add(t % 4, 3);
    bytes.cast::<u64>().atomic_add(0, values.get(63 - t).into());
    bytes.part(8, bytes.len() - 8).cast::<u32>().update(i, |word| word + i as u32);
}

/// Writes the half of each element that `half` picks, and reads the half that `read` picks, if any.
#[kernel]
pub fn halves(half: usize, read: usize, words: Global<u64>, out: Global<u32>) {
    let (i, words) = (global_idx().x, words.cast::<u32>());
    words.set(2 * i + half, 7);
    if read < 2 {
        out.set(i, words.get(2 * i + read));
    }
}

/// A flag of four bytes in a buffer of bytes publishes `data` through fences, and its reader then resets it plainly.
#[kernel(block = 1)]
pub fn wide_flag(data: Global<u32>, bytes: Global<u8>) {
    let flags = bytes.cast::<u32>();
    if block_idx().x == 0 {
        bytes.atomic(5).store(1, Ordering::Relaxed);
        data.set(0, 5);
        fence(Ordering::Release, Scope::Device);
        flags.atomic(0).store(1, Ordering::Relaxed);
    } else {
        while flags.atomic(0).load(Ordering::Relaxed) == 0 {}
        fence(Ordering::Acquire, Scope::Device);
        flags.set(0, data.get(0));
        flags.atomic_add(1, 1);
    }
}
