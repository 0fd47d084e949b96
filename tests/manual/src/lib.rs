//! The manual's snippets, which build.rs takes from the Markdown. Each `rust host` block is a test, named by its place.
#![allow(
    missing_docs,
    unused,
    clippy::undocumented_unsafe_blocks,
    reason = "the text around a snippet explains it"
)]

include!(concat!(env!("OUT_DIR"), "/snippets/modules.rs"));
warpsmith::include_kernels!();

#[cfg(test)]
mod snippets {
    use warpsmith::device::bf16;
    use warpsmith::*;

    use crate::{MODULES, kernels, native};

    include!(concat!(env!("OUT_DIR"), "/snippets/tests.rs"));

    /// A build that is not strict would leave out the files of a missing compiler.
    #[test]
    fn every_compiler_made_an_image() {
        let images =
            MODULES.iter().flat_map(|m| m.images().iter().map(|image| format!("{} {image}", m.name())));
        let images = Vec::from_iter(images).join("\n");
        for wanted in
            ["kernels sm_80", "kernels sm_90a", "kernels gfx942", "ops sm_80", "ops gfx942", "ops SPIR-V"]
        {
            assert!(images.contains(wanted), "no {wanted} in\n{images}");
        }
    }
}
