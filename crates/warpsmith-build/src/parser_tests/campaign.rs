//! Hands one parser to libFuzzer, which `cargo xtask fuzz` links in and instruments the code for.
#![cfg_attr(
    not(fuzzing),
    expect(dead_code, reason = "only libFuzzer is missing from an ordinary test build")
)]

use std::ffi::{CString, c_char, c_int, c_uint};
use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

#[cfg(fuzzing)]
use libfuzzer_sys as _;

use super::meter::Cost;
use super::mutation;
use super::parsers::{self, PARSERS, Parser};
use crate::cargo;

type Callback = unsafe extern "C" fn(*const u8, usize) -> c_int;

unsafe extern "C" {
    fn LLVMFuzzerRunDriver(count: *mut c_int, arguments: *mut *mut *const c_char, run: Callback) -> c_int;
    fn LLVMFuzzerMutate(start: *mut u8, len: usize, capacity: usize) -> usize;
}

static CHOSEN: OnceLock<&Parser> = OnceLock::new();

/// Leaves each parser's seeds in a folder of its name below `FUZZ_CORPUS`.
#[cfg_attr(fuzzing, test)]
fn write_seeds() {
    for parser in PARSERS {
        let folder = PathBuf::from(cargo::unwatched_env("FUZZ_CORPUS").unwrap()).join(parser.name);
        fs::create_dir_all(&folder).unwrap();
        for (index, seed) in parser.seeds().iter().enumerate() {
            fs::write(folder.join(format!("seed-{index}")), seed).unwrap();
        }
    }
}

/// `FUZZ_ARGUMENTS` has the parser's name and then libFuzzer's arguments, one a line.
#[cfg_attr(fuzzing, test)]
fn fuzz() {
    let text = cargo::unwatched_env("FUZZ_ARGUMENTS").unwrap().into_string().unwrap();
    CHOSEN.get_or_init(|| parsers::named(text.lines().next().unwrap()));
    let words = Vec::from_iter(text.lines().map(|word| CString::new(word).unwrap()));
    let mut pointers = Vec::from_iter(words.iter().map(|word| word.as_ptr()).chain([std::ptr::null()]));
    // SAFETY: those are arguments as `main` gets them, and they outlive the call.
    let status = unsafe { LLVMFuzzerRunDriver(&mut (words.len() as c_int), &mut pointers.as_mut_ptr(), run) };
    assert_eq!(status, 0);
}

/// A panic cannot leave this function, so it aborts, and libFuzzer saves the input.
unsafe extern "C" fn run(start: *const u8, len: usize) -> c_int {
    // SAFETY: libFuzzer passes a whole allocation.
    let (input, parser) = (unsafe { std::slice::from_raw_parts(start, len) }, CHOSEN.get().unwrap());
    Cost::of(parser.run, input).assert_modest(len, parser.name);
    0
}

/// Half of the changes are libFuzzer's own, and half swap whole words, numbers and lines.
#[cfg_attr(fuzzing, unsafe(export_name = "LLVMFuzzerCustomMutator"))]
unsafe extern "C" fn mutate(start: *mut u8, len: usize, capacity: usize, seed: c_uint) -> usize {
    let mut random = fastrand::Rng::with_seed(seed.into());
    // SAFETY: libFuzzer passes room for `capacity` bytes, of which `len` are the input.
    unsafe {
        if random.bool() {
            return LLVMFuzzerMutate(start, len, capacity);
        }
        let mut input = std::slice::from_raw_parts(start, len).to_vec();
        mutation::change(&mut input, &mut random);
        input.resize(input.len().clamp(1, capacity), 0);
        start.copy_from_nonoverlapping(input.as_ptr(), input.len());
        input.len()
    }
}
