//! A CUDA driver that has devices and memory, and runs no kernels. It prints what it loads and launches.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `FAKE_GPUS` | The compute capabilities, such as `86 90`. |
//! | `FAKE_DRIVER` | The driver's version, by default `13000`. |
//! | `FAKE_INIT` | The status of `cuInit`. |
//! | `FAKE_JIT_LOG` | Makes loading fail with this log. |
#![expect(missing_docs, clippy::missing_safety_doc, reason = "the driver's own interface")]

use std::cell::RefCell;
use std::ffi::{CStr, c_char};

const INVALID_DEVICE: i32 = 101;
const INVALID_CONTEXT: i32 = 201;
const INVALID_PTX: i32 = 218;

thread_local! {
    static CONTEXTS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

fn setting(name: &str) -> Option<i32> {
    std::env::var(name).ok()?.parse().ok()
}

fn gpus() -> Vec<i32> {
    std::env::var("FAKE_GPUS").unwrap_or_default().split_whitespace().flat_map(str::parse).collect()
}

fn current() -> usize {
    CONTEXTS.with_borrow(|stack| stack.last().copied().unwrap_or(0))
}

/// Defines entry points. Those after `in context` fail, as the real ones do, unless a context is current.
macro_rules! driver {
    ($needs_context:literal: $($name:ident($($parameter:tt: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "system" fn $name($($parameter: $type),*) -> i32 {
            if $needs_context && current() == 0 {
                return INVALID_CONTEXT;
            }
            #[allow(unused_unsafe)]
            // SAFETY: callers keep the real driver's contracts.
            unsafe { $body };
            0
        }
    )*};
    (in context $($rest:tt)*) => { driver!(true: $($rest)*); };
    (anywhere $($rest:tt)*) => { driver!(false: $($rest)*); };
}

driver! { anywhere
    cuInit(_: u32) {
        if let Some(status) = setting("FAKE_INIT") {
            return status;
        }
    }
    cuDriverGetVersion(version: *mut i32) { *version = setting("FAKE_DRIVER").unwrap_or(13000) }
    cuGetErrorName(_: i32, text: *mut *const c_char) { *text = c"CUDA_ERROR_FAKE".as_ptr() }
    cuGetErrorString(_: i32, text: *mut *const c_char) { *text = c"a planted failure".as_ptr() }
    cuDeviceGetCount(count: *mut i32) { *count = gpus().len() as i32 }
    cuDeviceGet(device: *mut i32, ordinal: i32) {
        if ordinal as usize >= gpus().len() {
            return INVALID_DEVICE;
        }
        *device = ordinal;
    }
    cuDeviceGetName(name: *mut u8, _: i32, _: i32) { name.copy_from(c"Fake".as_ptr().cast(), 5) }
    cuDeviceGetAttribute(value: *mut i32, which: i32, device: i32) {
        let capability = gpus()[device as usize];
        *value = match which {
            75 => capability / 10,
            76 => capability % 10,
            97 => 99 << 10,
            _ => 1,
        }
    }
    cuDevicePrimaryCtxRetain(context: *mut usize, device: i32) { *context = device as usize + 1 }
    cuDevicePrimaryCtxRelease_v2(_: i32) { assert_eq!(current(), 0, "a context was left current") }
    cuCtxGetCurrent(context: *mut usize) { *context = current() }
    cuCtxPushCurrent_v2(context: usize) { CONTEXTS.with_borrow_mut(|stack| stack.push(context)) }
    cuStreamSynchronize(_: usize) {}
}

driver! { in context
    cuCtxPopCurrent_v2(context: *mut usize) { *context = CONTEXTS.with_borrow_mut(Vec::pop).unwrap_or(0) }
    cuCtxGetLimit(value: *mut usize, _: i32) { *value = 1024 }
    cuCtxSetLimit(_: i32, value: usize) { println!("driver sets the stack to {value}") }
    cuStreamCreate(stream: *mut usize, _: u32) { *stream = current() }
    cuStreamDestroy_v2(_: usize) {}
    cuMemGetInfo_v2(free: *mut usize, total: *mut usize) { (*free, *total) = (1 << 30, 1 << 30) }
    cuMemAlloc_v2(address: *mut *mut u128, bytes: usize) { *address = vec![0; bytes / 16 + 1].leak().as_mut_ptr() }
    cuMemFree_v2(_: usize) {}
    cuMemHostAlloc(address: *mut *mut u128, bytes: usize, _: u32) { cuMemAlloc_v2(address, bytes); }
    cuMemHostGetDevicePointer_v2(address: *mut usize, host: usize, _: u32) { *address = host }
    cuMemFreeHost(_: usize) {}
    cuMemsetD8Async(to: *mut u8, byte: u8, len: usize, _: usize) { to.write_bytes(byte, len) }
    cuMemcpyHtoDAsync_v2(to: *mut u8, from: *const u8, len: usize, _: usize) { to.copy_from(from, len) }
    cuMemcpyDtoHAsync_v2(to: *mut u8, from: *const u8, len: usize, _: usize) { to.copy_from(from, len) }
    cuModuleLoadDataEx(module: *mut usize, image: *const c_char, _: u32, _: *const i32, values: *const *mut u8) {
        if let Ok(log) = std::env::var("FAKE_JIT_LOG") {
            (*values).copy_from(log.as_ptr(), log.len());
            return INVALID_PTX;
        }
        let text = CStr::from_ptr(image).to_string_lossy();
        println!("driver loads {}", text.lines().find(|line| line.starts_with(".target")).unwrap_or("a cubin"));
        *module = current();
    }
    cuModuleUnload(_: usize) {}
    cuModuleGetFunction(function: *mut usize, module: usize, _: *const c_char) { *function = module }
    cuModuleGetGlobal_v2(address: *mut *mut u128, bytes: *mut usize, _: usize, _: *const c_char) {
        *bytes = 16;
        cuMemAlloc_v2(address, 16);
    }
    cuFuncGetAttribute(value: *mut i32, which: i32, _: usize) { *value = [1024, 0].get(which as usize).map_or(48 << 10, |v| *v) }
    cuFuncSetAttribute(_: usize, _: i32, _: i32) {}
    cuLaunchKernel(function: usize, x: u32, _: u32, _: u32, threads: u32, _: u32, _: u32, _: u32, stream: usize) {
        assert!(function == current() && stream == current(), "a launch mixes contexts");
        println!("driver launches {x} by {threads}");
    }
}
