//! Architecture lists, as people spell them.

use warpsmith_image::{ArchRequest, Code, PtxVersion, Sm, parse_archs};

fn read(list: &str) -> Vec<String> {
    let show = |request| match request {
        ArchRequest::One(arch, Code::Both) => arch.to_string(),
        ArchRequest::One(arch, code) => format!("{arch} {code:?}"),
        other => format!("{other:?}"),
    };
    parse_archs(list, "a test").unwrap().into_iter().map(show).collect()
}

fn refusal(list: &str) -> String {
    parse_archs(list, "WARPSMITH_ARCHS").unwrap_err().to_string()
}

#[test]
fn every_common_spelling_is_read_and_keeps_its_suffix() {
    for (spelling, meaning) in [
        ("8.6", "sm_86"),
        ("86", "sm_86"),
        ("sm_86", "sm_86"),
        ("SM_86", "sm_86"),
        ("compute_86", "sm_86 Virtual"),
        ("9.0a", "sm_90a"),
        ("90", "sm_90"),
        ("sm_121f", "sm_121f"),
        ("12.1", "sm_121"),
        ("100", "sm_100"),
        ("75-real", "sm_75 Real"),
        ("90-virtual", "sm_90 Virtual"),
        ("9.0+PTX", "sm_90"),
        ("gfx942", "gfx942"),
        ("gfx90a:xnack-", "gfx90a:xnack-"),
        ("gfx90a:xnack+:sramecc-", "gfx90a:sramecc-:xnack+"),
        ("native", "Native"),
        ("all", "All"),
        ("sm_130", "sm_130"),
    ] {
        assert_eq!(read(spelling), [meaning], "{spelling}");
    }
}

#[test]
fn separators_quotes_blanks_and_repeats_do_not_matter() {
    for list in ["75 86", "75,86", "75;86", " \"7.5; 8.6\" ", "'75',, '86';\r\n", "75\u{a0}86 sm_75"] {
        assert_eq!(read(list), ["sm_75", "sm_86"], "{list}");
    }
    assert!(read(" ").is_empty());
}

#[test]
fn a_bad_token_is_quoted_with_its_origin() {
    for token in ["8.6a", "90f", "Hopper", "9", "8.", "8.10", "sm_", "+86", "gfx", "gfx90a:xnack", "é", "8é"]
    {
        let message = refusal(&format!("80 {token}"));
        assert!(message.starts_with(&format!("`{token}` in WARPSMITH_ARCHS: ")), "{message}");
    }
}

#[test]
fn an_old_gpu_is_refused_with_the_floor_and_both_ways_out() {
    let message = refusal("sm_60");
    for part in ["sm_70 and PTX 7.0", "name sm_70 or later", "on its CPU"] {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn a_cpu_architecture_is_refused_with_the_two_that_are_gpus() {
    let message = refusal("x86_64");
    assert!(message.contains("nvptx64") && message.contains("amdgpu"), "{message}");
}

#[test]
fn each_architecture_gets_its_lowest_ptx_and_driver() {
    for (arch, ptx, driver) in [
        ("70", "7.0", "11.0"),
        ("80", "7.0", "11.0"),
        ("86", "7.1", "11.1"),
        ("90", "7.8", "11.8"),
        ("90a", "8.0", "12.0"),
        ("100a", "8.6", "12.7"),
        ("120", "8.7", "12.8"),
        ("120f", "8.8", "12.9"),
        ("110", "9.0", "13.0"),
    ] {
        let version = Sm::parse(arch).unwrap().lowest_ptx().unwrap();
        assert_eq!([version.to_string(), version.oldest_driver().to_string()], [ptx, driver], "{arch}");
    }
    assert_eq!(PtxVersion(10, 7).oldest_driver().to_string(), "14.7");
}
