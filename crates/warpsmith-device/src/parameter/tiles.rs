//! Makes parameters of the tensors that a kernel on tiles loads and stores.

use super::{Field, Kind, Parameter, Scope, Shape};
use crate::Pod;
use crate::tiles::private::{Input, TensorLayout, TileMap, TileRole, TileShape};
use crate::tiles::{EachTile, Left, Right, Stored};

/// What follows a tensor's buffer.
const PARTS: &[Field] =
    &[("layout", Shape::of::<TensorLayout>(Kind::Layout)), ("map", Shape::of::<TileMap>(Kind::TileMap))];

#[track_caller]
const fn shape<T: Pod>(role: TileRole, sides: [usize; 2], strip: usize) -> Shape {
    Shape {
        parts: PARTS,
        ..Shape::of_elements::<T>(Kind::Tiles(TileShape::checked::<T>(role, sides, strip)))
    }
}

// SAFETY: it takes a buffer that it only reads, and the two parts.
unsafe impl<'a, T: Pod, const ROWS: usize, const COLUMNS: usize> Parameter<'a, false>
    for Left<'a, T, ROWS, COLUMNS>
{
    const SHAPE: Shape = shape::<T>(TileRole::Left, [ROWS, COLUMNS], ROWS);

    #[inline(always)]
    unsafe fn take(scope: &'a Scope) -> Self {
        // SAFETY: the arguments fit the shape.
        Self(unsafe { Input::take(scope) })
    }
}

// SAFETY: as for `Left`.
unsafe impl<'a, T: Pod, const ROWS: usize, const COLUMNS: usize, const STRIP: usize> Parameter<'a, false>
    for Right<'a, T, ROWS, COLUMNS, STRIP>
{
    const SHAPE: Shape = shape::<T>(TileRole::Right, [ROWS, COLUMNS], STRIP);

    #[inline(always)]
    unsafe fn take(scope: &'a Scope) -> Self {
        // SAFETY: the arguments fit the shape.
        Self(unsafe { Input::take(scope) })
    }
}

// SAFETY: it takes a buffer whose tiles are dealt to the teams, and the two parts.
unsafe impl<'a, T: Stored, const ROWS: usize, const COLUMNS: usize> Parameter<'a, false>
    for EachTile<'a, T, ROWS, COLUMNS>
{
    const SHAPE: Shape = shape::<T>(TileRole::Output, [ROWS, COLUMNS], ROWS);

    #[inline(always)]
    unsafe fn take(scope: &'a Scope) -> Self {
        // SAFETY: the arguments fit the shape, and each team takes them once.
        unsafe { Self::from_arguments(scope) }
    }
}
