//! Tells when files changed, allowing for the coarse clocks of file systems.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// Longer than a step of the clock that stamps files, which is up to 10 ms on Linux and 16 ms on Windows.
pub const TICK: Duration = Duration::from_millis(25);

/// A time after the stamp of every change so far, and not after that of any change to come.
///
/// The system's clock cannot give one, as stamps lag behind it. So this writes a file in `folder` until its stamp
/// moves on. If that takes too long, the latest changes count as still to come, which is the safe side.
pub fn boundary(folder: &Path) -> io::Result<SystemTime> {
    let probe = folder.join("clock");
    let read = || fs::write(&probe, "?").and_then(|()| change_time(&probe.metadata()?));
    let (first, mut time) = (read()?, read()?);
    for _ in 0..TICK.as_millis() {
        if time > first {
            break;
        }
        std::thread::sleep(Duration::from_millis(1));
        time = read()?;
    }
    fs::remove_file(&probe).map(|()| time)
}

/// Whether a file's last change is surely stamped before `time`.
pub fn changed_before(metadata: &Metadata, time: SystemTime) -> bool {
    change_time(metadata).is_ok_and(|stamp| is_before(stamp, time))
}

/// Whether a file has surely changed between `start` and now. A change in the first [`TICK`] can be missed.
pub fn has_changed_since(path: &Path, start: SystemTime) -> bool {
    let stamp = path.metadata().and_then(|metadata| change_time(&metadata));
    stamp.is_ok_and(|stamp| (start..=SystemTime::now()).contains(&stamp))
}

/// File systems round stamps down, FAT by up to two seconds. The zeros at the end show by how much at most.
fn is_before(stamp: SystemTime, time: SystemTime) -> bool {
    let nanos = stamp.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().subsec_nanos();
    let unit =
        (0..9).rev().map(|power| 10_u32.pow(power)).find(|unit| nanos != 0 && nanos.is_multiple_of(*unit));
    let rounding = unit.map_or(Duration::from_secs(2), |unit| Duration::from_nanos(unit.into()));
    time.duration_since(stamp).is_ok_and(|age| age >= rounding)
}

/// On Unix the time of the last change, which unlike the modification time cannot be set.
pub fn change_time(metadata: &Metadata) -> io::Result<SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let seconds = metadata.ctime().try_into().map_err(io::Error::other)?;
        Ok(SystemTime::UNIX_EPOCH + Duration::new(seconds, metadata.ctime_nsec() as u32))
    }
    #[cfg(not(unix))]
    metadata.modified()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rounded_stamp_stands_for_every_time_that_rounds_to_it() {
        let at = |micros| SystemTime::UNIX_EPOCH + Duration::from_micros(micros);
        for (stamp, too_soon, late_enough) in
            [(8_000_000, 9_999_999, 10_000_000), (8_120_000, 8_129_999, 8_130_000), (8_123, 8_123, 8_124)]
        {
            assert!(!is_before(at(stamp), at(too_soon)) && is_before(at(stamp), at(late_enough)), "{stamp}");
        }
    }
}
