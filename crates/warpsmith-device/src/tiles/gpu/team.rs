//! A thread's place in its team, and the start and the end of the team's work.

use core::cell::Cell;
use core::mem::MaybeUninit;
use core::panic::Location;

use super::panics::{self, Note};
use super::{hopper, ring, stores};
use crate::backend;
use crate::parameter::Scope;
use crate::tiles::layout::Tensor;
use crate::tiles::plan::{GROUP_ROWS, TilePath, TilePlan, TilePlans};

// The passes in `warpsmith-compiler/src/passes/tiles` answer these.
unsafe extern "C" {
    #[link_name = "warpsmith.has_arch"]
    safe fn has_arch(number: u32, suffix: u32) -> u32;
    /// Gives the answers to the next two, for all that the calling function inlines.
    #[link_name = "warpsmith.tiles.start"]
    safe fn start(team: *const u8, plan: *const u8);
    #[link_name = "warpsmith.tiles.team"]
    safe fn own_team() -> *const u8;
    #[link_name = "warpsmith.tiles.plan"]
    safe fn own_plan() -> *const u8;
    /// Gives back a value in which the threads of a team differ.
    #[link_name = "warpsmith.tiles.own"]
    safe fn own(value: u32) -> u32;
    /// The build fails unless the whole team makes this call, with one value.
    #[link_name = "warpsmith.tiles.agree"]
    safe fn link_agree(value: usize, at: &Location);
    /// The build fails unless these are equal.
    #[link_name = "warpsmith.tiles.same_rows"]
    safe fn same_rows(of_sums: usize, of_kernel: usize, at: &Location);
    /// It does nothing, but LLVM must keep it in one place.
    #[link_name = "warpsmith.tiles.rejoin"]
    safe fn rejoin();
    /// It becomes the operation of the same name, which the body itself may not use.
    #[link_name = "warpsmith.tiles.shuffle_xor"]
    pub safe fn shuffle_xor(word: u32, mask: u32) -> u32;
    #[link_name = "warpsmith.deal"]
    pub safe fn deal();
}

/// What one thread knows of its team. It lives in registers.
pub struct Team {
    role: u32,
    /// Its number among the threads of its block that have the same role.
    pub thread: u32,
    /// That of its warp, in a form that the GPU's assembler knows to be the same in all lanes.
    pub warp: u32,
    /// The number of its block in the team.
    pub part: u32,
    /// The number of the team, and that of all teams.
    place: [u32; 2],
    /// The inputs that have been given a ring.
    pub rings: Cell<usize>,
    pub products: hopper::Products,
    pub held: stores::Held,
    pub has_panicked: Cell<bool>,
    pub note: *mut Note,
}

#[inline(always)]
pub fn team<'t>() -> &'t Team {
    // SAFETY: the compiler puts the address of the running `work`'s variable here, or fails the build.
    unsafe { &*own_team().cast() }
}

#[inline(always)]
pub fn plan() -> &'static TilePlan {
    // SAFETY: as for `team`.
    unsafe { &*own_plan().cast() }
}

#[inline(always)]
pub fn is_hopper() -> bool {
    has_arch(90, const { b'a' as u32 }) != 0
}

/// Whether tiles pass through shared memory. Asking for the architecture first spares the compiler the code of the other paths.
#[inline(always)]
pub fn is_staged() -> bool {
    is_hopper() || has_arch(80, 0) != 0 && !matches!(plan().path, TilePath::Portable)
}

#[inline(always)]
pub fn is_loader() -> bool {
    own(team().role) != 0
}

/// Runs `work`, in which the team's threads may take different branches. Those all end here, before any branch of the body
/// can merge with them, which would hide from the compiler that the threads agree on that one.
#[inline(always)]
pub fn apart<R>(work: impl FnOnce() -> R) -> R {
    let result = work();
    rejoin();
    result
}

/// The same for work that the loader skips.
#[inline(always)]
pub fn computing(work: impl FnOnce()) {
    apart(|| {
        if !is_loader() {
            work();
        }
    });
}

#[inline(always)]
pub fn lane() -> u32 {
    team().thread % 32
}

/// The same number, but LLVM computes nothing from it before this point.
///
/// LLVM would move such work out of the body's loops, and keep dozens of results in registers for a branch that is rare.
#[inline(always)]
pub fn afresh(mut number: u32) -> u32 {
    if is_staged() {
        // SAFETY: it does nothing.
        unsafe { nvidia!("/* {} */", inout(reg32) number, options(nomem)) }
    }
    number
}

/// The first of the 16 rows that this warp has of a tile.
#[inline(always)]
pub fn first_row() -> u32 {
    team().part * (plan().groups * GROUP_ROWS) as u32 + team().warp * 16
}

#[inline(always)]
pub fn shared_start() -> u32 {
    backend::shared_address(backend::shared_base())
}

/// Has the compiler prove that the whole team comes here, with the same `value`.
#[inline(always)]
#[track_caller]
pub fn agree(value: usize) {
    link_agree(value, Location::caller());
}

#[inline(always)]
#[track_caller]
pub fn expect_rows(rows: usize) {
    same_rows(rows, plan().blocks * plan().groups * GROUP_ROWS, Location::caller());
}

#[inline(always)]
pub fn join_team<T>(output: &Tensor<T>, _rows: usize, _: &Scope) -> [u32; 2] {
    ring::prefetch_map(output);
    team().place
}

#[inline(always)]
pub fn sync_warp() {
    // SAFETY: only the staged paths call it, and all lanes of their warps take the same way.
    unsafe { nvidia!("bar.warp.sync -1;") }
}

/// Runs a team's body.
///
/// # Safety
///
/// The launch follows the one of `plans` that belongs to this image.
#[inline(always)]
pub unsafe fn run_tiles(plans: &'static TilePlans, body: impl FnOnce() + Copy) {
    let (thread, plan) = (backend::thread_idx()[0], plan_of(plans));
    if matches!(plan.path, TilePath::Portable) || has_arch(80, 0) == 0 {
        wait_for_launch();
        return work(
            plans,
            body,
            0,
            [thread, thread / 32],
            [backend::block_idx()[0], backend::grid_dim()[0]],
        );
    }
    // SAFETY: all threads of the team meet here, before any of them uses a barrier.
    unsafe {
        ring::set_up_barriers(plan, thread);
        if is_hopper() && plan.blocks > 1 {
            nvidia!("barrier.cluster.arrive.relaxed;", "barrier.cluster.wait;");
        } else {
            backend::sync_block();
        }
    }
    wait_for_launch();
    let (warp, block) =
        (backend::shuffle_lane(thread / 32, 0), [backend::block_idx()[0], backend::grid_dim()[0]]);
    // SAFETY: each warpgroup takes one branch. The block starts with 168 or 128 registers for each thread.
    unsafe {
        if warp < 4 {
            match plan.groups {
                2 if is_hopper() => nvidia!("setmaxnreg.dec.sync.aligned.u32 40;"),
                3 if is_hopper() => nvidia!("setmaxnreg.dec.sync.aligned.u32 32;"),
                _ => {}
            }
            if warp < plan.loaders as u32 {
                work(plans, body, 1, [thread, warp], block);
            }
        } else {
            match plan.groups {
                2 if is_hopper() => nvidia!("setmaxnreg.inc.sync.aligned.u32 232;"),
                3 if is_hopper() => nvidia!("setmaxnreg.inc.sync.aligned.u32 160;"),
                _ => {}
            }
            work(plans, body, 0, [thread - 128, warp - 4], block);
        }
    }
}

/// A kernel on tiles may start early. This waits for the launch before it, and lets the next one start.
#[inline(always)]
fn wait_for_launch() {
    if has_arch(90, 0) != 0 {
        // SAFETY: it only waits.
        unsafe { nvidia!("griddepcontrol.wait;", "griddepcontrol.launch_dependents;") }
    }
}

#[inline(always)]
fn plan_of([hopper, ampere, portable]: &'static TilePlans) -> &'static TilePlan {
    match () {
        () if is_hopper() => hopper,
        () if has_arch(80, 0) != 0 => ampere,
        () => portable,
    }
}

/// The compiler makes its proof in this function, and inlines it afterwards.
#[inline(never)]
fn work(
    plans: &'static TilePlans,
    body: impl FnOnce(),
    role: u32,
    [thread, warp]: [u32; 2],
    [block, all]: [u32; 2],
) {
    let (mut note, plan) = (MaybeUninit::<Note>::uninit(), plan_of(plans));
    let blocks = (plan.blocks as u32).max(1);
    let team = Team {
        role,
        thread: own(thread),
        warp: own(warp),
        part: own(block % blocks),
        place: [block / blocks, all / blocks],
        rings: Cell::new(0),
        products: hopper::Products::new(),
        held: stores::Held::new(),
        has_panicked: Cell::new(false),
        note: note.as_mut_ptr(),
    };
    start((&raw const team).cast(), core::ptr::from_ref(plan).cast());
    if is_hopper() {
        computing(hopper::start_turns);
    }
    panics::contain::<true>(body);
    agree(0);
    if is_hopper() && !is_loader() {
        hopper::finish();
        stores::finish();
    }
    if is_hopper() && plan.blocks > 1 {
        // SAFETY: it only waits. No block may end while another can still reach its barriers.
        unsafe { nvidia!("barrier.cluster.arrive;", "barrier.cluster.wait;") }
    } else if is_staged() && !is_hopper() && is_loader() {
        // SAFETY: it only waits. A thread that ended would take the arrivals of its copies with it.
        unsafe { nvidia!("cp.async.wait_all;") }
    }
    panics::report_noted();
}
