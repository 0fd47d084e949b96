//! The kernels of one idiom each, which all have the same launch.

use benchmarks_common::data::Rng;

use super::{Set, line};
use crate::compare::{Outcome, both};
use crate::inputs::Run;
use crate::kernels::idioms as kernels;
use crate::peers::idioms as peers;

/// The inputs that each thread goes through.
const LEN: usize = 120;

/// Each line has a kernel, what draws its inputs, any further argument, and the type of its output.
macro_rules! idioms {
    ($($name:ident($draw:expr $(, $argument:literal)?) -> $type:ty;)*) => {
        &[$((stringify!($name), |run| {
            let n = run.size(6_000_011, 300);
            let x = &run.random(n + LEN - 1, $draw)?;
            both!(run, line(n, 256), out: [$type; n],
                kernels::$name(x, LEN as u32, $($argument,)? out), (x, LEN as i32, $($argument,)? out, n as i32))
        })),*, ("rev_in_a_struct", rev_in_a_struct)]
    };
}

pub const SET: Set = idioms! {
    step_by(float, 2) -> f32;
    rev(float) -> f32;
    chunks_exact(float) -> f32;
    windows(float) -> f32;
    zip_sum(float) -> f32;
    enumerate(float) -> f32;
    max_by(float) -> u32;
    position(float) -> u32;
    copy_and_fill(float, 6) -> f32;
    array_equality(|random| [(); 3].map(|()| random.u32(..2))) -> u32;
    from_fn_and_map(float) -> f32;
    get_or(float) -> f32;
    match_integer(|random| random.u8(..)) -> u32;
    clamp_and_cast(float) -> u32;
    from_le_bytes(|random| random.u8(..)) -> u32;
    rounded_division(|random| random.i32(-1_000_000..1_000_000), 37) -> u32;
};

fn rev_in_a_struct(run: &Run) -> Outcome {
    let n = run.size(6_000_011, 300);
    let x = &run.random(n + LEN - 1, float)?;
    both!(run, line(n, 256), out: [f32; n],
        kernels::rev_in_a_struct(kernels::SignalArgs { x, len: LEN as u32, out }), (x, LEN as i32, out, n as i32))
}

fn float(random: &mut Rng) -> f32 {
    random.f32() * 2.0 - 1.0
}
