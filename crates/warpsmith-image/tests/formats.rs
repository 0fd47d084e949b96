//! The PTX outline and the text form of signatures.

use warpsmith_image::ptx::Outline;
use warpsmith_image::{PtxVersion, Signature, Slot, Sm};

const PTX: &str = r#"
// .entry commented(
.version 8.0 /* .target sm_50 */
.target sm_90a, debug
.file 1 ".entry quoted("
.extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
.extern .func (.param .b32 r) sinf(.param .b32 a);
.visible .entry first(.param .u8 a, .param .u64 .ptr .global .align 1 b, .param .align 16 .b8 c[48]) {}
.visible .entry second()
.maxntid 32, 4
.reqntid 64
{
	ret;
}
"#;

#[test]
fn an_outline_has_the_header_the_entries_and_what_is_unresolved() {
    let outline = Outline::parse(PTX).unwrap();
    assert_eq!((outline.version, outline.target), (PtxVersion(8, 0), Sm::parse("90a").unwrap()));
    assert_eq!(outline.unresolved, ["sinf"]);
    assert_eq!(outline.entries.iter().map(|entry| entry.name).collect::<Vec<_>>(), ["first", "second"]);
    let slots = [(1, 1), (8, 8), (48, 16)].map(|(size, align)| Slot { size, align });
    assert_eq!(outline.entries[0].slots, slots);
    assert!(outline.entries[1].slots.is_empty());
    let bounds = Vec::from_iter(outline.entries.iter().map(|entry| (entry.most_threads, entry.block)));
    assert_eq!(bounds, [(None, None), (Some(128), Some([64, 1, 1]))]);
}

#[test]
fn broken_ptx_is_an_error() {
    assert!(Outline::parse("").unwrap_err().contains(".version"));
    assert!(Outline::parse(&PTX.replace("second", "größe")).unwrap_err().contains("`größe`"));
    assert!(Outline::parse(&PTX[..PTX.find("c[48]").unwrap()]).unwrap_err().contains("`first`"));
}

#[test]
fn signatures_survive_their_text_form() {
    let text = "kernel a::b a__b 16 16 1 1024 2048 sm_90a\nparam x Slice 4 4\nparam p Value 64 32\n\
                param nothing Value 0 1\nfile src/my kernels.rs\nkernel c c 0 0 0 0 0 -\nparam v Pointer 16 16 [f32;4]\nthreads 128\n";
    let list = Signature::parse_list(text).unwrap();
    assert_eq!(list.iter().map(Signature::to_string).collect::<String>(), text);
    assert_eq!((list[0].block, list[1].block), (Some([16, 16, 1]), None));
    assert_eq!(list[0].slots().map(|s| (s.size, s.align)).collect::<Vec<_>>(), [(8, 8), (8, 8), (64, 16)]);
    assert!(Signature::parse_list("param x Slice 4 4").is_err());
}
