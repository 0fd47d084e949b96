//! Compiles a shader with the system's C++ compiler, and launches it as the Metal driver does, with the host's addresses.

use std::ffi::{CStr, c_char};
use std::process::Command;

use bytemuck::Pod;
use libloading::Library;
use warpsmith_device::__private::{Link, PANIC_LINK, PanicRecord, Text};
use warpsmith_image::shaders::{
    Arguments, DATA_ADDRESS, DIRECT_BYTES, FIRST_BLOCK, Feature, GRID_WIDTH, OWN_ARGUMENTS, Shader, Shaders,
};
use warpsmith_image::{Arch, Signature};

/// Undefined arithmetic, a misaligned access and an index beyond a thread's array all end the process.
const FLAGS: &str = "-std=c++17 -O1 -shared -fPIC -pthread -fno-exceptions -ffp-contract=off -fno-strict-aliasing \
    -Wno-attributes -Werror=return-type -fsanitize=undefined -fno-sanitize=vptr -fsanitize-undefined-trap-on-error";

/// Metal's compiler is Clang, which refuses brackets that nest deeper.
const MOST_DEPTH: usize = 256;

/// The bytes of each of an argument's slots.
pub type Arg = Vec<Vec<u8>>;

pub fn value<T: Pod>(value: T) -> Arg {
    vec![bytemuck::bytes_of(&value).into()]
}

pub fn buffer<T: Pod>(items: &mut [T]) -> Arg {
    [value(items.as_mut_ptr().expose_provenance()), value(items.len())].concat()
}

/// What a kernel has left in the mailbox.
#[derive(Debug, PartialEq)]
pub struct Panic {
    pub file: String,
    pub line: u32,
    pub message: String,
    pub block: [u32; 3],
    pub thread: [u32; 3],
}

pub struct Compiled {
    pub shader: Shader<'static>,
    pub signature: &'static Signature,
    library: Library,
}

fn image() -> Shaders<'static> {
    let image = crate::MODULES[0].images().iter().find(|image| image.arch() == Arch::Metal);
    Shaders::parse(image.expect("the build made Metal shaders").bytes()).unwrap()
}

/// Each shader of the kernel of this name, the fastest first.
pub fn shaders_of(name: &str) -> Vec<Compiled> {
    let signature = crate::MODULES[0].signatures().iter().find(|own| own.name == name).unwrap();
    let Shaders { mut shaders, refusals, .. } = image();
    shaders.retain(|shader| shader.entry == signature.entry);
    assert!(!shaders.is_empty(), "`{name}` has no shader: {refusals:?}");
    shaders.into_iter().map(|shader| Compiled::new(shader, signature)).collect()
}

impl Compiled {
    pub fn new(shader: Shader<'static>, signature: &'static Signature) -> Self {
        let depths = shader.code.iter().scan(0, |depth: &mut usize, byte| {
            *depth = *depth + usize::from(*byte == b'{') - usize::from(*byte == b'}');
            Some(*depth)
        });
        assert!(depths.max() < Some(MOST_DEPTH));
        let (folder, cpp) = (tempfile::tempdir().unwrap(), concat!(env!("CARGO_MANIFEST_DIR"), "/cpp"));
        // The header defines the word `threadgroup` away, which would leave this attribute with no name.
        let text = str::from_utf8(&shader.code).unwrap().replacen("[[threadgroup(0)]]", "", 1);
        std::fs::write(folder.path().join("shader.metal"), text).unwrap();
        let version = if shader.features.contains(Feature::Ordering) { 320 } else { 300 };
        let output = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()))
            .current_dir(&folder)
            .args(FLAGS.split_whitespace())
            .args([&format!("-D__METAL_VERSION__={version}"), "-I.", "-I", cpp, &format!("{cpp}/launch.cpp")])
            .args(["-o", "shader.so"])
            .output()
            .expect("a C++ compiler is installed");
        assert!(output.status.success(), "`{}`: {}", signature.name, String::from_utf8_lossy(&output.stderr));
        // SAFETY: the library is `launch.cpp`, which runs nothing when it is loaded.
        let library = unsafe { Library::new(folder.path().join("shader.so")) }.unwrap();
        Self { shader, signature, library }
    }

    pub fn has(&self, text: &str) -> bool {
        str::from_utf8(&self.shader.code).unwrap().contains(text)
    }

    /// Runs a grid, in pieces of three blocks along x. The error is what the shader did that Metal leaves undefined.
    ///
    /// # Safety
    ///
    /// The arguments fit the kernel, their buffers are alive, and the block is one that the kernel takes.
    pub unsafe fn launch(
        &self,
        grid: [u32; 3],
        block: [u32; 3],
        args: &[Arg],
    ) -> Result<Option<Panic>, String> {
        const PIECE: u32 = 3;
        type Launch = unsafe extern "C" fn(*const u32, &[u32; 3], &[u32; 3], u32) -> *const c_char;

        // SAFETY: a record holds only integers.
        let (mut record, mut counter) = (unsafe { std::mem::zeroed::<PanicRecord>() }, 0u64);
        let (image, layout) = (image(), Arguments::of(self.signature));
        let (mut data, mut indirect) = (aligned(image.data.len()), aligned(layout.bytes));
        let data_address = address(data.as_mut_ptr());
        put(&mut data, 0, &image.data_at(data_address));
        let link = Link { counter: address(&raw mut counter), memory: address(&raw mut record) };
        let offset = image.symbol(PANIC_LINK.to_str().unwrap()).expect("some kernel can panic");
        put(&mut data, offset, bytemuck::bytes_of(&[link.counter, link.memory]));

        let (mut direct, slots) = (aligned(DIRECT_BYTES), args.concat());
        assert!(slots.iter().map(Vec::len).eq(self.signature.slots().map(|slot| slot.size)));
        put(&mut direct, DATA_ADDRESS, &(data_address + self.shader.data_start as u64).to_le_bytes());
        put(&mut direct, GRID_WIDTH, &grid[0].to_le_bytes());
        let (own, start) = if layout.is_indirect { (&mut indirect, 0) } else { (&mut direct, OWN_ARGUMENTS) };
        slots.iter().zip(&layout.offsets).for_each(|(bytes, offset)| put(own, start + offset, bytes));
        if layout.is_indirect {
            put(&mut direct, OWN_ARGUMENTS, &address(indirect.as_mut_ptr()).to_le_bytes());
        }

        let shared_bytes = (self.shader.shared_bytes + self.signature.shared_bytes) as u32;
        for first in (0..grid[0]).step_by(PIECE as usize) {
            put(&mut direct, FIRST_BLOCK, &first.to_le_bytes());
            let piece = [PIECE.min(grid[0] - first), grid[1], grid[2]];
            // SAFETY: the function has this type, and gives null or a constant. The caller vouches for the buffers, and all else
            // that the shader reaches is a local of this function.
            unsafe {
                let launch = self.library.get::<Launch>("launch").unwrap();
                let fault = launch(direct.as_ptr().cast(), &piece, &block, shared_bytes);
                if !fault.is_null() {
                    return Err(CStr::from_ptr(fault).to_string_lossy().into());
                }
            }
        }
        let read = |text: Text| {
            let bytes = &image.data[(text.address - data_address) as usize..][..text.len as usize];
            String::from_utf8_lossy(bytes).into_owned()
        };
        let PanicRecord { ready, line, block, thread, file, .. } = record;
        Ok((ready != 0).then(|| Panic {
            file: read(file),
            line,
            message: record.read_message(read),
            block,
            thread,
        }))
    }
}

fn aligned(bytes: usize) -> Vec<u128> {
    vec![0; bytes.div_ceil(16)]
}

fn put(memory: &mut [u128], offset: usize, bytes: &[u8]) {
    bytemuck::cast_slice_mut(memory)[offset..][..bytes.len()].copy_from_slice(bytes);
}

fn address<T>(pointer: *mut T) -> u64 {
    pointer.expose_provenance() as u64
}
