//! What takes work: a backend, a stream or a graph's recorder.

use std::sync::Arc;

use warpsmith_device::__private::RawArg;

use crate::arg::{self, UNSET};
use crate::definition::Defined;
use crate::driver::Op;
use crate::engine::{Access, Allocation, Track, Work, of_another_backend};
use crate::kernel::{Loaded, Source};
use crate::launch::Geometry;
use crate::scratch::with_scratch;
use crate::slice::{bytes_of, same_length};
use crate::trace::span;
use crate::{
    Arg, Buffer, Error, ErrorKind, GpuBackend, Graph, KernelHandle, Launch, Loan, Pod, Recorder, Result,
    Slice, fast, fill, teams,
};

/// The first argument of a typed launcher: a [`GpuBackend`], a [`Stream`](crate::Stream) or a [`Recorder`].
///
/// Its methods queue work, and wait for none. The work runs in order, and after whatever other streams were given
/// earlier that uses the same elements, unless both only read them.
///
/// ```
/// # use warpsmith::{Buffer, Queue, Result, Slice};
/// fn duplicate(on: &impl Queue, input: &Slice<f32>) -> Result<Buffer<f32>> {
///     let mut output = on.allocate(input.len())?;
///     on.copy(input, &mut output)?;
///     Ok(output)
/// }
/// # let gpu = warpsmith::GpuBackend::new(&[])?;
/// assert_eq!(duplicate(&gpu.stream()?, &gpu.upload(&[1.5])?)?.to_vec()?, [1.5]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Queue: Sealed {
    /// The backend that runs the work.
    fn backend(&self) -> &GpuBackend {
        self.target().gpu()
    }

    /// A buffer of `len` elements whose bytes are all zero. In a graph, each replay zeroes it again.
    ///
    /// # Errors
    ///
    /// If the device has too little memory.
    fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.target().allocate(len, true)?;
        if let Target::Recorder(_) = self.target() {
            self.fill(&mut buffer.cast_mut()?, 0u8)?;
        }
        Ok(buffer)
    }

    /// A buffer of `len` elements of no particular value, for one that is written before it is read.
    ///
    /// # Errors
    ///
    /// If the device has too little memory.
    fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.target().allocate(len, false)
    }

    /// Sets every element.
    ///
    /// # Errors
    ///
    /// If the memory is another backend's, or was imported as read-only.
    fn fill<T: Pod>(&self, to: &mut Slice<T>, value: T) -> Result<()> {
        let to = to.extent();
        span!(TRACE, "fill", bytes = to.bytes);
        let ops = fill::ops(to.start, to.bytes, bytemuck::bytes_of(&value));
        // SAFETY: the operations keep within the slice, which is borrowed exclusively.
        unsafe { self.target().transfer(Work::Plain, [to.write()], ops) }
            .map_err(|error| error.during("cannot fill"))
    }

    /// Copies between buffers of this backend, on the device or [pinned](crate::Pinned).
    ///
    /// # Errors
    ///
    /// If the lengths differ, either is another backend's, or `to` was imported as read-only.
    fn copy<T: Pod>(&self, from: &Slice<T>, to: &mut Slice<T>) -> Result<()> {
        same_length(from.len(), to.len())?;
        let (from, to) = (from.extent(), to.extent());
        span!(TRACE, "copy", bytes = to.bytes);
        let op = (to.bytes > 0).then_some(Op::Copy { to: to.start, from: from.start, bytes: to.bytes });
        // SAFETY: both hold that many bytes, and the borrows keep them apart.
        unsafe { self.target().transfer(Work::Copy, [from.read(), to.write()], op.into_iter()) }
            .map_err(|error| error.during("cannot copy"))
    }

    /// Queues a kernel, after checking the arguments against its signature and the shape against the limits.
    ///
    /// # Errors
    ///
    /// If either check fails, or the kernel or a buffer is another backend's. The CPU also reports a panic here.
    ///
    /// # Safety
    ///
    /// A safe Rust kernel asks nothing more. Any other must stay within its buffers, and must not write one that
    /// is passed with [`Arg::buffer`].
    unsafe fn launch(&self, kernel: &KernelHandle, launch: Launch, args: &[Arg]) -> Result<()> {
        if !kernel.owner.is(self.backend()) {
            let error = of_another_backend("a kernel", "Load it on this one");
            return Err(error.during(format_args!("cannot launch `{}`", kernel.name())));
        }
        // SAFETY: passed on from the caller.
        unsafe { self.target().launch(&kernel.loaded, launch, args) }
    }

    /// Queues all the work of a graph.
    ///
    /// # Errors
    ///
    /// Among others, while the host has access to a pinned buffer in a way that the graph conflicts with.
    fn replay(&self, graph: &Graph) -> Result<()> {
        graph.replay(self.target()).map_err(|error| error.during("cannot replay the graph"))
    }

    /// Lets other code read a buffer by its address, in work that is queued here while the loan lives.
    ///
    /// # Errors
    ///
    /// If the memory is another backend's.
    fn lend<'a, T>(&'a self, slice: &'a Slice<T>) -> Result<Loan<'a>> {
        Loan::new(self.target(), slice.extent().read())
    }

    /// Like [`lend`](Self::lend), for work that may write.
    ///
    /// # Errors
    ///
    /// If the memory is another backend's, or was imported as read-only.
    fn lend_mut<'a, T>(&'a self, slice: &'a mut Slice<T>) -> Result<Loan<'a>> {
        Loan::new(self.target(), slice.extent().write())
    }
}

pub(crate) trait Sealed {
    fn target(&self) -> Target<'_>;
}

#[derive(Clone, Copy)]
pub(crate) enum Target<'a> {
    Track(&'a GpuBackend, &'a Track),
    Recorder(&'a Recorder),
}

impl<Q: Queue + ?Sized> Queue for &Q {}

impl<Q: Sealed + ?Sized> Sealed for &Q {
    #[inline]
    fn target(&self) -> Target<'_> {
        Q::target(self)
    }
}

impl Queue for Target<'_> {}

impl Sealed for Target<'_> {
    fn target(&self) -> Target<'_> {
        *self
    }
}

impl<'a> Target<'a> {
    #[inline]
    pub(crate) fn gpu(self) -> &'a GpuBackend {
        match self {
            Self::Track(gpu, _) => gpu,
            Self::Recorder(recorder) => &recorder.gpu,
        }
    }

    fn allocate<T: Pod>(self, len: usize, zeroed: bool) -> Result<Buffer<T>> {
        let track = match self {
            Self::Track(_, track) => track,
            Self::Recorder(recorder) => recorder.gpu.track(),
        };
        Allocation::on_device(self.gpu(), track, bytes_of::<T>(len)?, zeroed).map(Buffer::new)
    }

    /// Fails if `access` is to another backend's memory.
    #[inline]
    pub(crate) fn check_owner(self, access: Access) -> Result<()> {
        if access.extent.allocation().gpu.is(self.gpu()) {
            return Ok(());
        }
        Err(of_another_backend("a buffer", "Copy it over with `to_vec` and `upload`"))
    }

    /// # Safety
    ///
    /// As for [`submit`](Self::submit), but for whose memory it is.
    unsafe fn transfer<const N: usize>(
        self,
        work: Work,
        accesses: [Access; N],
        ops: impl Iterator<Item = Op<'static>>,
    ) -> Result<()> {
        accesses.iter().try_for_each(|access| self.check_owner(*access))?;
        // SAFETY: passed on from the caller.
        unsafe { self.submit(work, accesses.into_iter(), ops) }
    }

    /// # Safety
    ///
    /// The operations are valid, and make only these accesses, which are to this backend's memory and are borrowed.
    #[inline]
    pub(crate) unsafe fn submit<'b, 'c>(
        self,
        work: Work,
        accesses: impl Iterator<Item = Access<'b>> + Clone,
        mut ops: impl Iterator<Item = Op<'c>>,
    ) -> Result<()> {
        match self {
            Self::Track(gpu, track) => track.submit(work, accesses, |stream| {
                // SAFETY: the track orders it after all that it conflicts with, and before all that will.
                ops.try_for_each(|op| unsafe { gpu.driver().run(stream, op) })
            }),
            // SAFETY: passed on from the caller.
            Self::Recorder(recorder) => unsafe { recorder.add(accesses, ops) },
        }
    }

    /// Checks a launch's arguments and its shape, and gives both to `work` in the form that drivers take.
    #[inline]
    pub(crate) fn validated<R>(
        self,
        kernel: &Loaded,
        launch: Launch,
        args: &[Arg],
        work: impl FnOnce(Geometry, &[RawArg]) -> Result<R>,
    ) -> Result<R> {
        let Loaded { signature, function, .. } = kernel;
        let refusal = |error: Error| error.during(format_args!("cannot launch `{}`", signature.name));
        with_scratch(std::iter::repeat_n(UNSET, signature.params.len()), |raw| {
            arg::bind(self, kernel, args, launch.own_shared_bytes(), raw).map_err(refusal)?;
            let mut descriptions = Vec::new();
            let launch = match kernel.has_tiles {
                false => Ok(launch),
                true if launch == Launch::tiles() => {
                    teams::prepare(self.gpu(), kernel, args, raw, &mut descriptions)
                }
                true => Err(Error::new(
                    ErrorKind::InvalidLaunch,
                    "it works on tiles, so it takes `Launch::tiles()`",
                )),
            };
            let geometry =
                launch.and_then(|launch| launch.geometry(signature, function.limits)).map_err(refusal)?;
            if geometry.grid.contains(&0) {
                kernel.check_empty_launch(raw).map_err(refusal)?;
            }
            work(geometry, raw)
        })
    }

    /// # Safety
    ///
    /// As for [`Queue::launch`], and this backend loaded the kernel.
    #[inline(never)]
    unsafe fn launch(self, kernel: &Arc<Loaded>, launch: Launch, args: &[Arg]) -> Result<()> {
        span!(TRACE, "launch", kernel = &*kernel.signature.name);
        self.validated(kernel, launch, args, |geometry, raw| {
            if geometry.grid.contains(&0) {
                return Ok(());
            }
            // Each launch has a word of its own for its grid's barrier, so that launches on two streams never share one.
            let barrier = kernel
                .signature
                .grid_barrier()
                .map(|place| Ok::<_, Error>((place, self.zeros::<u32>(1)?)))
                .transpose()?;
            let word = barrier.as_ref().map(|(_, word)| word.extent().write());
            with_scratch(raw.iter().copied(), |raw| {
                barrier.iter().for_each(|(place, word)| raw[*place].start = word.extent().start);
                let accesses = args.iter().filter_map(Arg::access).chain(word);
                // SAFETY: the arguments and the shape are validated, and the caller vouches for the kernel's code.
                unsafe {
                    fast::choose(kernel, geometry, raw, |op| {
                        self.submit(Work::Kernel, accesses, std::iter::once(op))
                    })
                }
            })
        })
    }

    /// The usual launch costs only what types cannot check. Any other takes the long way, which says what is wrong.
    ///
    /// # Safety
    ///
    /// As for [`Queue::launch`], and the arguments have the types of the kernel's parameters.
    unsafe fn launch_typed(self, source: Source, launch: &Launch, args: &[Arg]) -> Result<()> {
        if let Self::Track(gpu, track) = self
            && let Some(kernel) = gpu.kernels().quick(source.key())
            && kernel.is_plain
            && args.iter().zip(&*kernel.signature.params).all(|(arg, param)| arg.is_usual(gpu, param))
            && let Some(geometry) = launch.line_geometry(&kernel.line).or_else(|| {
                launch
                    .geometry(&kernel.signature, kernel.function.limits)
                    .ok()
                    .filter(|all| !all.grid.contains(&0))
            })
        {
            span!(TRACE, "launch", kernel = &*kernel.signature.name);
            // SAFETY: the arguments and the shape are valid, and the track keeps the launch in order.
            return with_scratch(args.iter().map(Arg::raw), |raw| unsafe {
                fast::choose(kernel, geometry, raw, |op| {
                    track.submit(Work::Kernel, args.iter().filter_map(Arg::access), |stream| {
                        gpu.driver().run(stream, op)
                    })
                })
            });
        }
        // SAFETY: passed on from the caller.
        unsafe { self.launch(&self.gpu().load(source)?, *launch, args) }
    }
}

/// The body of a typed launcher.
///
/// # Errors
///
/// As for [`Kernel::load`](crate::Kernel::load) and [`Queue::launch`].
///
/// # Safety
///
/// The arguments have the types of its parameters. If the kernel is an `unsafe fn` or in another language, its own contract holds.
#[inline]
pub unsafe fn launch<K: Defined>(on: &impl Queue, launch: Launch, args: &[Arg]) -> Result<()> {
    // SAFETY: a safe Rust kernel is sound with any arguments that pass validation. The caller vouches for others.
    unsafe { on.target().launch_typed(K::source(), &launch, args) }
}
