//! A short test with known answers, which a device must pass before it is used. Drivers miscompile, and few can be tried in advance.
//!
//! It runs the first time that a device is met with a version of its driver, and the verdict is kept in the cache.

mod questions;

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use questions::{BLOCKS, THREADS, WORDS, mix};
use warpsmith_device::__private::RawArg;
use warpsmith_image::{Arch, Signature};

use super::remembered;
use crate::Result;
use crate::driver::{Driver, Handle, Op, OpenFile};
use crate::kernel::Loaded;
use crate::launch::Geometry;

#[cfg(not(target_os = "macos"))]
const IMAGE: (Arch, &[u8]) = (Arch::Vulkan, include_bytes!("vulkan.shaders"));
#[cfg(target_os = "macos")]
const IMAGE: (Arch, &[u8]) = (Arch::Metal, include_bytes!("metal.shaders"));

/// Each kernel, with its shared memory and with what a thread is to leave.
type Question = (&'static str, usize, fn(u32) -> [u32; WORDS]);
const QUESTIONS: [Question; 4] = [
    ("integers", 0, questions::integers),
    ("floats", 0, questions::floats),
    ("meetings", 68, meetings),
    ("rounds", 4, rounds),
];

const PASSED: &str = "passed";
/// The file has this once for each run that has started and not come back. One such run may only have been interrupted.
const STARTED: &str = "started ";

static IS_AFRESH: AtomicBool = AtomicBool::new(false);

/// From now on, this process runs the test whatever verdict is kept.
pub fn test_devices_afresh() {
    IS_AFRESH.store(true, Ordering::Relaxed);
}

fn meetings(thread: u32) -> [u32; WORDS] {
    let settled = |own| {
        std::iter::successors(Some(own), |own| Some(mix(*own))).find(|own| own % 5 == 0).expect("it goes on")
    };
    let (first, mut words) = (thread - thread % THREADS, [0; WORDS]);
    let votes = (0..32).map(|lane| u32::from(settled(thread & !31 | lane) % 2 == 0) << lane).sum();
    words[..4].copy_from_slice(&[
        mix(thread ^ (THREADS - 1)) % 256,
        (first..first + THREADS).sum(),
        settled(thread ^ 19),
        votes,
    ]);
    words
}

fn rounds(thread: u32) -> [u32; WORDS] {
    let (own, mut words) = (thread % THREADS, [0; WORDS]);
    if own % 3 != 0 {
        let running = (0..32).map(|lane| u32::from((own & !31 | lane) % 3 != 0) << lane).sum();
        words[..3].copy_from_slice(&[THREADS - 1 - own, THREADS, running]);
    }
    words
}

/// Says why the device must not be used, if it fails now or has failed before. `version` tells its driver from every other.
pub(in crate::driver) fn check(driver: &dyn Driver, version: &str) -> Result<(), String> {
    let path = remembered::path("verdict", (&driver.device().name, version, IMAGE));
    let open = |path| File::options().read(true).write(true).create(true).truncate(false).open(path).ok();
    // Without a file it runs each time. With the lock, a run that has started and is not over is one whose process has ended.
    let (mut file, mut verdict) = (path.and_then(open).filter(|file| file.lock().is_ok()), String::new());
    if !IS_AFRESH.load(Ordering::Relaxed) {
        file.iter_mut().for_each(|file| drop(file.read_to_string(&mut verdict)));
    }
    let mut keep = |text: &str| {
        let write = |file: &mut File| file.set_len(0).and(file.rewind()).and(file.write_all(text.as_bytes()));
        file.iter_mut().for_each(|file| drop(write(file)));
    };
    if verdict.is_empty() || verdict == STARTED {
        keep(&(verdict + STARTED));
        // An error, such as a full device, says nothing of the next run.
        verdict = run(driver)
            .inspect_err(|_| keep(""))
            .map_err(|error| format!("the test of its driver could not run: {error}"))?;
        keep(&verdict);
    }
    let why = match &*verdict {
        PASSED => return Ok(()),
        twice if twice.starts_with(STARTED) => "it ended or hung the process twice",
        wrong => wrong,
    };
    Err(format!(
        "its driver fails a test with known answers: {why}. Update the driver. `cargo warpsmith doctor` runs the test again"
    ))
}

/// Returns the verdict.
fn run(driver: &dyn Driver) -> Result<String> {
    let stream = driver.create_stream()?;
    // SAFETY: the image is this crate's own, and each handle is released only when all work is over.
    unsafe {
        let verdict = driver.open_file(IMAGE.1).and_then(|file| {
            let wrong =
                QUESTIONS.iter().find_map(|question| ask(driver, stream, &file, question).transpose());
            driver.close_file(&file);
            wrong.unwrap_or(Ok(PASSED.into()))
        });
        driver.destroy_stream(stream);
        verdict
    }
}

/// Describes the first wrong answer, if there is one. No work is left when it returns.
///
/// # Safety
///
/// The stream and the file are the driver's, and the file is the test's image.
unsafe fn ask(
    driver: &dyn Driver,
    stream: Handle,
    file: &OpenFile,
    &(name, shared_bytes, answer): &Question,
) -> Result<Option<String>> {
    let text = format!("kernel {name} {name} 0 0 0 {shared_bytes} 0 -\nparam out SliceMut {} 4", 4 * WORDS);
    let (signature, mut got) = (
        Signature::parse_list(&text).expect("it is right").remove(0),
        vec![[0u32; WORDS]; (THREADS * BLOCKS) as usize],
    );
    let (geometry, bytes) =
        (Geometry { grid: [BLOCKS, 1, 1], block: [THREADS, 1, 1], shared_bytes }, size_of_val(&*got));
    // SAFETY: the kernel has this signature and these blocks, and writes only the buffer, which is freed after the wait.
    unsafe {
        let kernel = Arc::new(Loaded::new(signature.clone(), None, driver.load_from(file, &signature)?));
        let start = driver.allocate(stream, bytes, true)?;
        let args = [RawArg { start, len: got.len(), width: 0 }];
        let ops = [
            Op::Launch { kernel: &kernel, geometry, args: &args },
            Op::Copy { to: got.as_mut_ptr().cast(), from: start, bytes },
        ];
        let outcome =
            ops.into_iter().try_for_each(|op| driver.run(stream, op)).and(driver.wait_for_stream(stream));
        driver.free(stream, start, bytes);
        outcome?;
    }
    Ok((0..).zip(got).find_map(|(thread, words)| {
        let (word, (got, right)) =
            words.into_iter().zip(answer(thread)).enumerate().find(|(_, (got, right))| got != right)?;
        Some(format!("word {word} of thread {thread} in `{name}` is {got:#x}, and not {right:#x}"))
    }))
}
