//! Random inputs, and checks of outputs.

use std::fmt::Debug;

pub use fastrand::Rng;
use rayon::prelude::*;

use crate::Result;

/// `len` values from `draw`, the same for equal seeds.
pub fn random<T: Copy + Default + Send>(
    len: usize,
    seed: u64,
    draw: impl Fn(&mut Rng) -> T + Sync,
) -> Vec<T> {
    let mut values = vec![T::default(); len];
    values.par_chunks_mut(1 << 16).enumerate().for_each(|(index, chunk)| {
        let mut random = Rng::with_seed(seed << 32 | index as u64).fork();
        chunk.fill_with(|| draw(&mut random));
    });
    values
}

/// From -1 to 1.
pub fn floats(len: usize, seed: u64) -> Vec<f32> {
    random(len, seed, |random| random.f32() * 2.0 - 1.0)
}

pub fn words(len: usize, seed: u64) -> Vec<u32> {
    random(len, seed, |random| random.u32(..))
}

/// Fails unless `is_right` holds for every element of `got`, with its index.
pub fn check<T: Copy + Debug + Sync>(
    name: &str,
    got: &[T],
    is_right: impl Fn(usize, T) -> bool + Sync,
) -> Result {
    match (0..got.len()).into_par_iter().find_first(|&index| !is_right(index, got[index])) {
        None => Ok(()),
        Some(index) => Err(format!("{name}: element {index} is wrong: {:?}", got[index]).into()),
    }
}
