//! The CPU code of a C++ file, loaded.

use std::ffi::{CString, c_char, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use warpsmith_device::__private::ForeignKernel;
use warpsmith_image::{Format, Image};

use crate::{Error, ErrorKind, Module, Result};

/// One backend's copy of a module's library, with variables of its own.
pub(crate) struct Library {
    pub image: &'static Image,
    find: unsafe extern "C" fn(*const c_char, &mut usize) -> *mut c_void,
    flush: unsafe extern "C" fn(),
    // The code is unloaded before its file goes.
    _code: libloading::Library,
    _file: Backing,
}

impl Library {
    /// `subject` is what needs it, for an error.
    pub fn open(module: &'static Module, subject: &str) -> Result<Self> {
        let Some(image) = module.images().iter().find(|image| image.format() == Format::Library) else {
            return Err(no_code(module, subject));
        };
        Self::load(image).map_err(|why| {
            let message = format!("cannot load the CPU code of module `{}`: {why}", module.name());
            Error::new(ErrorKind::Driver, message)
        })
    }

    fn load(image: &'static Image) -> Result<Self, String> {
        let file = Backing::new(image.bytes()).map_err(|error| {
            format!("it needs a temporary file: {error}. Set TMPDIR to a folder that can be written")
        })?;
        let explain = |error: libloading::Error| match std::error::Error::source(&error) {
            Some(cause) => cause.to_string(),
            None => error.to_string(),
        };
        // SAFETY: the build made this library from the program's own source, with these two functions.
        unsafe {
            let code = libloading::Library::new(&file.path).map_err(explain)?;
            let (find, flush) = (code.get("warpsmith_find"), code.get("warpsmith_flush"));
            let (find, flush) = (*find.map_err(explain)?, *flush.map_err(explain)?);
            Ok(Self { image, find, flush, _code: code, _file: file })
        }
    }

    /// The address of a symbol, and the size of a variable or 0 for a kernel.
    fn find(&self, symbol: &str) -> Option<(*mut c_void, usize)> {
        let (symbol, mut size) = (CString::new(symbol).ok()?, 0);
        // SAFETY: the library is loaded, and only reads the name.
        let address = unsafe { (self.find)(symbol.as_ptr(), &mut size) };
        (!address.is_null()).then_some((address, size))
    }

    /// It is valid for as long as the library lives.
    pub fn kernel(&self, entry: &str) -> Option<ForeignKernel> {
        let (address, _) = self.find(entry).filter(|&(_, size)| size == 0)?;
        // SAFETY: the library lists a function of this type for each kernel.
        Some(unsafe { std::mem::transmute::<*mut c_void, ForeignKernel>(address) })
    }

    pub fn variable(&self, symbol: &str) -> Option<(*mut u8, usize)> {
        self.find(symbol).filter(|&(_, size)| size > 0).map(|(address, size)| (address.cast(), size))
    }

    /// Writes out what kernels have printed.
    pub fn flush(&self) {
        // SAFETY: the library is loaded.
        unsafe { (self.flush)() }
    }
}

fn no_code(module: &Module, subject: &str) -> Error {
    let reason = module.skipped().iter().find_map(|reason| reason.strip_prefix(Module::NO_CPU_CODE));
    let why = reason.unwrap_or(
        "it has GPU code only. For a .cu file, add `.cpu_fallback(true)` to the `Build` in build.rs",
    );
    Error::new(ErrorKind::NoImage, format!("{subject} of module `{}` cannot run on the CPU: {why}", module.name()))
}

/// A file that holds a library, under a path that this process has never loaded.
///
/// The system's loader answers a path that it knows with the library that it has, and one may outlive its unloading.
struct Backing {
    path: PathBuf,
    /// A file in memory. Without one, the file lies in a folder of its own.
    memory: Option<File>,
}

impl Backing {
    fn new(bytes: &[u8]) -> io::Result<Self> {
        static COUNT: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
        let serial = COUNT.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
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
            fn memfd_create(name: *const c_char, flags: std::ffi::c_uint) -> std::ffi::c_int;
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
        let backing = Self { path: folder.join("kernels").with_extension(std::env::consts::DLL_EXTENSION), memory: None };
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
