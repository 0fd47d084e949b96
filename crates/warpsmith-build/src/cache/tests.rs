use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use super::*;

/// A cache, and a job that copies one input file.
struct Fixture {
    _folder: tempfile::TempDir,
    cache: Cache,
    input: PathBuf,
    runs: AtomicUsize,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (cache, input) = (Cache::at(folder.path()).unwrap(), folder.path().join("input"));
        fs::write(&input, "one").unwrap();
        Self { _folder: folder, cache, input, runs: AtomicUsize::new(0) }
    }

    fn run(&self, meanwhile: impl FnOnce() -> Result<(), String>) -> Result<Entry, String> {
        self.cache.get_or_create(&Key::new("copy"), |folder| {
            self.runs.fetch_add(1, SeqCst);
            fs::copy(&self.input, folder.join("output")).unwrap();
            meanwhile()?;
            Ok(Some(Inputs { files: vec![self.input.clone()], variables: vec![] }))
        })
    }

    /// The output, and how many times the job has run.
    fn result(&self) -> (String, usize) {
        let entry = self.run(|| Ok(())).unwrap();
        (fs::read_to_string(entry.folder.join("output")).unwrap(), self.runs.load(SeqCst))
    }
}

#[test]
fn an_edit_runs_the_job_and_undoing_it_does_not() {
    let fixture = Fixture::new();
    assert_eq!([fixture.result(), fixture.result()], [("one".into(), 1), ("one".into(), 1)]);
    fs::write(&fixture.input, "two").unwrap();
    assert_eq!(fixture.result(), ("two".into(), 2));
    fs::write(&fixture.input, "one").unwrap();
    assert_eq!(fixture.result(), ("one".into(), 2));
}

#[test]
fn a_failure_is_not_stored() {
    let fixture = Fixture::new();
    assert_eq!(fixture.run(|| Err("broken".into())).err().unwrap(), "broken");
    assert_eq!(fixture.result(), ("one".into(), 2));
}

#[test]
fn a_corrupt_entry_is_rebuilt() {
    let fixture = Fixture::new();
    fs::write(fixture.run(|| Ok(())).unwrap().folder.join("output"), "owe").unwrap();
    assert_eq!([fixture.result(), fixture.result()], [("one".into(), 2), ("one".into(), 2)]);
}

#[test]
fn an_input_that_changes_under_the_compiler_does_not_poison_the_cache() {
    let fixture = Fixture::new();
    let edit = || {
        std::thread::sleep(Duration::from_millis(30));
        fs::write(&fixture.input, "two").map_err(|error| error.to_string())
    };
    drop(fixture.run(edit).unwrap());
    assert_eq!(fixture.result(), ("two".into(), 2));
}

#[test]
fn equal_jobs_at_once_run_once() {
    let fixture = Fixture::new();
    let slowly = || {
        std::thread::sleep(Duration::from_millis(50));
        Ok(())
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| drop(fixture.run(slowly).unwrap()));
        }
    });
    assert_eq!(fixture.result(), ("one".into(), 1));
}
