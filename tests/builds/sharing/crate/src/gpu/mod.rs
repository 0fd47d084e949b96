use crate::shapes::{Circle, Guard, Shape};

pub mod kernels;
pub mod other;

fn parents() -> u32 {
    300
}

// No path leads to these two.
impl Shape for Circle {
    fn corners(&self) -> u32 {
        0
    }

    fn name(&self) -> String {
        self.to_string()
    }
}

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        *self.0 += 40_000;
    }
}
