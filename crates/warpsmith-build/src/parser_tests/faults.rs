//! Small inputs that make a careless parser panic, hang or overflow the stack, and what must become of each.

use warpsmith_image::{Arch, Sm};

use super::shapes::{IMAGE, chain, each, hip, metal, nvcc, opencl};
use super::{meter, parsers};
use crate::artifact::Artifact;

#[track_caller]
pub fn accepts(parser: &str, input: impl AsRef<[u8]>) -> bool {
    meter::measure(parsers::named(parser).run, input.as_ref(), parser).is_accepted
}

pub fn is_typed_by_clang(types: &str) -> [bool; 2] {
    [accepts("hip_listing", hip(1, 1, types)), accepts("opencl_listing", opencl(1, types))]
}

#[test]
fn an_alias_of_itself() {
    assert_eq!(is_typed_by_clang("!0 = !DIDerivedType(tag: DW_TAG_typedef, baseType: !0)"), [false; 2]);
}

#[test]
fn a_struct_that_holds_itself() {
    assert_eq!(is_typed_by_clang(&chain(1)), [true; 2]);
    assert_eq!(is_typed_by_clang(&chain(1).replace("baseType: !1", "baseType: !0")), [false; 2]);
}

#[test]
fn a_metal_struct_that_holds_itself() {
    let list = "!0 = !{!\"air.struct_type_info\", !0, i32 0, i32 4, i32 0, !\"T\", !\"a\"}";
    assert!(!accepts("metal_listing", metal(1, list)));
}

#[test]
fn a_vector_of_nothing() {
    let types = "!0 = !DICompositeType(tag: DW_TAG_array_type, baseType: !1, size: 32, flags: DIFlagVector)\n\
        !1 = !DICompositeType(tag: DW_TAG_array_type, baseType: !2)\n\
        !2 = !DIBasicType(size: 32, encoding: DW_ATE_signed)";
    assert_eq!(is_typed_by_clang(types), [false; 2]);
}

#[test]
fn a_metal_field_beyond_all_memory() {
    let list = format!("!0 = !{{i32 {}, i32 4, i32 0, !\"int\", !\"a\"}}", u64::MAX);
    assert!(!accepts("metal_listing", metal(1, &list)));
}

/// Each class lists the fields of all its bases.
#[test]
fn a_long_line_of_base_classes() {
    let name = |level: usize| format!("B{}", 10 + level);
    let class = |level: usize| {
        let path = String::from_iter((0..level).rev().map(|base| format!("__b_3{}_", name(base))));
        format!("struct {} {{ int {path}a;}};\n", name(level))
    };
    let classes = String::from_iter((0..40).map(class));
    assert!(accepts("nvcc_listing", nvcc(1, &format!("{classes}struct T {{ struct B49 b;}};\n"))));
}

#[test]
fn aliases_that_double() {
    let aliases = each(60, "typedef union { A¶ a; A¶ b;} A§;\n");
    accepts("nvcc_listing", nvcc(1, &format!("struct T {{ A0 a;}};\ntypedef int A60;\n{aliases}")));
}

#[test]
fn a_struct_whose_size_is_not_aligned() {
    assert!(!accepts("description", format!("{IMAGE}struct T 3 2\n")));
}

#[test]
fn parameters_beyond_all_memory() {
    let kernel =
        |size: u64| format!("kernel k k 0 0 0 0 0 -\n{}", format!("param p Value {size} 1\n").repeat(2));
    assert_eq!([1 << 20, u64::MAX].map(|size| accepts("signatures", kernel(size))), [true, false]);
}

#[test]
fn a_line_number_that_cannot_grow() {
    assert!(accepts("cuda_rewriter", format!("# {} \"a\"\n\n\n__shared__ int a;", u64::MAX)));
}

#[test]
fn a_shared_array_that_ends_in_a_raw_string() {
    assert!(accepts("cuda_rewriter", "extern __shared__ int a[][R\"(\n"));
}

#[test]
fn a_print_longer_than_the_log() {
    assert!(!accepts("panics_and_prints", u32::MAX.to_le_bytes()));
}

#[test]
fn a_float_with_the_most_digits() {
    let float =
        format!("\u{f8ff}\u{1}{}", [0, 0xffff, u64::MAX, 32, 4].map(|n| format!("{n:016x}")).concat());
    assert!(accepts(
        "panics_and_prints",
        [&(2 * float.len() as u32).to_le_bytes(), float.as_bytes()].concat()
    ));
}

/// ptxas reports success when a full disk has cut its output short.
#[test]
fn a_cubin_that_is_cut_short() {
    let whole = parsers::named("cubin").seeds().remove(0);
    let (target, arch) = (crate::PtxasTarget::new(), Arch::Sm(Sm::new(9, 0)));
    let is_image =
        |len| Artifact::inspect(&target, whole[..len].into(), arch, &mut Default::default()).is_ok();
    assert_eq!((0..=whole.len()).find(|len| is_image(*len)), Some(whole.len()));
}

#[test]
fn a_dependency_whose_name_has_a_wide_space() {
    let files = crate::targets::rust::dep_info::of_cargo("/a\\ b/lib.rlib: /a\\ b/c\u{3000}d.rs /e.rs\r\n");
    assert_eq!(files, ["/a b/c\u{3000}d.rs", "/e.rs"].map(std::path::PathBuf::from));
}
