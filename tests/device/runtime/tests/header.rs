//! Has a C++ compiler compare the runtime's view of the CUDA driver with the toolkit's `cuda.h`.

use std::fmt::Write;
use std::mem::offset_of;
use std::path::Path;
use std::process::Command;

use warpsmith_drivers::cuda::sys;

const CONSTANTS: &str = include_str!("../../../../crates/warpsmith-drivers/src/cuda/sys.rs");
const CALLS: &str = include_str!("../../../../crates/warpsmith-drivers/src/cuda/mod.rs");

/// With the first macro, the header declares each version of an entry point under its own symbol.
const START: &str = "#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <cstddef>
#include <type_traits>
template <class T> constexpr int shape() {
    if constexpr (!std::is_pointer_v<T>) return sizeof(T);
    else if constexpr (std::is_arithmetic_v<std::remove_pointer_t<T>>) return -int(sizeof(std::remove_pointer_t<T>));
    else return 8;
}
constexpr bool fits(int theirs, int ours) { return theirs == ours || (ours == 8 && theirs < 0); }
template <int... Ours, class... Theirs> constexpr bool takes(CUresult (*)(Theirs...)) {
    return (fits(shape<Theirs>(), Ours) && ...);
}
";

/// A parameter's size, or minus that of the number which it points to.
fn shape(parameter: &str) -> i32 {
    match parameter {
        "u8" => 1,
        "u16" => 2,
        "c_int" | "c_uint" => 4,
        "*mut c_char" | "*const c_char" => -1,
        "*mut f32" => -4,
        "*mut usize" | "*mut u64" => -8,
        _ => 8,
    }
}

#[test]
fn constants_structs_and_entry_points_are_nvidias() {
    let (mut text, mut count) = (START.to_owned(), 0);
    let mut assert =
        |condition: String| (writeln!(text, "static_assert({condition});").unwrap(), count += 1).0;
    for constant in CONSTANTS.lines().filter_map(|line| line.strip_prefix("pub const ")) {
        let (name, value) = (constant.split(':').next().unwrap(), constant.rsplit(' ').next().unwrap());
        // This one is a cast to a pointer, which is no constant in C++.
        if name != "CU_STREAM_PER_THREAD" {
            assert(format!("{name} == {}", value.trim_end_matches(';')));
        }
    }
    for call in CALLS.lines().filter(|line| line.starts_with("        cu")) {
        let (name, parameters) = call.trim().trim_end_matches(");").split_once('(').unwrap();
        let shapes = Vec::from_iter(parameters.split(", ").map(|parameter| shape(parameter).to_string()));
        assert(format!("takes<{}>({name})", shapes.join(", ")));
    }
    macro_rules! structs {
        ($($name:ident: $($field:ident)*;)*) => {$(
            assert(format!("sizeof({}) == {}", stringify!($name), size_of::<sys::$name>()));
            $(assert(format!("offsetof({}, {}) == {}", stringify!($name), stringify!($field), offset_of!(sys::$name, $field)));)*
        )*};
    }
    structs! {
        CUmemPoolProps: allocType handleTypes location;
        CUDA_KERNEL_NODE_PARAMS_v1: func gridDimX blockDimX sharedMemBytes kernelParams extra;
        CUkernelNodeAttrValue: cooperative;
        CUlaunchAttribute: id value;
        CUlaunchConfig: gridDimX blockDimX sharedMemBytes hStream attrs numAttrs;
        CUgraphEdgeData: from_port to_port reserved;
        CUDA_MEMSET_NODE_PARAMS: dst pitch value elementSize width height;
        CUDA_MEMCPY3D: srcMemoryType srcDevice dstMemoryType dstDevice WidthInBytes Height Depth;
    }
    assert!(count > 110, "only {count} were found");

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("check.cpp"), text).unwrap();
    let include =
        Path::new(&std::env::var_os("CUDA_HOME").expect("run this with `cargo xtask`")).join("include");
    let mut compiler = Command::new("c++");
    let output = compiler
        .args(["-std=c++17", "-fsyntax-only", "check.cpp", "-I"])
        .arg(include)
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
