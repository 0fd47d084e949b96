//! Checks that a kernel and its peer give the same output, and times them.

use std::fmt::Debug;

use benchmarks_common::bench::{Case, Row, time_on_device};
use benchmarks_common::{Result, data};
use warpsmith::{Buffer, Pod};

use crate::inputs::Run;

/// The times of a case whose sides agree. There are none under `--once`.
pub type Outcome = Result<Option<Row>>;

/// The launches that are timed together in each round.
const CALLS: usize = 3;

pub trait Output: Pod + Debug + Send + Sync {
    /// What each side's output holds beforehand. The two never agree, so an element that stays unwritten is found.
    const POISONS: [Self; 2];

    fn agrees(self, other: Self) -> bool;
}

/// The two compilers fuse different operations and have their own math libraries, and atomics add in any order.
macro_rules! within {
    ($($type:ident: $tolerance:literal),*) => {$(
        impl Output for $type {
            const POISONS: [Self; 2] = [Self::NAN; 2];

            fn agrees(self, other: Self) -> bool {
                other.is_finite() && (self - other).abs() <= $tolerance * (1.0 + other.abs())
            }
        }
    )*};
}
within!(f32: 1e-4, f64: 1e-9);

macro_rules! exactly {
    ($($type:ty),*) => {$(
        impl Output for $type {
            const POISONS: [Self; 2] = [Self::MAX - 7, Self::MAX - 8];

            fn agrees(self, other: Self) -> bool {
                self == other
            }
        }
    )*};
}
exactly!(u8, u32, i32, u64, i64);

/// What the output holds before a launch.
pub enum Before<T> {
    /// The kernel must write all of this many elements.
    Poison(usize),
    /// The kernel updates these values, and must change some.
    Values(Vec<T>),
}

/// `launch(side, output)` queues the Rust kernel for side 0, and its peer for side 1.
pub fn compare<T: Output>(
    run: &Run,
    before: Before<T>,
    launch: impl Fn(usize, &mut Buffer<T>) -> warpsmith::Result<()>,
) -> Outcome {
    let launch_afresh = |side: usize| -> Result<_> {
        let mut output = match &before {
            Before::Poison(len) => run.upload(&vec![T::POISONS[side]; *len])?,
            Before::Values(values) => run.upload(values)?,
        };
        launch(side, &mut output)?;
        Ok((output.to_vec()?, output))
    };
    let (ours, _) = launch_afresh(0)?;
    let (theirs, mut output) = launch_afresh(1)?;
    data::check("Warpsmith beside nvcc", &ours, |index, value| value.agrees(theirs[index]))?;
    let is_idle = match &before {
        Before::Poison(_) => ours.iter().all(|value| value.agrees(ours[0])),
        Before::Values(values) => ours.iter().zip(values).all(|(new, old)| new.agrees(*old)),
    };
    if is_idle {
        return Err("the output is uniform or unchanged, so agreement shows nothing".into());
    }
    if run.options.is_once {
        return Ok(None);
    }
    let case = Case { group: run.set, name: run.name.into(), work: 1.0, unit: "launches/s" };
    let seconds = |side| time_on_device(run.gpu, CALLS, |_| Ok(launch(side, &mut output)?));
    Row::measure(case, &["nvcc"], seconds).map(Some)
}

/// Compares a kernel with the function of its name in the caller's `peers`, under one launch shape.
///
/// Each side has its own arguments. Their output is declared as `out: [type; len]`, or as `out = values` if it is updated.
macro_rules! both {
    ($run:ident, $shape:expr, $out:ident: [$type:ty; $len:expr], $($calls:tt)*) => {
        both!(@ $run, $shape, $out, $crate::compare::Before::<$type>::Poison($len), $($calls)*)
    };
    ($run:ident, $shape:expr, $out:ident = $values:expr, $($calls:tt)*) => {
        both!(@ $run, $shape, $out, $crate::compare::Before::Values($values), $($calls)*)
    };
    (@ $run:ident, $shape:expr, $out:ident, $before:expr,
        $module:ident::$name:ident($($ours:expr),*), ($($theirs:expr),*)) => {
        $crate::compare::compare($run, $before, |side, $out| match side {
            0 => $module::$name($run.gpu, $shape, $($ours),*),
            // SAFETY: a peer reaches the elements that its Rust kernel does, which has run first with bounds checks.
            _ => unsafe { peers::$name($run.gpu, $shape, $($theirs),*) },
        })
    };
}
pub(crate) use both;
