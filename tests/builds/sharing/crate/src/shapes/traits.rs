pub trait Shape {
    fn corners(&self) -> u32 {
        9999
    }

    fn name(&self) -> String;
}

/// A count that rises when the guard is dropped.
pub struct Guard<'a>(pub &'a mut u32);

pub enum Turn {
    Left = 7000,
    Vec,
}
