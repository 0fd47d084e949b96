//! What each code object says of itself, against what the launchers pass.

use warpsmith_image::hsaco::CodeObject;
use warpsmith_image::{Gfx, select_gfx};

use crate::{assert_has, entries, images, module};

#[test]
fn every_image_takes_what_its_launchers_pass_and_lacks_no_symbol() {
    for name in amd_suite::MODULES.iter().map(|module| module.name()) {
        for (gfx, image) in images(name) {
            let code = CodeObject::parse(image.bytes()).unwrap();
            assert_eq!((code.target, &code.undefined[..]), (gfx, &[][..]));
            let signatures =
                Vec::from_iter(module(name).signatures().iter().filter(|s| s.min_arch.is_none()));
            assert!(signatures.iter().all(|own| code.kernels.iter().any(|kernel| kernel.name == own.entry)));
            let entries = entries(signatures);
            for kernel in &code.kernels {
                let signature = entries.iter().find(|own| own.entry == kernel.name).expect(kernel.name);
                let sizes = signature.slots().map(|slot| slot.size);
                assert!(sizes.eq(kernel.args.iter().map(|(_, size)| *size)), "{kernel:?} for {signature}");
                assert_eq!(
                    (kernel.block, kernel.wave_size),
                    (signature.block, if gfx.id < 0x1000 { 64 } else { 32 })
                );
            }
        }
    }
}

#[test]
fn values_lie_in_the_arguments_themselves() {
    for (_, image) in images("kernels") {
        let code = CodeObject::parse(image.bytes()).unwrap();
        let kernel = code.kernels.iter().find(|kernel| kernel.name == "arguments").unwrap();
        assert_eq!(kernel.args, [(0, 1), (8, 32), (40, 2), (48, 32), (80, 8), (88, 8), (96, 8), (104, 8)]);
    }
}

#[test]
fn only_formatting_needs_a_dynamic_stack_and_no_array_moves_to_shared_memory() {
    for (gfx, image) in images("kernels") {
        for kernel in CodeObject::parse(image.bytes()).unwrap().kernels {
            assert_eq!(kernel.has_dynamic_stack, kernel.name.starts_with("talk"), "{kernel:?} on {gfx}");
            if kernel.name.starts_with("hand_over") {
                // Its lanes wait for each other, so it runs in rounds, whose meetings take shared memory.
                assert!((9..=64).contains(&kernel.shared_bytes), "{kernel:?} on {gfx}");
                continue;
            }
            // A kernel that calls a function leaves its id there, for a panic. One that may recurse adds its stack's limits.
            // Printing decides a loop by an atomic, so it also takes the words of rounds.
            let own_bytes = if kernel.has_dynamic_stack { 8 + 24 + 16 } else { 8 };
            assert!(kernel.shared_bytes <= own_bytes, "{kernel:?} on {gfx}");
            assert!(
                kernel.stack_bytes == 0 || kernel.has_dynamic_stack || kernel.name.starts_with("arguments"),
                "{kernel:?} on {gfx}"
            );
        }
    }
}

#[test]
fn a_damaged_file_is_refused_or_read_without_a_panic() {
    let bytes = images("native::reduce")[0].1.bytes();
    assert!((0..bytes.len()).all(|len| CodeObject::parse(&bytes[..len]).is_none()));
    let refused = (0..bytes.len()).filter(|&at| {
        let mut damaged = bytes.to_vec();
        damaged[at] = 0xdf;
        CodeObject::parse(&damaged).is_none()
    });
    assert!(refused.count() > 100);
}

#[test]
fn a_gpu_gets_the_code_of_its_processor_or_the_reason() {
    let select = |kernel, device| select_gfx(module("kernels"), kernel, Gfx::parse(device).unwrap());
    assert_eq!(select(Some("scale"), "gfx90a:sramecc+:xnack-").unwrap().to_string(), "gfx90a code object");
    let refusal = select(None, "gfx1101").unwrap_err().to_string();
    assert_has(&refusal, &["no code for gfx1101", "gfx1100 code object", "Add gfx1101 to WARPSMITH_ARCHS"]);
    assert_has(
        &select(Some("only_nvidia"), "gfx942").unwrap_err().to_string(),
        &["an NVIDIA GPU with sm_80"],
    );

    let runs = |code, device| Gfx::parse(code).unwrap().runs_on(Gfx::parse(device).unwrap());
    assert!(runs("gfx90a:xnack-", "gfx90a:sramecc+:xnack-"));
    assert!(!runs("gfx90a:xnack+", "gfx90a:sramecc+:xnack-") && !runs("gfx90a:xnack+", "gfx90a"));
}
