//! Runs the fast entries of generated kernels at the very edge of their preconditions, beside the host's own compile.
//!
//! For each random launch, every buffer is cut down to the least length that the precondition accepts. A check that was wrongly
//! removed then shows as a missing panic, as a wrong result or as a fault at a guard page. With one element less, the launch
//! takes the checked entry, which must agree too.

use fastrand::Rng;
use warpsmith::{Arg, Buffer, GpuBackend, Kernel, KernelHandle, KernelPanic, Launch, Slice};

use super::guarded::{Guarded, Placement};

const CAPACITY: usize = 1 << 15;
const LAUNCHES: usize = 60;

type Work<'a> = dyn FnMut(Arg) + 'a;

struct Case {
    seed: u64,
    source: &'static str,
    block: [usize; 2],
    form: &'static str,
    load: fn(&GpuBackend) -> warpsmith::Result<KernelHandle>,
    /// Gives `work` the argument `shape`, whose type each batch has for itself.
    with_shape: fn(&Trial, &mut Work),
}

macro_rules! case {
    ($batch:ident::$module:ident, $file:literal) => {{
        use crate::$batch::$module as module;
        Case {
            seed: module::SEED,
            source: include_str!($file),
            block: module::BLOCK,
            form: module::FORM,
            load: module::run::load,
            with_shape: |&Trial { h, step, shift, .. }, work| {
                work(Arg::value(&crate::$batch::support::Shape { h, step, unused: u16::MAX, shift }))
            },
        }
    }};
}

include!(concat!(env!("OUT_DIR"), "/ranges_tests.rs"));

#[derive(Clone, Copy, Debug)]
struct Trial {
    w: u32,
    n: usize,
    h: i32,
    step: u16,
    shift: i32,
    big: usize,
    /// The width and the height of `sums`.
    size: [usize; 2],
    grid: [usize; 2],
    /// Those of `a`, `b`, `keys` and `state`.
    lens: [usize; 4],
}

/// The contents of `state` and `sums`.
type Outcome = Result<[Vec<u32>; 2], Box<KernelPanic>>;

struct Device {
    backend: GpuBackend,
    memories: [Guarded; 5],
    /// For the questions about launches that do not run.
    spare: [Buffer<u32>; 5],
}

impl Device {
    fn new(backend: GpuBackend) -> Self {
        Self {
            memories: [(); 5].map(|()| Guarded::new(CAPACITY)),
            spare: [(); 5].map(|()| backend.zeros(CAPACITY).unwrap()),
            backend,
        }
    }
}

fn check_all(cases: &[Case]) {
    let mut rng = Rng::with_seed(1);
    let data =
        [u32::MAX, u32::MAX, 60, u32::MAX].map(|end| Vec::from_iter((0..CAPACITY).map(|_| rng.u32(..end))));
    let host = Device::new(GpuBackend::open("cpu:host", crate::MODULES).unwrap());
    let mut backends = Vec::from(super::backends());
    backends.dedup_by_key(|backend| backend.device().id.clone());
    for mut device in backends.into_iter().map(Device::new) {
        let mut fast = 0;
        for case in cases {
            let checked = case.check(&mut device, &host, &data);
            fast += checked.unwrap_or_else(|what| {
                panic!("seed {} on {}: {what}\n{}", case.seed, device.backend, case.source)
            });
        }
        println!("on {}, {fast} of {} launches took a fast entry", device.backend, cases.len() * LAUNCHES);
        let has_fast_entries = device.backend.is_gpu() || device.backend.device().id == "cpu";
        assert!(
            !has_fast_entries || 8 * fast >= cases.len() * LAUNCHES,
            "too few launches test a fast entry"
        );
    }
}

impl Case {
    /// Returns the number of random launches that took a fast entry.
    fn check(&self, device: &mut Device, host: &Device, data: &[Vec<u32>; 4]) -> Result<usize, String> {
        let (mut rng, mut fast) = (Rng::with_seed(self.seed), 0);
        let kernels = [&*device, host].map(|own| (self.load)(&own.backend).unwrap());
        for _ in 0..LAUNCHES {
            let mut trial = self.trial(&mut rng);
            let mut trials = Vec::new();
            if self.is_fast(&kernels[0], device, &trial) {
                fast += 1;
                for buffer in 0..4 {
                    let (mut refused, mut accepted) = (0, CAPACITY + 1);
                    while accepted - refused > 1 {
                        let middle = refused.midpoint(accepted);
                        trial.lens[buffer] = middle - 1;
                        if self.is_fast(&kernels[0], device, &trial) {
                            accepted = middle
                        } else {
                            refused = middle
                        }
                    }
                    trial.lens[buffer] = accepted - 1;
                }
                let with = |buffer: usize, len| Trial {
                    lens: std::array::from_fn(|own| if own == buffer { len } else { trial.lens[own] }),
                    ..trial
                };
                trials.extend((0..4).filter_map(|buffer| {
                    Some((with(buffer, trial.lens[buffer].checked_sub(1)?), Placement::End))
                }));
                // A check that has stayed fails at once in a buffer of no length, and would hide those after it.
                let roomy =
                    Trial { lens: trial.lens.map(|len| if len <= 1 { CAPACITY } else { len }), ..trial };
                trials.extend([Placement::Start, Placement::AlignedEnd].map(|placement| (roomy, placement)));
                trials.extend((0..4).map(|buffer| {
                    (
                        Trial {
                            lens: std::array::from_fn(
                                |own| if own == buffer { trial.lens[own] } else { CAPACITY },
                            ),
                            ..trial
                        },
                        Placement::AlignedEnd,
                    )
                }));
                trials.push((
                    Trial { lens: [CAPACITY, CAPACITY, trial.lens[2] + rng.usize(..40), CAPACITY], ..trial },
                    Placement::AlignedEnd,
                ));
            }
            for (trial, placement) in trials.into_iter().chain([(trial, Placement::End)]) {
                let [got, right] = [(&kernels[0], &*device), (&kernels[1], host)]
                    .map(|(kernel, on)| self.run(kernel, on, &trial, data, placement));
                compare(got, right).map_err(|what| format!("with {trial:?} at {placement:?}, {what}"))?;
            }
        }
        Ok(fast)
    }

    fn trial(&self, rng: &mut Rng) -> Trial {
        let size =
            if self.form == "Each" { [rng.usize(1..90), 1] } else { [rng.usize(1..40), rng.usize(1..7)] };
        let mut small = |most: i64| if rng.u32(..4) == 0 { rng.i64(0..3) } else { rng.i64(0..most) };
        let (w, n, h) = (small(45) as u32, small(40) as usize, small(14) as i32 - i32::from(small(9) == 8));
        let mut any =
            |odd: &[i64]| if rng.u32(..4) == 0 { odd[rng.usize(..odd.len())] } else { rng.i64(0..20) };
        let shift = any(&[-1, -2, -9, i32::MIN.into(), i32::MAX.into(), (1 << 30) + 1]) as i32;
        let big = any(&[
            -1,
            i64::MIN,
            1 << 32,
            (1 << 32) + 3,
            (1 << 31) - 1,
            (1 << 31) - 40,
            1 << 31,
            1 << 16,
            1 << 27,
        ]) as usize;
        let mut grid = [0, 1].map(|axis| size[axis].div_ceil(self.block[axis]));
        grid[0] = [grid[0], grid[0], grid[0], grid[0] + 1, 1][rng.usize(..5)];
        Trial { w, n, h, step: rng.u16(..5), shift, big, size, grid, lens: [CAPACITY; 4] }
    }

    /// Gives `work` the launch and its arguments.
    fn with_arguments<R>(
        &self,
        trial: &Trial,
        [a, b, keys, state, sums]: [&mut Slice<u32>; 5],
        work: impl Fn(Launch, &[Arg]) -> R,
    ) -> R {
        let (launch, mut result) = (Launch::blocks(trial.grid).threads(self.block), None);
        (self.with_shape)(trial, &mut |shape| {
            let sums = if self.form == "Each2d" {
                Arg::rows_mut(sums, trial.size[0])
            } else {
                Arg::buffer_mut(sums)
            };
            let (w, n, big) = (Arg::value(&trial.w), Arg::value(&trial.n), Arg::value(&trial.big));
            result = Some(work(
                launch,
                &[
                    w,
                    n,
                    shape,
                    big,
                    Arg::buffer(a),
                    Arg::buffer(b),
                    Arg::buffer(keys),
                    Arg::buffer_mut(state),
                    sums,
                ],
            ));
        });
        result.unwrap()
    }

    fn is_fast(&self, kernel: &KernelHandle, device: &mut Device, trial: &Trial) -> bool {
        let mut lens = trial.lens.into_iter().chain([trial.size[0] * trial.size[1]]);
        let mut views = device.spare.each_mut().map(|buffer| buffer.slice_mut(..lens.next().unwrap()));
        self.with_arguments(trial, views.each_mut().map(|view| &mut **view), |launch, args| {
            kernel.why_checked(launch, args).unwrap().is_none()
        })
    }

    fn run(
        &self,
        kernel: &KernelHandle,
        on: &Device,
        trial: &Trial,
        data: &[Vec<u32>; 4],
        placement: Placement,
    ) -> Outcome {
        let zeros = vec![0; trial.size[0] * trial.size[1]];
        let contents =
            |place: usize| data.get(place).map_or(&zeros[..], |all| &all[..trial.lens[place].min(CAPACITY)]);
        // SAFETY: each memory holds one buffer, until this returns.
        let mut buffers: [_; 5] = std::array::from_fn(|place| unsafe {
            on.memories[place].hold(&on.backend, contents(place), placement)
        });
        // SAFETY: it is a safe Rust kernel.
        let launched =
            self.with_arguments(trial, buffers.each_mut().map(|own| &mut **own), |launch, args| unsafe {
                on.backend.launch(kernel, launch, args)
            });
        match launched.and_then(|()| on.backend.synchronize()) {
            Ok(()) => Ok([3, 4].map(|place| buffers[place].to_vec().unwrap())),
            Err(error) => Err(error.panic().unwrap_or_else(|| panic!("{error}")).clone().into()),
        }
    }
}

/// Of several threads that panic, any may be named. The same thread must give the same line.
fn compare(got: Outcome, right: Outcome) -> Result<(), String> {
    match (got, right) {
        (Ok(got), Ok(right)) if got == right => Ok(()),
        (Ok(_), Ok(_)) => Err("the results differ".into()),
        (Err(got), Err(right))
            if (got.block, got.thread) != (right.block, right.thread) || got.line == right.line =>
        {
            Ok(())
        }
        (got, right) => {
            Err(format!("it gives {:?}, and the host's compile gives {:?}", got.err(), right.err()))
        }
    }
}
