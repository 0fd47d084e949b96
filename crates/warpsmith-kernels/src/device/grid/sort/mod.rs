//! A radix sort that moves each item once for each byte of its key: "Onesweep", after Adinets and Merrill.
//!
//! A first launch counts the digits of all places, and the host has those counts turned into the index at which each
//! digit starts. Then there is a pass for each place, from the least.

mod count;
mod tile;

pub use count::{count_bytes, count_tile_len};
pub use tile::{MOST_ITEMS, Ordered, Tile, tile_bytes};
use warpsmith::device::prelude::*;

use super::super::key::{Bits, Key};
use super::super::tiles::fitting;
use super::portable::{is_cuda, scaled};
use super::{Algorithm, Grid};

/// Where a launch stands in a sort.
#[derive(Clone, Copy, Debug, Default, Pod)]
#[repr(C)]
pub struct Pass {
    /// Which byte of a key is its digit, from the least. It equals `places` in the launch that counts.
    pub place: u32,
    /// The bytes of a key.
    pub places: u32,
    /// The index at which the launch's portion of the input starts. A portion has whole tiles, and fewer than 2³⁰ items.
    pub start: usize,
    /// Where in the scratch memory the row of 256 is that says where the portion's items of each digit start. The launch
    /// writes the row of the next portion, which is `places` rows further.
    pub row: usize,
}

/// The items of each thread in a pass that moves nothing else.
#[inline(always)]
pub const fn items_of<T>(is_cuda: bool) -> usize {
    // More of the small ones would not fit in the registers, where they are unpacked.
    scaled(const { if size_of::<T>() < 4 { 24 } else { fitting::<T>(128, MOST_ITEMS) } }, is_cuda)
}

impl Grid<'_> {
    /// Does one step of sorting by `key`, from the least. Items with equal keys keep their order.
    ///
    /// [`launch::sort_by_key`](crate::launch::sort_by_key) launches the kernel once for each byte of a key and once more,
    /// and chooses `from` and `to` each time. `key` must give the same result whenever it gets the same item.
    #[inline(always)]
    #[track_caller]
    pub fn sort_by_key<T: Pod, K: Key>(mut self, from: &[T], to: Global<T>, key: impl Fn(T) -> K) {
        self.check(Algorithm::Sort, from, self.shared.len());
        let (pass, bits) = (self.plan.pass, |item| key(item).encoded());
        assert!(
            pass.places as usize == size_of::<K>(),
            "the grid was prepared for keys of another size. Give `launch::sort_by_key` the size of this kernel's key"
        );
        if pass.place == pass.places {
            return self.count_digits(from, bits);
        }
        let (items, digit) = (items_of::<T>(is_cuda()), |item, shift| bits(item).word_at(shift));
        let tile = self.claim_items(from, [items; 2]);
        tile.order(&tile.read(from), digit, |_, _| (), || ()).write(to, digit);
    }
}
