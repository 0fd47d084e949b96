//! Sends a launch to its kernel's fast entry if it meets that entry's precondition, and else to the checked one.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use warpsmith_device::__private::RawArg;
use warpsmith_image::Signature;
use warpsmith_image::fast::{ALIGN, FastEntry, Input, Polynomial};

use crate::arg::UNSET;
use crate::driver::Op;
use crate::kernel::Loaded;
use crate::launch::Geometry;
use crate::scratch::with_scratch;
use crate::{Error, ErrorKind, GpuBackend, Module, Result};

/// Enough to fill a multiprocessor eight times over, so that all of them finish at about the same time.
const THREADS_FOR_EACH_MULTIPROCESSOR: usize = 8 * 2048;
/// By this many turns a thread's start no longer shows in its time.
const MOST_TURNS: usize = 16;

const VARIABLE: &str = "WARPSMITH_ENTRIES";
static SETTING: LazyLock<String> = LazyLock::new(|| std::env::var(VARIABLE).unwrap_or_default());

/// A kernel's fast entry on one device.
pub(crate) struct Fast {
    entry: FastEntry,
    pub loaded: Arc<Loaded>,
    /// The threads that a launch keeps at least, if its blocks do the work of several.
    least_threads: usize,
    /// Whether the next launch that misses the entry is to say why.
    explains: AtomicBool,
}

/// Why a launch takes the checked entry.
pub(crate) enum Miss<'a> {
    Condition(&'a Polynomial),
    Overflow,
    Shape,
}

impl Fast {
    /// Loads the one that the device's code for `checked` has, if it has any.
    pub fn load(gpu: &GpuBackend, module: &'static Module, checked: &Loaded) -> Result<Option<Self>> {
        match &**SETTING {
            "" | "explain" => {}
            "checked" => return Ok(None),
            other => {
                let message =
                    format!("{VARIABLE} is `{other}`. Set it to `checked` or `explain`, or unset it");
                return Err(Error::new(ErrorKind::InvalidArgument, message));
            }
        }
        for text in gpu.driver().fast_entries(module, &checked.signature) {
            let damaged = || {
                Error::new(
                    ErrorKind::NoImage,
                    format!(
                        "the signature of kernel `{}` is damaged. Build it again",
                        checked.signature.name
                    ),
                )
            };
            let entry = FastEntry::parse(&text, &checked.signature).ok_or_else(damaged)?;
            let signature = entry.signature(&checked.signature);
            let function = match gpu.driver().load(module, &signature, checked.definition) {
                // It belongs to the image for another architecture.
                Err(_)
                    if checked.function.image.is_some_and(|own| {
                        !String::from_utf8_lossy(own.bytes()).contains(&*signature.entry)
                    }) =>
                {
                    continue;
                }
                loaded => loaded?,
            };
            return Ok(Some(Self {
                entry,
                loaded: Arc::new(Loaded::new(signature, checked.definition, function)),
                least_threads: gpu.device().multiprocessors.max(1) * THREADS_FOR_EACH_MULTIPROCESSOR,
                explains: AtomicBool::new(*SETTING == "explain"),
            }));
        }
        Ok(None)
    }

    /// Tests a launch, and gives `run` the values of the precondition's quantities or the reason why it fails.
    ///
    /// # Safety
    ///
    /// The arguments fit the kernel.
    #[inline(always)]
    pub unsafe fn test<R>(
        &self,
        geometry: Geometry,
        args: &[RawArg],
        run: impl FnOnce(Result<&[i64], Miss>) -> R,
    ) -> R {
        let read = |input| match input {
            Input::Grid(axis) => geometry.grid[axis].into(),
            Input::Block(axis) => geometry.block[axis].into(),
            Input::Len(param) => args[param].len.try_into().unwrap_or(i64::MAX),
            Input::Width(param) => args[param].width as i64,
            Input::Misalignment(param) => (args[param].start.addr() % ALIGN) as i64,
            // SAFETY: `FastEntry::parse` has seen to it that the bytes lie in a value, and the kernel reads them as a number.
            Input::Field { param, offset, bytes } => unsafe {
                let at = args[param].start.add(offset);
                match bytes {
                    1 => at.read().into(),
                    2 => at.cast::<u16>().read_unaligned().into(),
                    4 => at.cast::<i32>().read_unaligned().into(),
                    _ => at.cast::<i64>().read_unaligned(),
                }
            },
        };
        with_scratch(std::iter::repeat_n(0, self.entry.quantities.len()), |values| {
            run(match self.entry.test(values, read) {
                Err(condition) => Err(condition.map_or(Miss::Overflow, Miss::Condition)),
                Ok(()) if !self.loaded.function.can_run(&self.loaded.signature, geometry) => Err(Miss::Shape),
                Ok(()) => Ok(values),
            })
        })
    }

    pub fn explain(&self, miss: &Miss, kernel: &Signature) -> String {
        match miss {
            Miss::Condition(condition) => {
                format!("the fast entry needs that {}", self.entry.describe(condition, kernel))
            }
            Miss::Overflow => "its sizes are too large for the fast entry".into(),
            Miss::Shape => "the fast entry cannot run a block of this shape".into(),
        }
    }

    #[cold]
    fn report(&self, miss: &Miss, kernel: &Signature) {
        #[cfg(feature = "tracing")]
        tracing::debug!(target: "warpsmith", kernel = &*kernel.name, reason = self.explain(miss, kernel), "checked entry");
        if self.explains.swap(false, Ordering::Relaxed) {
            eprintln!(
                "warpsmith: a launch of `{}` takes the checked entry, because {}",
                kernel.name,
                self.explain(miss, kernel)
            );
        }
    }
}

/// Gives `submit` the operation that carries out a launch.
///
/// # Safety
///
/// The arguments fit the kernel.
#[inline(always)]
pub(crate) unsafe fn choose<R>(
    kernel: &Arc<Loaded>,
    geometry: Geometry,
    args: &[RawArg],
    submit: impl FnOnce(Op) -> R,
) -> R {
    let Some(fast) = &kernel.fast else { return submit(Op::Launch { kernel, geometry, args }) };
    let run = |outcome: Result<&[i64], Miss>| {
        let values = match outcome {
            Ok(values) => values,
            Err(miss) => {
                fast.report(&miss, &kernel.signature);
                return submit(Op::Launch { kernel, geometry, args });
            }
        };
        let FastEntry { passed, coarse_axis, .. } = &fast.entry;
        let word = |place: usize| match (passed.get(place), coarse_axis) {
            (Some(value), _) => value.evaluate(values).unwrap_or(0) as u32,
            (None, axis) => geometry.grid[axis.unwrap_or(0)],
        };
        with_scratch((0..passed.len() + usize::from(coarse_axis.is_some())).map(word), |words| {
            let first = words.as_mut_ptr();
            let arg = |place: usize| {
                args.get(place).copied().unwrap_or(RawArg {
                    start: first.wrapping_add(place.wrapping_sub(args.len())).cast(),
                    ..UNSET
                })
            };
            let geometry = coarse_axis.map_or(geometry, |axis| shrink(geometry, axis, fast.least_threads));
            with_scratch((0..args.len() + words.len()).map(arg), |args| {
                submit(Op::Launch { kernel: &fast.loaded, geometry, args })
            })
        })
    };
    // SAFETY: passed on from the caller.
    unsafe { fast.test(geometry, args, run) }
}

/// The launch with fewer blocks along the axis, if it is large.
///
/// One whose grid has a further axis stays as it is, since the blocks that run at one time would be scattered over memory.
#[inline]
fn shrink(mut geometry: Geometry, axis: usize, least_threads: usize) -> Geometry {
    let threads: usize = geometry.grid.iter().chain(&geometry.block).map(|&side| side as usize).product();
    if threads >= 2 * least_threads && geometry.grid[axis + 1..].iter().all(|&side| side == 1) {
        geometry.grid[axis] = geometry.grid[axis].div_ceil((threads / least_threads).min(MOST_TURNS) as u32);
    }
    geometry
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_grid_shrinks_along_one_axis_and_never_to_nothing() {
        let shrink =
            |axis, grid| shrink(Geometry { grid, block: [32, 8, 1], shared_bytes: 0 }, axis, 256 * 100).grid;
        assert_eq!(shrink(0, [199, 1, 1]), [199, 1, 1]);
        assert_eq!(shrink(0, [301, 1, 1]), [101, 1, 1]);
        assert_eq!(shrink(0, [1 << 30, 1, 1]), [1 << 26, 1, 1]);
        assert_eq!(shrink(1, [20, 40, 1]), [20, 5, 1]);
        assert_eq!(shrink(1, [1 << 20, 1, 1]), [1 << 20, 1, 1]);
        assert_eq!(shrink(0, [20, 40, 1]), [20, 40, 1]);
    }
}
