use core::marker::PhantomData;
use core::num::{NonZeroU32, Wrapping};

use warpsmith::device::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Parameter)]
pub enum Rounding {
    Down,
    Nearest,
    Up,
}

/// It is not `Copy`, and its values have gaps and a sign.
#[derive(Parameter)]
#[repr(i64)]
pub enum Code {
    Low = i64::MIN,
    Minus = -1,
    High = 1 << 40,
}

#[derive(Parameter)]
pub enum Only {
    One,
}

#[kernel]
pub fn choices(flag: bool, rounding: Rounding, _only: Only, code: Code, out: Global<i64>) {
    [i64::from(flag), rounding as i64, code as i64].into_iter().enumerate().for_each(|(i, x)| out.set(i, x));
}

#[kernel]
pub fn add_bias(x: &[u32], bias: Option<&[u32]>, y: Each<u32>) {
    for (i, y) in y {
        *y = x[i] + bias.map_or(1000, |bias| bias[i]);
    }
}

/// Writes to each view that is there, and notes the lengths. A view that is left out counts as 99.
#[kernel]
pub fn optional_outputs(
    global: Option<Global<u32>>,
    each: Option<Each<u32>>,
    vectors: Option<EachVector<u32, 4>>,
    image: Option<Each2d<u32>>,
    grid: Option<Each3d<u32>>,
    lengths: Global<[usize; 5]>,
) {
    if global_idx().x == 0 {
        let all = [
            global.map(View::len),
            each.as_ref().map(Each::len),
            vectors.as_ref().map(EachVector::len),
            image.as_ref().map(Each2d::len),
            grid.as_ref().map(Each3d::len),
        ];
        lengths.set(0, all.map(|len| len.unwrap_or(99)));
        global.filter(|view| !view.is_empty()).into_iter().for_each(|view| view.set(0, 1));
    }
    each.into_iter().flatten().for_each(|(_, x)| *x += 2);
    vectors.into_iter().flatten().for_each(|x| x.set(x.get().map(|x| x + 3)));
    image.into_iter().flatten().for_each(|(_, x)| *x += 4);
    grid.into_iter().flatten().for_each(|(_, x)| *x += 5);
}

pub type Input<'a> = &'a [u32];
pub type Perhaps<'a> = Option<Input<'a>>;
pub type Field<'a, T> = Global<'a, T>;
pub type Tile<'a> = Shared<'a, u32, 4>;
pub type Flag = bool;

#[kernel(block = 4)]
pub fn aliases(x: Input, more: Perhaps, other: Option<Input>, doubles: Flag, tile: Tile, out: Field<u32>) {
    let t = thread_idx().x;
    tile.set(t, x[t] + more.map_or(0, |more| more[t]) + other.map_or(0, |other| other[t]));
    sync_block();
    out.set(t, tile.get(3 - t) << u32::from(doubles));
}

/// These look like other forms, but are `Pod`.
#[kernel]
pub fn plain_look_alikes(count: Option<NonZeroU32>, step: Wrapping<u32>, out: Global<u32>) {
    out.set(0, count.map_or(0, NonZeroU32::get) + step.0);
}

#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
pub struct Complex<T> {
    pub re: T,
    pub im: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
pub struct Row<T, Unit, const N: usize> {
    pub values: [T; N],
    pub sum: T,
    pub unit: PhantomData<Unit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[pod(for (K, V) in [(u32, f32), (u64, Complex<f32>)])]
#[repr(C)]
pub struct Entry<K, V> {
    pub key: K,
    pub value: V,
}

#[kernel(for T in [f32, f64])]
pub fn rotate<T: Float>(by: Complex<T>, values: Field<Complex<T>>) {
    let (i, Complex { re, im }) = (global_idx().x, by);
    if i < values.len() {
        let old = values.get(i);
        values.set(i, Complex { re: old.re * re - old.im * im, im: old.re * im + old.im * re });
    }
}

#[kernel]
pub fn tabulate(row: Row<f32, bool, 2>, out: Each<Entry<u32, f32>>) {
    out.for_each(|(i, out)| *out = Entry { key: i as u32, value: row.values[i] / row.sum });
}

#[kernel(for (A, B) in [(2, 3), (4, 1)], for T in [u8, bool])]
pub fn pairs<T: Into<usize> + 'static, const B: usize, const A: usize>(last: T, out: Global<usize>) {
    out.set(0, A * 100 + B * 10 + last.into());
}

/// Each thread sums its nine neighbours in a tile with a border, which holds the numbers from 0 on.
#[kernel(block = [N, N], for N in [2, 4])]
pub fn halo<const N: usize>(
    first: Shared<u8, 1>,
    tile: Shared<u32, { (N + 2) * (N + 2) }>,
    out: Each2d<u32>,
) {
    let thread = thread_idx().y * N + thread_idx().x;
    (thread..tile.len()).step_by(N * N).for_each(|i| tile.set(i, i as u32));
    if thread == 0 {
        first.set(0, 200);
    }
    sync_block();
    let tile = tile.matrix(N + 2, N + 2);
    for ([x, y], out) in out {
        *out = (0..9).map(|i| tile.get(y + i / 3, x + i % 3)).sum::<u32>() + u32::from(first.get(0));
    }
}

#[kernel]
pub fn number_3d(grid: Each3d<[u32; 2]>) {
    let size = (grid.width() * 10_000 + grid.height() * 100 + grid.depth()) as u32;
    for ([x, y, z], cell) in grid {
        *cell = [cell[0] + (x * 10_000 + y * 100 + z) as u32 + 1, size];
    }
}

#[kernel]
pub fn zip_3d(a: Each3d<u32>, b: Each3d<u32>, x: &[u32]) {
    let all = a.zip(b).zip(x);
    let len = all.len() as u32;
    for (((_, a), (_, b)), x) in all {
        (*a, *b) = (*b + x, len);
    }
}
