//! What the compiler's CPU code and the CPU driver agree on.
//!
//! The code is linked into the program, so both sides always come from one release.

use std::ffi::{c_char, c_void};

use crate::elf::{Sections, number};

/// The one function that each part of a module's CPU code exports. It takes the function that gives the calling thread's worker, and
/// a place for the number of variants. It returns the first variant.
pub type Open = unsafe extern "C" fn(extern "C" fn() -> *mut Worker, &mut usize) -> *const Variant;

/// The bytes before and after a block's shared memory that the code may read, and write back unchanged.
pub const SHARED_PADDING: usize = 1024;

/// A row of fewer threads would leave most lanes of a vector idle.
pub const NARROWEST_ROW: u32 = 4;

/// The most blocks that one call runs, so that their threads can be counted in 31 bits.
pub const MOST_BLOCKS: usize = 1 << 20;

/// The alignment of [`Worker::frames`].
pub const FRAME_ALIGN: usize = 128;

/// The instructions that a variant may use. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub enum Level {
    /// What every processor of the architecture has.
    Baseline,
    /// x86-64-v3 with AVX2, or the vectors of AArch64.
    Vectors,
    /// x86-64-v4 with AVX-512.
    WideVectors,
}

/// One compiled form of a kernel. It runs the block's threads in *gangs*: groups of `lanes` threads that move in step.
#[repr(C)]
pub struct Variant {
    /// The kernel's `Signature::id`.
    pub kernel: u64,
    /// Gives the text of the [fast entry](crate::fast) that it is made from, if it is.
    pub fast_entry: Option<extern "C" fn() -> *const c_char>,
    /// Runs the blocks that the worker names.
    pub run: unsafe extern "C" fn(*mut Worker),
    /// The memory in which a gang keeps its local arrays, and its values while it waits.
    pub frame_bytes: usize,
    /// The instructions that it uses.
    pub level: Level,
    /// The threads in a gang. A row of a block starts a new gang, unless a gang is a warp.
    pub lanes: u32,
    /// Whether a gang is a warp. A block whose shape is not declared must then be one row, or a whole number of warps wide.
    pub is_warp: bool,
    /// Whether a gang can hold the threads of several blocks, whatever their shape.
    pub joins_blocks: bool,
    /// Whether gangs wait for each other, so that each needs a frame and a state of its own.
    pub waits: bool,
    /// Whether the kernel can print.
    pub prints: bool,
    /// Whether it can wait at the grid's barrier. A call then runs only one block.
    pub meets_grid: bool,
}

/// What the code knows of its launch, and what it shares with the thread of the host that runs it.
#[repr(C)]
pub struct Worker {
    /// For each parameter the address of its value or first element, its length, and its width.
    pub args: *const c_void,
    /// The block's shared memory.
    pub shared: *mut u8,
    /// Its size.
    pub shared_bytes: usize,
    /// The frames of the gangs.
    pub frames: *mut u8,
    /// For each gang, the place where it goes on times [`state::PLACE`], plus what it waits for.
    pub states: *mut u32,
    /// For each gang of one thread, its part in a warp operation.
    pub offers: *mut Offer,
    /// Where a thread describes its panic.
    pub record: *mut c_void,
    /// Has the host serve a request. The answer to [`Request::OpenText`] is an address.
    pub ask: unsafe extern "C" fn(*mut Worker, Request, usize) -> *mut u8,
    /// A hash of the address and the result of the last atomic.
    pub last_poll: u64,
    /// The blocks of the launch.
    pub grid: [u32; 3],
    /// The threads of a block.
    pub shape: [u32; 3],
    /// The first block to run. The code moves it on whenever the host may look.
    pub block: [u32; 3],
    /// The `x` of the block after the last one to run.
    pub end: u32,
    /// The number of gangs in a block.
    pub gangs: u32,
    /// The thread that makes a call or a request, counted along x, then y, then z.
    pub thread: u32,
}

/// What the code can ask of the host. Each request comes with a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Request {
    /// No gang can go on, and not all of them wait at a barrier. The host clears the waits of those that may.
    Release,
    /// The record holds a panic. The request never returns.
    Panic,
    /// Gives room for a text of that many bytes.
    OpenText,
    /// Prints the text that was opened last, to standard error if the number is 1.
    PrintText,
    /// The block has reached the grid's barrier. The request returns when all others have reached it too, or have ended.
    AwaitGrid,
}

/// A thread's part in a warp operation.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Offer {
    /// What it gives to the others.
    pub word: u32,
    /// The lane that a shuffle reads.
    pub lane: u32,
    /// What the host gives back.
    pub answer: u64,
}

/// What a gang waits for. A gang with none of these bits can run.
#[expect(missing_docs, reason = "the names say it all")]
pub mod state {
    pub const ENDED: u32 = 1;
    pub const BARRIER: u32 = 2;
    /// It may be waiting in a loop, and has given up its turn.
    pub const PAUSED: u32 = 4;
    pub const WARP_BARRIER: u32 = 8;
    pub const SHUFFLE: u32 = 16;
    pub const BALLOT: u32 = 32;
    pub const MATCH: u32 = 64;
    pub const ANY: u32 = PLACE - 1;
    pub const PLACE: u32 = 128;
}

/// The symbols that an ELF object file uses and does not define.
pub fn undefined_symbols(object: &[u8]) -> Option<Vec<&str>> {
    const SYMBOLS: usize = 2;
    let sections = Sections::of(object)?;
    let header = sections.headers.iter().find(|header| number::<4>(*header, 4) == Some(SYMBOLS))?;
    let (names, symbols) = (sections.names(header)?, sections.content(header)?.as_chunks::<24>().0);
    let undefined = symbols.iter().skip(1).filter(|symbol| number::<2>(*symbol, 6) == Some(0));
    undefined.map(|symbol| sections.name(names, symbol)).collect()
}
