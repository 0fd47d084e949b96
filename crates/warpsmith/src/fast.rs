//! Sends a launch to its kernel's fast entry if it meets that entry's precondition, and else to the checked one.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use warpsmith_device::__private::RawArg;
use warpsmith_image::Signature;
use warpsmith_image::fast::{ALIGN, FastEntry, Inputs, Program};

use crate::arg::UNSET;
use crate::driver::Op;
use crate::kernel::Loaded;
use crate::launch::Geometry;
use crate::scratch::with_scratch;
use crate::{Error, ErrorKind, GpuBackend, Module, Result};

/// The threads that a multiprocessor holds at once.
const RESIDENT_THREADS: usize = 2048;
/// How often a launch must fill the device for its blocks to take that many turns. With fewer blocks left, some
/// multiprocessors would finish long before the others.
const TURNS: [(usize, u32); 3] = [(64, 8), (6, 4), (3, 2)];

/// Which `u32` of an `i64` holds its low bits.
const LOW_HALF: usize = cfg!(target_endian = "big") as usize;

const VARIABLE: &str = "WARPSMITH_ENTRIES";
static SETTING: LazyLock<String> = LazyLock::new(|| std::env::var(VARIABLE).unwrap_or_default());

/// A kernel's fast entry on one device.
pub(crate) struct Fast {
    entry: FastEntry,
    program: Program,
    /// The values that the longest test among the kernel's entries needs.
    room: usize,
    pub loaded: Arc<Loaded>,
    /// The threads that fill the device.
    resident_threads: usize,
    /// Whether the next launch that misses the entry is to say why.
    explains: AtomicBool,
}

/// Why a launch takes the checked entry.
enum Miss {
    /// The place of the condition that it fails.
    Condition(usize),
    Overflow,
    Shape,
}

/// A launch whose arguments fit its kernel.
struct Asked<'a> {
    geometry: Geometry,
    args: &'a [RawArg],
}

impl Inputs for Asked<'_> {
    #[inline(always)]
    fn shape(&self) -> [[u32; 3]; 2] {
        [self.geometry.grid, self.geometry.block]
    }

    #[inline(always)]
    fn buffer(&self, param: usize) -> [i64; 3] {
        let RawArg { start, len, width } = self.args[param];
        [len.try_into().unwrap_or(i64::MAX), width as i64, (start.addr() % ALIGN) as i64]
    }

    #[inline(always)]
    fn field(&self, param: usize, offset: usize, bytes: usize) -> i64 {
        // SAFETY: `FastEntry::parse` has seen to it that the bytes lie in a value, and the kernel reads them as a number.
        unsafe {
            let at = self.args[param].start.add(offset);
            match bytes {
                1 => at.read().into(),
                2 => at.cast::<u16>().read_unaligned().into(),
                4 => at.cast::<i32>().read_unaligned().into(),
                _ => at.cast::<i64>().read_unaligned(),
            }
        }
    }
}

impl Fast {
    /// Loads those that the device's code for `checked` has. The last is the one that serves the most launches.
    pub fn load(gpu: &GpuBackend, module: &'static Module, checked: &Loaded) -> Result<Vec<Self>> {
        match &**SETTING {
            "" | "explain" => {}
            "checked" => return Ok(Vec::new()),
            other => {
                let message =
                    format!("{VARIABLE} is `{other}`. Set it to `checked` or `explain`, or unset it");
                return Err(Error::new(ErrorKind::InvalidArgument, message));
            }
        }
        let mut all = Vec::new();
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
            all.push(Self {
                program: Program::of(&entry),
                room: 0,
                entry,
                loaded: Arc::new(Loaded::new(signature, checked.definition, function)),
                resident_threads: gpu.device().multiprocessors.max(1) * RESIDENT_THREADS,
                explains: AtomicBool::new(*SETTING == "explain"),
            });
        }
        let room = all.iter().map(|own| own.program.room()).fold(0, usize::max);
        all.iter_mut().for_each(|own| own.room = room);
        Ok(all)
    }

    /// Tests a launch, and leaves the values that the test has worked out in `values`.
    ///
    /// # Safety
    ///
    /// The arguments fit the kernel.
    #[inline(always)]
    unsafe fn test(&self, geometry: Geometry, args: &[RawArg], values: &mut [i64]) -> Result<(), Miss> {
        self.program
            .run(values, &Asked { geometry, args })
            .map_err(|condition| condition.map_or(Miss::Overflow, Miss::Condition))?;
        if self.loaded.function.can_run(&self.loaded.signature, geometry) { Ok(()) } else { Err(Miss::Shape) }
    }

    fn explain(&self, miss: &Miss, kernel: &Signature) -> String {
        match miss {
            Miss::Condition(condition) => {
                format!(
                    "the fast entry needs that {}",
                    self.entry.describe(&self.entry.conditions[*condition], kernel)
                )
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

/// The first entry that can take a launch, with the values of its test. Otherwise it is the last entry and why that
/// cannot, or `None` if the kernel has no fast entry.
type Found<'a> = Result<(&'a Fast, &'a [i64]), Option<(&'a Fast, Miss)>>;

/// Tests a launch against each entry in turn, and gives `run` the outcome.
///
/// # Safety
///
/// The arguments fit the kernel.
#[inline(always)]
unsafe fn find<R>(kernel: &Loaded, geometry: Geometry, args: &[RawArg], run: impl FnOnce(Found) -> R) -> R {
    let room = kernel.fast.first().map_or(0, |own| own.room);
    with_scratch(std::iter::repeat_n(0, room), |values| {
        let mut last = None;
        for fast in &kernel.fast {
            // SAFETY: passed on from the caller.
            match unsafe { fast.test(geometry, args, values) } {
                Ok(()) => return run(Ok((fast, values))),
                Err(miss) => last = Some((fast, miss)),
            }
        }
        run(Err(last))
    })
}

/// Why a launch would take the checked entry, if it would.
///
/// # Safety
///
/// The arguments fit the kernel.
pub(crate) unsafe fn why_checked(kernel: &Loaded, geometry: Geometry, args: &[RawArg]) -> Option<String> {
    let explain = |last: Option<(&Fast, Miss)>| {
        last.map_or("the kernel has no fast entry on this device".into(), |(fast, miss)| {
            fast.explain(&miss, &kernel.signature)
        })
    };
    // SAFETY: passed on from the caller.
    unsafe { find(kernel, geometry, args, |found| found.err().map(explain)) }
}

/// Gives `submit` the operation that carries out a launch.
///
/// # Safety
///
/// The arguments fit the kernel.
#[inline(always)]
pub(crate) unsafe fn choose<R>(
    kernel: &Arc<Loaded>,
    mut geometry: Geometry,
    args: &[RawArg],
    submit: impl FnOnce(Op) -> R,
) -> R {
    let asked = geometry;
    let run = |found: Found| {
        let (fast, values) = match found {
            Ok(found) => found,
            Err(last) => {
                last.iter().for_each(|(fast, miss)| fast.report(miss, &kernel.signature));
                return submit(Op::Launch { kernel, geometry, args });
            }
        };
        let coarse = fast
            .entry
            .coarse_axis
            .map(|axis| [asked.grid[axis], shrink(&mut geometry, axis, fast.resident_threads)]);
        let (passed, coarse) = (fast.program.passed(), coarse.unwrap_or_default());
        let word = |at: *const u32| RawArg { start: at.cast_mut().cast(), ..UNSET };
        let arg = |place: usize| match place.checked_sub(args.len()) {
            None => args[place],
            Some(added) => match passed.get(added) {
                Some(&place) => {
                    word(std::ptr::from_ref(&values[place as usize]).cast::<u32>().wrapping_add(LOW_HALF))
                }
                None => word(&coarse[added - passed.len()]),
            },
        };
        with_scratch((0..fast.loaded.signature.params.len()).map(arg), |args| {
            submit(Op::Launch { kernel: &fast.loaded, geometry, args })
        })
    };
    // SAFETY: passed on from the caller.
    unsafe { find(kernel, asked, args, run) }
}

/// Gives a large launch fewer blocks along the axis, and returns how many each of them stands for.
#[inline]
fn shrink(geometry: &mut Geometry, axis: usize, resident_threads: usize) -> u32 {
    let threads: usize = geometry.grid.iter().chain(&geometry.block).map(|&side| side as usize).product();
    let turns =
        TURNS.iter().find(|(times, _)| threads >= times * resident_threads).map_or(1, |(_, turns)| *turns);
    geometry.grid[axis] = geometry.grid[axis].div_ceil(turns);
    turns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_grid_shrinks_along_one_axis_and_never_to_nothing() {
        let shrink = |axis, grid| {
            let mut geometry = Geometry { grid, block: [32, 8, 1], shared_bytes: 0 };
            (shrink(&mut geometry, axis, 256 * 100), geometry.grid)
        };
        assert_eq!(shrink(0, [299, 1, 1]), (1, [299, 1, 1]));
        assert_eq!(shrink(0, [301, 1, 1]), (2, [151, 1, 1]));
        assert_eq!(shrink(0, [1 << 30, 1, 1]), (8, [1 << 27, 1, 1]));
        assert_eq!(shrink(1, [20, 41, 1]), (4, [20, 11, 1]));
        assert_eq!(shrink(2, [1 << 20, 1, 1]), (8, [1 << 20, 1, 1]));
    }
}
