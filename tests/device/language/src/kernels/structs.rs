use warpsmith::device::prelude::*;

use super::parameters::{Complex, Field, Rounding};

/// Values alone, so the host passes this very struct.
#[derive(Clone, Copy, Parameter)]
pub struct Settings {
    pub divisor: u32,
    pub rounding: Rounding,
    pub counts: bool,
}

#[derive(Parameter)]
pub struct Inputs<'a> {
    pub values: &'a [u32],
    pub offsets: Option<&'a [u32]>,
}

pub mod elsewhere {
    #[derive(warpsmith::device::Parameter)]
    pub struct Division<'a> {
        pub inputs: super::Inputs<'a>,
        pub settings: super::Settings,
        pub quotients: warpsmith::device::Each<'a, u32>,
        pub r#loop: super::Field<'a, u32>,
    }
}

#[kernel]
pub fn divide(scale: u32, job: elsewhere::Division, last: u32) {
    let Settings { divisor, rounding, counts } = job.settings;
    let bias = match rounding {
        Rounding::Down => 0,
        Rounding::Nearest => divisor / 2,
        Rounding::Up => divisor - 1,
    };
    for (i, quotient) in job.quotients {
        let offset = job.inputs.offsets.map_or(0, |offsets| offsets[i]);
        *quotient = (job.inputs.values[i] * scale + offset + bias) / divisor + last;
        if counts {
            job.r#loop.atomic_add(0, 1);
        }
    }
}

/// The host passes nothing for these.
#[derive(Parameter)]
pub struct Scratch<'a, T: Pod, const N: usize> {
    pub odd: Shared<'a, u8, 3>,
    pub tile: Shared<'a, T, N>,
}

/// The host's twin has neither the shared field nor its parameter `S`.
#[derive(Parameter)]
pub struct Reversal<'a, T, S: Pod>(pub SharedSlice<'a, S>, pub &'a [T], pub Complex<T>);

#[kernel(block = 4, for T in [u16, u64])]
pub fn reverse<T: Pod + Into<u64>>(
    job: Reversal<T, u64>,
    scratch: Scratch<T, 4>,
    own: Shared<u64, 4>,
    out: Each<u64>,
) {
    let (t, Reversal(slice, input, Complex { re, .. })) = (thread_idx().x, job);
    scratch.tile.set(t, input[t]);
    slice.set(t, 100 * input[t].into());
    own.set(t, 10_000 * input[t].into());
    if t < 3 {
        scratch.odd.set(t, 255);
    }
    sync_block();
    out.for_each(|(_, out)| {
        *out = scratch.tile.get(3 - t).into() + slice.get(3 - t) + own.get(3 - t) + re.into()
    });
}

#[derive(Parameter)]
pub struct Eight<'a>(
    pub &'a [u32],
    pub &'a [u32],
    pub &'a [u32],
    pub &'a [u32],
    pub &'a [u32],
    pub &'a [u32],
    pub &'a [u32],
    pub &'a [u32],
);

#[derive(Parameter)]
pub struct Many<'a> {
    pub a: Eight<'a>,
    pub b: Eight<'a>,
    pub c: Eight<'a>,
    pub d: Eight<'a>,
    pub e: Eight<'a>,
    pub f: Eight<'a>,
}

#[kernel]
pub fn firsts(Many { a, b, c, d, e, f }: Many, out: Global<[u32; 8]>) {
    for (i, own) in [a, b, c, d, e, f].into_iter().enumerate() {
        out.set(i, [own.0, own.1, own.2, own.3, own.4, own.5, own.6, own.7].map(|slice| slice[0]));
    }
}

#[derive(Parameter)]
pub struct Contested<'a> {
    pub scratch: Scratch<'a, u32, 2>,
    pub total: Global<'a, u32>,
}

/// Both threads write to one element. Only the checker runs it.
#[kernel(block = 2)]
pub fn collide(in_shared_memory: bool, job: Contested) {
    let t = thread_idx().x as u32;
    if in_shared_memory { job.scratch.tile.set(1, t) } else { job.total.set(0, t) }
}
