//! Questions that a warp answers together. Bit `n` of a mask stands for lane `n`.

use super::word_of;
use crate::{Pod, backend};

/// The mask of the lanes whose `predicate` is true. Every running lane of the warp must take part.
#[inline(always)]
#[track_caller]
#[must_use]
pub fn warp_ballot(predicate: bool) -> u64 {
    backend::ballot(predicate)
}

/// Whether `predicate` is true in any lane. Every running lane of the warp must take part.
#[inline(always)]
#[track_caller]
#[must_use]
pub fn warp_any(predicate: bool) -> bool {
    warp_ballot(predicate) != 0
}

/// Whether `predicate` is true in every running lane. All of them must take part.
#[inline(always)]
#[track_caller]
#[must_use]
pub fn warp_all(predicate: bool) -> bool {
    warp_ballot(!predicate) == 0
}

/// The mask of the lanes whose `value` has the same bits as this one's. Every running lane must take part.
#[inline(always)]
#[track_caller]
#[must_use]
pub fn warp_match<T: Pod>(value: T) -> u64 {
    let (mut mask, mut index) = (backend::match_word(word_of(&value, 0)), 1);
    while index * 4 < size_of::<T>() {
        mask &= backend::match_word(word_of(&value, index));
        index += 1;
    }
    mask
}
