use warpsmith::device::prelude::*;

use super::other::*;
use crate::shapes::{self, Turn::*, *};

#[kernel]
pub fn fill(disc: crate::Disc, out: Each<u32>) {
    use crate::system::{MADE, TABLE};

    let mut sum = crate::PRIVATE + super::parents() + OTHERS + MADE + Left as u32 + EXTRA;
    sum += twice!(TABLE.len() as u32) + u32::from(TABLE.get(9).is_some());
    sum += root((4.0 * Circle::new(9.0)).radius) as u32 + (&disc as &dyn Shape).corners() * disc.corners();
    drop(Guard(&mut sum));
    out.for_each(|(_, out)| *out = sum);
}

#[kernel]
pub fn fail(values: &[u32]) {
    shapes::second(values);
}
