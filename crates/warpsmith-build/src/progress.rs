//! Says which files are being compiled.
//!
//! Cargo hides what a build script prints, so this goes to `cargo warpsmith` if that started the build, and else
//! straight to Cargo's terminal once the build has proved long.

use std::fmt;
use std::fs::File;
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use crate::cargo;

/// Names a file that takes each [`Step`] as a line. It is private to Warpsmith.
pub const VARIABLE: &str = "__WARPSMITH_PROGRESS";
/// A shorter build says nothing on Cargo's terminal.
const PATIENCE: Duration = Duration::from_secs(2);

/// Takes the steps of this process's own builds.
pub static LISTENER: OnceLock<Box<dyn Fn(Step) + Send + Sync>> = OnceLock::new();

/// The start or the end of the work on one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// Whether it is the end.
    pub is_end: bool,
    /// How many files have started so far, or for an end how many have ended.
    pub number: usize,
    /// How many there are.
    pub total: usize,
    /// The file, on one line.
    pub file: String,
}

impl Step {
    /// Reads what [`Display`](fmt::Display) writes.
    pub fn parse(line: &str) -> Option<Self> {
        let [word, number, total, file] = Vec::from_iter(line.splitn(4, ' '))[..] else { return None };
        Some(Self {
            is_end: word == "end",
            number: number.parse().ok()?,
            total: total.parse().ok()?,
            file: file.into(),
        })
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { is_end, number, total, file } = self;
        write!(f, "{} {number} {total} {file}", if *is_end { "end" } else { "start" })
    }
}

/// Follows the jobs of some files. A file starts with its first job, and ends with its last.
pub struct Progress<'a> {
    /// Each with the number of its jobs.
    files: Vec<(&'a Path, usize)>,
    /// How many of each file's jobs have started and ended, and then the same for whole files.
    counts: Mutex<(Vec<[usize; 2]>, [usize; 2])>,
    steps: mpsc::Sender<Step>,
}

impl<'a> Progress<'a> {
    /// Runs `work`, whose jobs belong to the files at `paths`, one entry for each.
    pub fn of<R>(paths: impl Iterator<Item = &'a Path>, work: impl FnOnce(&Self) -> R) -> R {
        let mut paths = Vec::from_iter(paths);
        paths.sort_by_key(|path| path.as_os_str());
        let files = Vec::from_iter(
            paths.chunk_by(|a, b| a.as_os_str() == b.as_os_str()).map(|same| (same[0], same.len())),
        );
        let (steps, received) = mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(|| show(received));
            work(&Self { counts: Mutex::new((vec![[0; 2]; files.len()], [0; 2])), files, steps })
        })
    }

    /// Runs one of the jobs of the file at `path`.
    pub fn job<R>(&self, path: &Path, work: impl FnOnce() -> R) -> R {
        let index = self.files.partition_point(|(other, _)| other.as_os_str() < path.as_os_str());
        self.count(index, false);
        let result = work();
        self.count(index, true);
        result
    }

    fn count(&self, index: usize, is_end: bool) {
        let ((path, jobs), side) = (self.files[index], usize::from(is_end));
        let (of_jobs, of_files) = &mut *self.counts.lock().expect("nothing panics under it");
        of_jobs[index][side] += 1;
        if of_jobs[index][side] == if is_end { jobs } else { 1 } {
            of_files[side] += 1;
            let file = path.display().to_string().replace(char::is_control, "?");
            let _ = self.steps.send(Step { is_end, number: of_files[side], total: self.files.len(), file });
        }
    }
}

/// Progress that cannot be shown is no reason to fail a build.
fn show(steps: mpsc::Receiver<Step>) {
    if let Some(listener) = LISTENER.get() {
        steps.into_iter().for_each(listener);
    } else if let Some(path) = cargo::unwatched_env(VARIABLE) {
        let Ok(mut file) = File::options().append(true).open(path) else { return };
        steps.into_iter().for_each(|step| drop(file.write_all(format!("{step}\n").as_bytes())));
    } else if let Some(terminal) = cargos_terminal() {
        show_if_long(&steps, PATIENCE, terminal);
    }
}

fn show_if_long(steps: &mpsc::Receiver<Step>, patience: Duration, mut terminal: impl Write) {
    let (start, mut running) = (std::time::Instant::now(), Vec::<Step>::new());
    loop {
        match steps.recv_timeout(patience.saturating_sub(start.elapsed())) {
            Ok(step) if step.is_end => running.retain(|other| other.file != step.file),
            Ok(step) => running.push(step),
            Err(RecvTimeoutError::Timeout) => break,
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
    for Step { number, total, file, .. } in running.into_iter().chain(steps).filter(|step| !step.is_end) {
        // The line takes the place of Cargo's bar, which Cargo draws again.
        let _ =
            terminal.write_all(format!("\r\x1b[K{:>12} {file} ({number}/{total})\n", "Kernels").as_bytes());
    }
}

/// Cargo's standard error, if that is a terminal on which it shows progress itself. Only Linux tells.
///
/// `/dev/tty` would not do: that is also there when an editor in the terminal runs Cargo.
fn cargos_terminal() -> Option<File> {
    #[cfg(unix)]
    let parent = Some(std::os::unix::process::parent_id());
    #[cfg(not(unix))]
    let parent = None::<u32>;
    let cargo = Path::new("/proc").join(parent.filter(|_| cargo::out_dir().is_some())?.to_string());
    let is = |name, value: &str| cargo::unwatched_env(name).is_some_and(|own| own == value);
    let arguments = std::fs::read(cargo.join("cmdline")).ok()?;
    let mut options = arguments.split(|&byte| byte == 0).take_while(|word| word != b"--");
    let is_quiet = options.any(|word| word == b"-q" || word == b"--quiet")
        || is("CARGO_TERM_QUIET", "true")
        || is("CARGO_TERM_PROGRESS_WHEN", "never")
        || is("TERM", "dumb");
    let device = cargo.join("fd/2").read_link().ok().filter(|path| !is_quiet && path.starts_with("/dev"))?;
    File::options().write(true).open(device).ok().filter(IsTerminal::is_terminal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_starts_with_its_first_job_and_ends_with_its_last() {
        let ([a, b], (steps, received)) = (["a b.cu", "b.cu"].map(Path::new), mpsc::channel());
        let progress =
            Progress { files: vec![(a, 2), (b, 1)], counts: Mutex::new((vec![[0; 2]; 2], [0; 2])), steps };
        [a, b, a].into_iter().for_each(|path| progress.job(path, || ()));
        let lines = Vec::from_iter(received.try_iter().map(|step| step.to_string()));
        assert_eq!(lines, ["start 1 2 a b.cu", "start 2 2 b.cu", "end 1 2 b.cu", "end 2 2 a b.cu"]);
        assert_eq!(
            Step::parse(&lines[3]),
            Some(Step { is_end: true, number: 2, total: 2, file: "a b.cu".into() })
        );
    }

    #[test]
    fn a_short_build_says_nothing() {
        let ((steps, received), mut shown) = (mpsc::channel(), Vec::new());
        steps.send(Step::parse("start 1 1 a.cu").unwrap()).unwrap();
        drop(steps);
        show_if_long(&received, Duration::from_secs(60), &mut shown);
        assert_eq!(shown, b"");
    }
}
