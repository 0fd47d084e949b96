//! Each test runs every shader of its kernel, so one with warp operations runs with Metal's own and in rounds.

use std::fmt::Debug;

use bytemuck::Pod;
use warpsmith_image::shaders::{Feature, Shader};

use crate::kernels::conversions_of;
use crate::kernels::questions::{self, BLOCKS, THREADS, mix};
use crate::shader::{Arg, Compiled, Panic, buffer, shaders_of, value};

const ALL: u32 = BLOCKS * THREADS;

/// # Safety
///
/// The arguments fit the kernel, and their buffers are alive.
unsafe fn run(shader: &Compiled, blocks: u32, args: &[Arg]) {
    // SAFETY: passed on from the caller. Every kernel takes this block.
    assert_eq!(unsafe { shader.launch([blocks, 1, 1], [THREADS, 1, 1], args) }, Ok(None));
}

fn for_each_thread<T>(item: impl Fn(u32) -> T) -> Vec<T> {
    (0..ALL).map(item).collect()
}

/// Runs a kernel whose one argument is a buffer of `T`, and returns its shaders.
fn check<T: Pod + PartialEq + Debug>(name: &str, right: &[T]) -> Vec<Compiled> {
    let shaders = shaders_of(name);
    for shader in &shaders {
        let mut got = vec![T::zeroed(); right.len()];
        // SAFETY: the kernel takes such a buffer.
        unsafe { run(shader, BLOCKS, &[buffer(&mut got)]) };
        for (place, (got, right)) in got.iter().zip(right).enumerate() {
            assert_eq!(got, right, "at {place}, with {:?}", shader.shader.features);
        }
    }
    shaders
}

#[test]
fn integers_of_every_width() {
    check("integers", &for_each_thread(questions::integers));
}

#[test]
fn floats_are_rounded_correctly() {
    check("floats", &for_each_thread(questions::floats));
    check("conversions", &for_each_thread(conversions_of));
}

#[test]
fn accesses_of_every_width_and_indirect_arguments() {
    let weights: [u32; 32] = std::array::from_fn(|at| mix(at as u32));
    let (pair, quad) = (|i| u64::from(mix(i)) << 20, |i| u128::from(mix(i)).pow(4));
    for shader in shaders_of("widths") {
        let (mut bytes, mut halves) = (for_each_thread(|i| i as u8), for_each_thread(|_| 0u16));
        let (mut pairs, mut quads) = (for_each_thread(pair), for_each_thread(quad));
        let args =
            [value(weights), buffer(&mut bytes), buffer(&mut halves), buffer(&mut pairs), buffer(&mut quads)];
        // SAFETY: they are the kernel's arguments.
        unsafe { run(&shader, BLOCKS, &args) };
        assert_eq!(halves, for_each_thread(|i| i as u16 * [2, 3, 5, 7, 11, 13, 17][i as usize % 7]));
        assert_eq!(pairs, for_each_thread(|i| pair(i) + u64::from(weights[i as usize % 32])));
        assert_eq!(quads, for_each_thread(|i| quad(i).rotate_left(40)));
    }
}

#[test]
fn a_thread_knows_its_place_in_a_grid_that_runs_in_pieces() {
    let right = Vec::from_iter((0..20 * 6 * 4).map(|i| [i % 20, i / 20 % 6, i / 120 + 400]));
    for shader in shaders_of("places") {
        let mut got = vec![[0u32; 3]; right.len()];
        // SAFETY: the kernel takes such a buffer, and any block.
        assert_eq!(unsafe { shader.launch([5, 2, 2], [4, 3, 2], &[buffer(&mut got)]) }, Ok(None));
        assert_eq!(got, right);
    }
}

#[test]
fn barriers_order_shared_memory() {
    let sum = |block| (0..THREADS).map(|t| mix(block * THREADS + t) >> 8).sum::<u32>();
    let shaders = check("sums", &Vec::from_iter((0..BLOCKS).map(sum)));
    // Rounds would need shared memory of their own.
    assert!(shaders[0].has("threadgroup_barrier") && shaders[0].shader.shared_bytes == 0);
}

#[test]
fn warp_operations_agree_in_both_forms() {
    let settled =
        |own| std::iter::successors(Some(own), |own| Some(mix(*own))).find(|own| own % 5 == 0).unwrap();
    let right = for_each_thread(|i| {
        let first = i - i % 32;
        let votes = (0..32).map(|lane| u32::from(settled(first + lane) % 2 == 0) << lane).sum();
        let sum = (first..=i).map(settled).fold(0, u32::wrapping_add);
        [settled(i ^ 19), votes, sum, (settled(first + 7) as f32).to_bits()]
    });
    let forms = check("warps", &right)
        .into_iter()
        .map(|own| (own.shader.features.contains(Feature::Warps), own.has("simd_")));
    assert_eq!(Vec::from_iter(forms), [(true, true), (false, false)]);
}

#[test]
fn atomics_lose_no_update() {
    let fold = |first, combine: fn(u32, u32) -> u32| (0..ALL).map(mix).fold(first, combine);
    let numbers = for_each_thread(|i| mix(i) as i32);
    for shader in shaders_of("atomics") {
        let (mut words, mut signed) = ([0, !0, 0, !0, 0, 0, 0, 0, 0u32], [0i32; 2]);
        let (mut sum, mut swapped) = ([0f32], for_each_thread(|_| 0u32));
        let args = [buffer(&mut words), buffer(&mut signed), buffer(&mut sum), buffer(&mut swapped)];
        // SAFETY: they are the kernel's arguments.
        unsafe { run(&shader, BLOCKS, &args) };
        let [total, least, most] = [fold(0, u32::wrapping_add), fold(!0, u32::min), fold(0, u32::max)];
        assert_eq!(words[..8], [total, least, most, 0x0ff0_0ff0, 0x0ff0_0ff0, fold(0, |x, y| x ^ y), 1, 1]);
        assert_eq!(signed.each_ref().map(Some), [numbers.iter().min(), numbers.iter().max()]);
        assert_eq!(sum, [(0..ALL).sum::<u32>() as f32]);
        swapped.push(words[8]);
        swapped.sort();
        assert_eq!(swapped, Vec::from_iter(0..=ALL));
    }
}

#[test]
fn a_thread_can_wait_for_a_later_one() {
    let chain = std::iter::successors(Some(9), |own| Some(mix(*own))).take(65);
    for shader in shaders_of("turns") {
        let mut got = [9u32; 65];
        // SAFETY: the kernel takes such a buffer.
        unsafe { run(&shader, 1, &[buffer(&mut got)]) };
        assert!(got.into_iter().rev().eq(chain.clone()), "{got:?}");
        assert!(shader.shader.features.contains(Feature::Ordering));
    }
}

#[test]
fn a_panic_before_a_barrier_is_reported_and_the_block_goes_on() {
    let line =
        include_str!("kernels.rs").lines().position(|line| line.contains("input[i]")).unwrap() as u32 + 1;
    for shader in shaders_of("reverse") {
        let (mut input, mut got) = (for_each_thread(mix), for_each_thread(|_| 0u32));
        let args = [buffer(&mut input[..ALL as usize - 1]), buffer(&mut got)];
        // SAFETY: they are the kernel's arguments and its block.
        let panic =
            unsafe { shader.launch([BLOCKS, 1, 1], [THREADS, 1, 1], &args) }.unwrap().expect("it panics");
        assert!(panic.file.ends_with("kernels.rs"), "{panic:?}");
        let message = "index out of bounds: the len is 255 but the index is 255".into();
        assert_eq!(
            panic,
            Panic { file: panic.file.clone(), line, message, block: [3, 0, 0], thread: [63, 0, 0] }
        );
        // The last thread writes nothing, and the first of its block reads what the last never stored.
        for i in (0..ALL).filter(|i| ![ALL - THREADS, ALL - 1].contains(i)) {
            assert_eq!(got[i as usize], mix(i ^ 63), "at {i}");
        }
    }
}

#[test]
fn what_metal_leaves_undefined_is_noticed() {
    let sums = shaders_of("sums").remove(0);
    let text = str::from_utf8(&sums.shader.code).unwrap();
    let code = text.replacen("threadgroup_barrier", "if (at.index == 5) return; threadgroup_barrier", 1);
    let shader =
        Compiled::new(Shader { code: code.into_bytes().into(), ..sums.shader.clone() }, sums.signature);
    // SAFETY: the kernel takes such a buffer, and this block.
    let outcome = unsafe { shader.launch([1; 3], [THREADS, 1, 1], &[buffer(&mut [0u32])]) };
    assert_eq!(outcome, Err("a thread ends before a barrier".into()));
}
