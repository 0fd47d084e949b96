use warpsmith::device::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Cell {
    pub mass: f32,
    pub count: u32,
}

#[kernel]
pub fn deposit(cells: Global<Cell>) {
    let _cell = cells.atomic(0);
}
