//! Gives embedded code a path, which the system's loader needs.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A file that holds a library, under a path that this process has never loaded.
///
/// The system's loader answers a path that it knows with the library that it has, and one may outlive its unloading.
pub(super) struct Backing {
    pub path: PathBuf,
    /// A file in memory. Without one, the file lies in a folder of its own.
    memory: Option<File>,
}

impl Backing {
    pub fn new(bytes: &[u8]) -> io::Result<Self> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let serial = COUNT.fetch_add(1, Ordering::Relaxed);
        #[cfg(target_os = "linux")]
        if let Some(backing) = Self::in_memory(bytes, serial) {
            return Ok(backing);
        }
        Self::on_disk(bytes, serial)
    }

    #[cfg(target_os = "linux")]
    fn in_memory(bytes: &[u8], serial: usize) -> Option<Self> {
        use std::os::fd::FromRawFd;
        unsafe extern "C" {
            fn memfd_create(name: *const std::ffi::c_char, flags: std::ffi::c_uint) -> std::ffi::c_int;
        }
        const CLOSE_ON_EXEC: std::ffi::c_uint = 1;

        // SAFETY: the name is a C string.
        let descriptor = unsafe { memfd_create(c"warpsmith".as_ptr(), CLOSE_ON_EXEC) };
        // SAFETY: the descriptor is open, and nothing else owns it.
        let mut file = (descriptor >= 0).then(|| unsafe { File::from_raw_fd(descriptor) })?;
        file.write_all(bytes).ok()?;
        // Descriptors are reused, so the serial number is spelled in steps that lead nowhere.
        let bits = 0..usize::BITS - serial.leading_zeros();
        let detour: String = bits.map(|bit| if serial >> bit & 1 == 1 { "./" } else { "/" }).collect();
        let path = PathBuf::from(format!("/proc/self/fd/{detour}{descriptor}"));
        path.exists().then_some(Self { path, memory: Some(file) })
    }

    fn on_disk(bytes: &[u8], serial: usize) -> io::Result<Self> {
        use std::hash::{BuildHasher, RandomState};
        let random = RandomState::new().hash_one(std::process::id());
        let folder = std::env::temp_dir().join(format!("warpsmith-{random:x}-{serial}"));
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(false).create(&folder)?;
        let backing = Self {
            path: folder.join("kernels").with_extension(std::env::consts::DLL_EXTENSION),
            memory: None,
        };
        File::create_new(&backing.path)?.write_all(bytes)?;
        Ok(backing)
    }
}

impl Drop for Backing {
    fn drop(&mut self) {
        if let (None, Some(folder)) = (&self.memory, self.path.parent()) {
            let _ = std::fs::remove_dir_all(folder);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_never_used_twice() {
        let paths: std::collections::HashSet<_> = (0..100)
            .map(|_| Backing::new(b"code").unwrap())
            .inspect(|backing| assert_eq!(std::fs::read(&backing.path).unwrap(), b"code"))
            .map(|backing| backing.path.clone().into_os_string())
            .collect();
        assert_eq!(paths.len(), 100);
    }

    #[test]
    fn a_temporary_file_goes_with_its_folder() {
        let backing = Backing::on_disk(b"code", 0).unwrap();
        assert_eq!(std::fs::read(&backing.path).unwrap(), b"code");
        let folder = backing.path.parent().unwrap().to_owned();
        drop(backing);
        assert!(!folder.exists());
    }
}
