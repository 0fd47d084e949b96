//! Columns of text.

use core::array::from_fn;

use warpsmith::device::prelude::*;

fn parse(text: &[u8]) -> Option<i64> {
    let (sign, digits) = match text {
        [b'-', rest @ ..] => (-1, rest),
        _ => (1, text),
    };
    if digits.is_empty() {
        return None;
    }
    let value = digits
        .iter()
        .try_fold(0, |value, byte| byte.is_ascii_digit().then(|| value * 10 + i64::from(byte - b'0')));
    Some(sign * value?)
}

/// The number in each field of up to 18 bytes, or `i64::MIN` if it holds none.
#[kernel(block = 256)]
pub fn parse_integers(text: &[u8], starts: &[u32], numbers: Each<i64>) {
    for (i, number) in numbers {
        *number = parse(&text[starts[i] as usize..starts[i + 1] as usize]).unwrap_or(i64::MIN);
    }
}

/// The Levenshtein distance from each word to a query of up to 31 bytes.
#[kernel(block = 128)]
pub fn edit_distance(text: &[u8], starts: &[u32], query: &[u8], distances: Each<u32>) {
    for (word, distance) in distances {
        let mut row: [u32; 32] = from_fn(|j| j as u32);
        for (i, &letter) in text[starts[word] as usize..starts[word + 1] as usize].iter().enumerate() {
            let mut diagonal = row[0];
            row[0] = i as u32 + 1;
            for (j, &wanted) in query.iter().enumerate() {
                let best = (diagonal + u32::from(letter != wanted)).min(row[j].min(row[j + 1]) + 1);
                diagonal = row[j + 1];
                row[j + 1] = best;
            }
        }
        *distance = row[query.len()];
    }
}
