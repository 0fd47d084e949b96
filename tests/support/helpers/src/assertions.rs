/// Fails unless the text holds each of the parts.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// Fails unless the result is an error of this kind, whose message holds each of the parts.
#[track_caller]
pub fn assert_refused<T>(
    result: warpsmith::Result<T>,
    kind: warpsmith::ErrorKind,
    parts: &[&str],
) -> warpsmith::Error {
    let error = result.err().expect("it should fail");
    assert_eq!(error.kind(), kind, "{error}");
    assert_has(&error.to_string(), parts);
    error
}

/// Whether the device lacks what the running test needs. It then says so, past the harness, which shows nothing of a test that
/// does not fail.
pub fn is_skipped_unless(is_met: bool, need: &str) -> bool {
    if !is_met {
        let line = format!("SKIPPED: `{}` needs {need}\n", std::thread::current().name().unwrap_or("a test"));
        std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
    }
    !is_met
}

/// Whether the device lacks one of these, which the running test needs.
pub fn is_skipped_without(gpu: &warpsmith::GpuBackend, needs: &[warpsmith::Capability]) -> bool {
    needs.iter().any(|need| is_skipped_unless(gpu.device().has(*need), &need.to_string()))
}
