//! Each limit of docs/input-limits.md, from both sides where that is cheap.

use std::fs::File;

use warpsmith::GpuBackend;
use warpsmith_image::limits::{self, MOST_ARCHS, MOST_DEPTH, MOST_FILE_BYTES};
use warpsmith_image::parse_archs;

use super::faults::{accepts, is_typed_by_clang};
use super::meter;
use super::shapes::{chain, each, metal, nvcc};
use crate::interface::Interface;
use crate::targets::cpu::rewrite::rewrite;

#[test]
fn a_file_above_the_limit_is_refused_unread() {
    let refuses = |_: &[u8]| {
        let file = tempfile::NamedTempFile::new().unwrap();
        File::set_len(file.as_file(), MOST_FILE_BYTES + 1).unwrap();
        // SAFETY: nothing is loaded.
        let loading = unsafe { GpuBackend::open("cpu", &[]).unwrap().load_file(file.path()) };
        let errors = [limits::read(file.path()).unwrap_err().to_string(), loading.unwrap_err().to_string()];
        errors.iter().all(|error| error.contains("larger than 1 GiB"))
    };
    let cost = meter::measure(refuses, b"", "a large file");
    assert!(cost.is_accepted && cost.memory < 1 << 20, "{cost:?}");
}

#[test]
fn the_cpu_refuses_a_huge_source() {
    assert!(rewrite(&vec![0; (128 << 20) + 1]).err().unwrap().contains("more than 128 MiB"));
}

#[test]
fn architectures() {
    let list = |count| String::from_iter((0..count).map(|number| format!("gfx{} ", 1000 + number)));
    assert_eq!(parse_archs(&list(MOST_ARCHS), "").unwrap().len(), MOST_ARCHS);
    assert!(parse_archs(&list(MOST_ARCHS + 1), "").unwrap_err().to_string().contains("may name 256"));
}

#[test]
fn structs_in_structs() {
    for (depth, is_typed) in [(MOST_DEPTH - 1, true), (MOST_DEPTH + 1, false)] {
        let last = depth - 1;
        let c = each(last, "struct T§ { struct T¶ a;};\n").replacen("T0", "T", 1)
            + &format!("struct T{last} {{ int a;}};\n");
        let air = each(last, "!§ = !{!\"air.struct_type_info\", !¶, i32 0, i32 4, i32 0, !\"T\", !\"a\"}\n")
            + &format!("!{last} = !{{i32 0, i32 4, i32 0, !\"int\", !\"a\"}}");
        let others = [accepts("nvcc_listing", nvcc(1, &c)), accepts("metal_listing", metal(1, &air))];
        assert_eq!([is_typed_by_clang(&chain(depth)), others], [[is_typed; 2]; 2], "{depth}");
    }
}

#[test]
fn namespaces_and_arrays() {
    for (depth, is_refused) in [(MOST_DEPTH, false), (MOST_DEPTH + 1, true)] {
        let array = format!("variable v v {}u8{} 1", "[".repeat(depth), ";1]".repeat(depth));
        for text in [format!("struct {}T 1 1", "a::".repeat(depth)), array] {
            let why = Interface::parse(&text).err().unwrap_or_default();
            assert_eq!(why.contains("nests more than 64"), is_refused, "{why}");
        }
    }
}
