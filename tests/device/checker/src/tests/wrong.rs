use warpsmith::ErrorKind::{self, Deadlock, Divergence, Race, UnwrittenRead};
use warpsmith::check::Action::{self, *};
use warpsmith::check::{Options, Thread};
use warpsmith::{Error, GpuBackend, Launch, Result, Slice};

use super::checker;
use crate::kernels::wrong::{ordering, parts, races, waits};

type Kernel = fn(&GpuBackend, Launch, &mut Slice<u32>, &mut Slice<u32>) -> Result<()>;

/// Short, so that an endless loop takes little time in a debug build.
const OPTIONS: Options = Options::new().patience(1 << 12);

fn run(kernel: Kernel, options: Options, blocks: usize) -> Result<()> {
    let gpu = checker(options);
    kernel(&gpu, Launch::blocks(blocks).shared_bytes(800), &mut gpu.zeros(1024)?, &mut gpu.zeros(1024)?)
}

/// A kernel, and the file that it is in.
struct Case {
    kernel: Kernel,
    module: &'static str,
    name: &'static str,
    source: &'static str,
}

/// A block, a thread in it, and what that does.
type Who = (usize, usize, Action);

impl Case {
    /// The line of the kernel that has the mark.
    fn line(&self, mark: &str) -> Option<u32> {
        let lines = self
            .source
            .lines()
            .zip(1..)
            .skip_while(|(text, _)| !text.contains(&format!("fn {}(", self.name)));
        let is_marked = |text: &str| text.ends_with(&format!("// [{mark}]")) || text.ends_with("// [both]");
        lines.take_while(|(text, _)| *text != "}").find(|(text, _)| is_marked(text)).map(|(_, line)| line)
    }

    fn assert_thread(&self, error: &Error, found: &Thread, (block, thread, action): Who, mark: &str) {
        let [x, y, z] = found.thread;
        assert_eq!(
            (found.block, (x + 8 * y, z), found.action),
            ([block, 0, 0], (thread, 0), action),
            "{error}"
        );
        assert_eq!(found.location.as_ref().map(|at| at.line), self.line(mark), "{error}");
        let mut words = vec![format!("thread {:?} of block {:?}", found.thread, found.block)];
        words.extend(self.line(mark).map(|line| format!("src/kernels/wrong/{}.rs:{line}\n", self.module)));
        assert!(words.iter().all(|words| error.to_string().contains(words)), "{words:?} in {error}");
    }

    /// `element` is `name[index]`, or empty.
    fn assert_report(&self, error: &Error, kind: ErrorKind, element: &str, threads: &[Who]) {
        assert_eq!(error.kind(), kind, "{error}");
        let report = error.report().unwrap();
        assert_eq!(report.kernel, format!("wrong::{}::{}", self.module, self.name));
        let found = report.element.as_ref().map_or(String::new(), |e| format!("{}[{}]", e.name, e.index));
        assert_eq!(found, element, "{error}");
        assert!(
            report.element.iter().all(|e| e.is_shared != ["data", "flags"].contains(&&*e.name)),
            "{error}"
        );
        assert!(error.to_string().contains(element) && error.to_string().contains(&report.kernel), "{error}");
        assert_eq!(1 + report.second.iter().len(), threads.len(), "{error}");
        for ((found, who), mark) in
            [&report.first].into_iter().chain(&report.second).zip(threads).zip(["first", "second"])
        {
            self.assert_thread(error, found, *who, mark);
        }
    }

    /// The default schedule gives exactly this report. Every other gives one of the same kind, and the same twice.
    fn is_caught(&self, kind: ErrorKind, element: &str, threads: &[Who]) {
        self.assert_report(&run(self.kernel, OPTIONS, 4).expect_err("it has a bug"), kind, element, threads);
        for options in (0..4).flat_map(|seed| [32, 64].map(|lanes| OPTIONS.seed(seed).warp_size(lanes))) {
            let [error, again] =
                [(); 2].map(|()| run(self.kernel, options, 4).expect_err(&options.to_string()));
            assert_eq!((error.kind(), error.report()), (kind, again.report()), "{error}");
        }
    }
}

macro_rules! case {
    ($module:ident::$kernel:ident) => {
        Case {
            kernel: $module::$kernel,
            module: stringify!($module),
            name: stringify!($kernel),
            source: include_str!(concat!("../kernels/wrong/", stringify!($module), ".rs")),
        }
    };
}

macro_rules! wrong {
    ($($module:ident::$kernel:ident => $kind:ident $element:literal, $($who:expr),+;)*) => {$(
        #[test]
        fn $kernel() {
            case!($module::$kernel).is_caught($kind, $element, &[$($who),+]);
        }
    )*};
}

wrong! {
    races::no_barrier => Race "tile[64]", (0, 63, Read), (0, 64, Write);
    races::no_barrier_before_reuse => Race "tile[0]", (0, 0, Write), (0, 1, Read);
    races::scan_in_place => Race "tile[0]", (0, 0, Write), (0, 1, Read);
    races::lanes_in_step => Race "tile[1]", (0, 0, Read), (0, 1, Write);
    races::warp_barrier_for_block => Race "tile[3]", (0, 3, Write), (0, 100, Read);
    races::shuffle_as_barrier => Race "tile[1]", (0, 1, Write), (0, 0, Read);
    races::all_write_one => Race "tile[5]", (0, 0, Write), (0, 1, Write);
    races::plain_histogram => Race "tile[0]", (0, 0, Write), (0, 70, Read);
    races::sum_read_too_early => Race "tile[9]", (0, 0, AtomicWrite), (0, 127, Read);
    races::zeroed_too_late => Race "tile[0]", (0, 0, Write), (0, 1, AtomicWrite);
    races::writer_among_readers => Race "tile[7]", (0, 0, Read), (0, 127, Write);
    races::overlapping_vectors => Race "tile[14]", (0, 1, Write), (0, 90, Write);
    races::transpose_without_barrier => Race "tile[1]", (1, 1, Write), (1, 8, Read);
    races::launch_sized_overlap => Race "words[0]", (0, 0, Write), (0, 100, Write);
    races::scratch_still_in_use => Race "tile[0]", (0, 31, Write), (0, 127, Read);
    races::thread_index_for_global => Race "data[0]", (0, 0, Write), (1, 0, Write);
    races::plain_counter => Race "data[0]", (0, 0, Write), (1, 0, Read);
    races::barrier_for_grid => Race "data[127]", (0, 127, Write), (1, 0, Read);
    races::stencil_in_place => Race "data[1]", (0, 0, Read), (0, 1, Write);
    races::read_by_an_earlier_block => Race "data[600]", (0, 127, Read), (3, 0, Write);
    races::scatter_from_each => Race "flags[0]", (0, 0, Write), (0, 1, Write);
    races::never_written => UnwrittenRead "tile[100]", (0, 100, Read);
    races::bins_not_zeroed => UnwrittenRead "tile[2]", (0, 0, AtomicWrite);
    races::written_by_an_earlier_block => UnwrittenRead "tile[3]", (1, 0, Read);
    races::unwritten_index => UnwrittenRead "tile[4]", (0, 0, Read);

    ordering::relaxed_message => Race "data[1]", (0, 0, Write), (1, 2, Read);
    ordering::release_without_acquire => Race "data[1]", (0, 0, Write), (1, 2, Read);
    ordering::acquire_without_release => Race "data[1]", (0, 0, Write), (1, 2, Read);
    ordering::written_after_release => Race "data[1]", (0, 0, Write), (1, 2, Read);
    ordering::fence_after_flag => Race "data[1]", (0, 0, Write), (1, 2, Read);
    ordering::fence_before_wait => Race "data[1]", (0, 0, Write), (1, 2, Read);
    ordering::narrow_release_fence => Race "data[1]", (0, 0, Write), (1, 2, Read);
    ordering::fence_before_atomic_data => Race "data[1]", (0, 0, AtomicWrite), (1, 2, Read);
    ordering::narrow_flag => Race "flags[0]", (0, 0, BlockAtomicWrite), (1, 2, AtomicRead);
    ordering::plain_flag => Race "flags[0]", (0, 0, Read), (1, 2, Write);
    ordering::store_ends_the_release => Race "data[1]", (0, 0, Write), (1, 2, Read);
    ordering::narrow_counter => Race "data[2]", (0, 0, BlockAtomicWrite), (1, 0, BlockAtomicWrite);
    ordering::narrow_acquire_fence => Race "data[0]", (0, 0, Write), (3, 0, Read);
    ordering::release_before_barrier => Race "data[77]", (0, 77, Write), (1, 0, Read);
    ordering::acquire_for_one_thread => Race "data[1]", (0, 0, Write), (1, 1, Read);
    ordering::relaxed_unlock => Race "data[0]", (0, 0, Write), (0, 1, Read);
    ordering::two_locks_for_one => Race "data[0]", (1, 127, Write), (2, 0, Read);
    ordering::one_reader_is_silent => Race "data[5]", (1, 42, Read), (2, 44, Write);

    waits::return_before_barrier => Divergence "", (3, 0, Barrier), (3, 116, End);
    parts::whole_and_byte => Race "data[5]", (0, 3, Write), (0, 70, Read);
    parts::many_reads_and_a_byte => Race "tile[2]", (0, 0, Read), (0, 70, Write);
    parts::overlapping_triples => Race "data[1]", (0, 3, Write), (0, 70, Write);
    parts::field_and_whole => Race "data[9]", (0, 0, AtomicWrite), (0, 1, Read);
    parts::atomics_of_two_sizes => Race "data[2]", (0, 0, AtomicWrite), (0, 1, AtomicWrite);
    parts::unwritten_half => UnwrittenRead "tile[9]", (0, 9, Read);
    waits::barrier_in_each_arm => Divergence "", (0, 0, Barrier), (0, 40, Barrier);
    waits::barrier_in_uneven_loop => Divergence "", (0, 0, Barrier), (0, 72, End);
    waits::shuffle_in_branch => Divergence "", (0, 0, WarpOperation), (0, 16, End);
    waits::ballot_in_each_arm => Divergence "", (0, 64, WarpOperation), (0, 70, WarpOperation);
    waits::block_reduce_in_branch => Divergence "", (0, 0, Barrier), (0, 64, End);
    waits::shuffle_against_barrier => Deadlock "", (0, 0, WarpOperation), (0, 5, Barrier);
    waits::flag_never_set => Deadlock "flags[3]", (1, 72, AtomicRead);
    waits::plain_flag_never_set => Deadlock "flags[3]", (0, 1, Read);
    waits::flag_behind_barrier => Deadlock "flags[0]", (0, 0, AtomicRead), (0, 1, Barrier);
    waits::lock_never_released => Deadlock "flags[1]", (1, 0, AtomicRead), (2, 0, AtomicRead);
    waits::locks_in_opposite_orders => Deadlock "flags[1]", (0, 0, AtomicWrite), (0, 1, AtomicWrite);
    waits::wait_for_the_next_block => Deadlock "flags[3]", (2, 0, AtomicRead);
    waits::polls_under_a_lock => Deadlock "flags[0]", (0, 0, AtomicWrite);
}

#[test]
fn assumes_32_lanes() -> Result<()> {
    let case = case!(waits::assumes_32_lanes);
    let error = run(case.kernel, OPTIONS.warp_size(64), 4).unwrap_err();
    case.assert_report(&error, Divergence, "", &[(0, 0, WarpOperation), (0, 32, End)]);
    run(case.kernel, OPTIONS, 4)
}

#[test]
fn grid_barrier() -> Result<()> {
    let case = case!(waits::grid_barrier);
    let error = run(case.kernel, OPTIONS, 1000).unwrap_err();
    case.assert_report(&error, Deadlock, "flags[0]", &[(0, 0, AtomicRead), (0, 1, Barrier)]);
    for (blocks, seed) in [(2, 0), (2, 1), (4, 2), (8, 0), (8, 3)] {
        let error = run(case.kernel, OPTIONS.seed(seed), blocks).unwrap_err();
        assert!(error.kind() == Deadlock && error.to_string().contains("for a later block"), "{error}");
    }
    run(case.kernel, OPTIONS, 1)
}

/// Which of its threads the last sample finds is not part of the promise.
#[test]
fn barrier_loop_never_ends() {
    let error = run(waits::barrier_loop_never_ends, OPTIONS, 1).unwrap_err();
    let element = error.report().unwrap().element.as_ref().unwrap();
    assert_eq!((error.kind(), &*element.name, element.index), (Deadlock, "tile", 0), "{error}");
}

#[test]
fn an_endless_loop_is_found_with_the_usual_patience() {
    assert_eq!(run(waits::flag_behind_barrier, Options::new(), 4).unwrap_err().kind(), Deadlock);
}

#[test]
fn a_report_says_what_to_do_and_how_to_see_it_again() {
    let message = run(races::all_write_one, Options::new().warp_size(64), 1).unwrap_err().to_string();
    let line = case!(races::all_write_one).line("first").unwrap();
    let expected = format!(
        "kernel `wrong::races::all_write_one` has a race on `tile[5]` in shared memory:\n  \
         thread [0, 0, 0] of block [0, 0, 0] writes at tests/device/checker/src/kernels/wrong/races.rs:{line}\n  \
         thread [1, 0, 0] of block [0, 0, 0] writes at tests/device/checker/src/kernels/wrong/races.rs:{line}\n\
         The lanes of a warp do not run in step. Put `sync_warp` or `sync_block` between the accesses, or use \
         atomics. Found with WARPSMITH_DEVICE=check:warp_size=64"
    );
    assert_eq!(message, expected);
}

#[test]
fn a_race_between_atomics_names_its_cause() {
    let message = run(parts::atomics_of_two_sizes, OPTIONS, 1).unwrap_err().to_string();
    assert!(message.contains("Atomics of different sizes"), "{message}");
}
