//! The rules for a kernel's parameters as a whole, which are checked when it is compiled.

use crate::layout::shared_start;
use crate::parameter::{Kind, Shape};
use crate::tiles::private::{TileNeeds, TilePlans};

/// The longest side of an `Each2d` or an `Each3d`. A GPU is much faster with positions of 32 bits.
pub const MOST_SIDE: usize = i32::MAX as usize;

const MOST_SHARED_BYTES: usize = 227 << 10;

/// What a launcher passes for a parameter.
#[derive(Clone, Copy)]
pub enum Launcher {
    /// Nothing, because the parameter is spelled `Shared`, `SharedSlice` or `GridBarrier`.
    Nothing,
    /// One value of the parameter's type.
    Value,
    /// What the parameter's type asks for.
    AsAsked,
}

/// What a kernel's parameters need, summed up one by one.
pub struct Needs {
    is_unsafe: bool,
    /// Where the shared arrays end.
    shared_end: usize,
    /// The alignment of the `SharedSlice`'s elements, if there is one.
    slice_align: Option<usize>,
    has_grid_barrier: bool,
    /// Those of its tiles, if it is a `#[kernel(tiles)]`.
    tiles: Option<TileNeeds>,
}

impl Needs {
    /// Those of a kernel without parameters.
    pub const fn new(is_unsafe: bool, has_tiles: bool) -> Self {
        let tiles = if has_tiles { Some(TileNeeds::NONE) } else { None };
        Self { is_unsafe, shared_end: 0, slice_align: None, has_grid_barrier: false, tiles }
    }

    /// Adds the next parameter. It fails to compile if that breaks a rule, or is not what the launcher takes it for.
    #[track_caller]
    pub const fn add(&mut self, shape: &Shape, launcher: Launcher) {
        match launcher {
            Launcher::Nothing => assert!(
                matches!(shape.own, Some((Kind::Shared(_) | Kind::SharedSlice | Kind::GridBarrier, _))),
                "this type has the name of Warpsmith's shared memory or grid barrier, but is something else. Rename it"
            ),
            Launcher::Value => assert!(
                shape.is_value(),
                "the launcher takes this parameter for one value, so each instance must be `Pod`, a `bool` or an enum"
            ),
            Launcher::AsAsked => {}
        }
        match (shape.own, &mut self.tiles) {
            (Some((Kind::Tiles(own), _)), Some(tiles)) => return tiles.add(own),
            (Some((Kind::Tiles(_), _)), None) => {
                panic!(
                    "only a kernel on tiles takes a `Left`, a `Right` or an `EachTile`. Write `#[kernel(tiles)]`"
                )
            }
            (None | Some((Kind::Value | Kind::Slice | Kind::Presence, _)), _) | (_, None) => {}
            _ => panic!(
                "a kernel on tiles has no threads of its own, so it writes only through an `EachTile`. Its other parameters \
                 are `Left`, `Right`, slices and values"
            ),
        }
        match shape.own {
            Some((Kind::Pointer | Kind::PointerMut, _)) => assert!(
                self.is_unsafe,
                "only an `unsafe fn` kernel takes a raw pointer. Safe ones use `&[T]` or `Global<T>`"
            ),
            Some((Kind::Shared(count), element)) => {
                let start = shared_start(self.shared_end, element.align);
                self.shared_end = start.saturating_add(element.size.saturating_mul(count));
                assert!(
                    self.shared_end <= MOST_SHARED_BYTES,
                    "no GPU gives a block more than 227 KiB of shared memory. Use smaller arrays"
                );
            }
            Some((Kind::SharedSlice, element)) => assert!(
                self.slice_align.replace(element.align).is_none(),
                "a kernel has one `SharedSlice` at most: split it with `part`"
            ),
            Some((Kind::GridBarrier, _)) => assert!(
                !core::mem::replace(&mut self.has_grid_barrier, true),
                "a kernel has one `GridBarrier` at most. It is `Copy`, and can be used any number of times"
            ),
            _ => {}
        }
        let mut parts = shape.parts;
        while let [(_, part), rest @ ..] = parts {
            self.add(part, Launcher::AsAsked);
            parts = rest;
        }
    }

    /// The plans of a `#[kernel(tiles)]`. `cluster` is that option, or 0.
    #[track_caller]
    pub const fn tile_plans(&self, cluster: usize) -> TilePlans {
        self.tiles.as_ref().expect("the kernel has tiles").plans(cluster)
    }

    /// The size of a block's shared memory, up to where a `SharedSlice` starts.
    pub const fn shared_bytes(&self) -> usize {
        match self.slice_align {
            Some(align) => shared_start(self.shared_end, align),
            None => self.shared_end,
        }
    }
}
