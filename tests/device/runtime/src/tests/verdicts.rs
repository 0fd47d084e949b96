//! The test with known answers, which a device for shaders must pass before it is used.

use std::fs;
use std::process::Command;

use tempfile::TempDir;
use test_support::{assert_has, is_skipped_unless};
use warpsmith::GpuBackend;

use super::{gpu, modules};

/// It runs itself in child processes, which have a cache of their own.
#[test]
fn a_verdict_is_kept_and_a_device_that_has_failed_is_refused() {
    if std::env::var_os("SUITE_OPENS").is_some() {
        return println!("outcome: {:?}", GpuBackend::new(modules()).map(drop));
    }
    if is_skipped_unless(gpu().device().arch.has_shaders(), "Vulkan or Metal") {
        return;
    }
    let cache = TempDir::new().unwrap();
    let open = || {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["a_verdict_is_kept", "--nocapture"]).env("SUITE_OPENS", "1");
        String::from_utf8(child.env("WARPSMITH_CACHE", cache.path()).output().unwrap().stdout).unwrap()
    };
    assert_has(&open(), &["outcome: Ok"]);
    let mut files = cache.path().join("devices").read_dir().unwrap().map(|item| item.unwrap().path());
    let verdict = files.find(|file| file.extension().is_some_and(|own| own == "verdict")).unwrap();
    assert_eq!(fs::read_to_string(&verdict).unwrap(), "passed");

    // One run that did not come back may only have been interrupted.
    fs::write(&verdict, "started ").unwrap();
    assert_has(&open(), &["outcome: Ok"]);
    for (kept, reason) in
        [("started started ", "ended or hung the process twice"), ("word 3 is 5", "word 3 is 5")]
    {
        fs::write(&verdict, kept).unwrap();
        assert_has(&open(), &["outcome: Err", "fails a test with known answers", reason, "doctor"]);
    }
}
