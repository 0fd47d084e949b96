//! Damages real inputs in ways that keep most of their structure.

use std::ops::Range;

use fastrand::Rng;

const NUMBERS: [u128; 9] = [0, 1, 3, 65_535, 1 << 31, 1 << 32, 1 << 63, u64::MAX as u128, i128::MAX as u128];

/// One of `seeds`, after a few changes.
pub fn mutate(seeds: &[Vec<u8>], random: &mut Rng) -> Vec<u8> {
    let mut input = seeds[random.usize(..seeds.len())].clone();
    for _ in 0..random.usize(1..=4) {
        change(&mut input, random);
    }
    input
}

pub fn change(input: &mut Vec<u8>, random: &mut Rng) {
    let is_part: fn(u8) -> bool = match random.u8(..4) {
        0 => |byte| byte.is_ascii_digit(),
        1 => |byte| byte.is_ascii_alphanumeric() || byte == b'_',
        2 => |byte| byte.is_ascii_punctuation(),
        _ => |byte| byte != b'\n',
    };
    let (part, other) = (run(input, is_part, random), run(input, is_part, random));
    let number = NUMBERS[random.usize(..NUMBERS.len())];
    let (range, new) = match random.u8(..12) {
        0 => (part.start..input.len(), Vec::new()),
        1 => (part, Vec::new()),
        2 => (part.clone(), input[part.start..input.len().min(part.end + 1)].repeat(random.usize(2..20))),
        3 => (part, random.char(..).to_string().into()),
        4 | 5 => (part, number.to_string().into()),
        // A field of a binary format.
        6 | 7 => {
            let width = 1 << random.u8(..4);
            let start = random.usize(..=input.len()) / width * width;
            let value = if random.bool() { number } else { random.u128(..=input.len() as u128) };
            (start..input.len().min(start + width), value.to_le_bytes()[..width].into())
        }
        // This is what makes one type refer to another, or to itself.
        _ => (part, input[other].into()),
    };
    input.splice(range, new);
}

/// A longest range of bytes of one kind. It is empty if there is none after a random place.
fn run(input: &[u8], is_part: fn(u8) -> bool, random: &mut Rng) -> Range<usize> {
    let from = random.usize(..=input.len());
    let Some(at) = (from..input.len()).find(|&at| is_part(input[at])) else { return from..from };
    let start = (0..at).rfind(|&at| !is_part(input[at])).map_or(0, |before| before + 1);
    start..(at..input.len()).find(|&at| !is_part(input[at])).unwrap_or(input.len())
}
