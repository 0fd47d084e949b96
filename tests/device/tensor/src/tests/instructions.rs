//! The PTX that the building blocks become, which needs no GPU.

/// The text of a kernel in the PTX for `arch`, unless `WARPSMITH_ARCHS` has left that out.
fn entry(arch: &str, name: &str) -> Option<&'static str> {
    let is_wanted = |text: &&str| text.contains(&format!(".target {arch}\n"));
    let mut texts =
        crate::MODULES[0].images().iter().filter_map(|image| std::str::from_utf8(image.bytes()).ok());
    let Some(ptx) = texts.find(is_wanted) else {
        let is_default =
            option_env!("WARPSMITH_ARCHS").is_none() && option_env!("WARPSMITH_STRICT") == Some("1");
        assert!(!is_default, "a default build has PTX for {arch}");
        return None;
    };
    ptx.split(&format!(".entry {name}(")).nth(1).expect(name).split("\n}").next()
}

#[track_caller]
fn assert_counts(arch: &str, name: &str, expected: &[(&str, usize)]) {
    let Some(ptx) = entry(arch, name) else { return };
    let found = Vec::from_iter(expected.iter().map(|(part, _)| (*part, ptx.matches(part).count())));
    assert_eq!(found, expected, "{ptx}");
}

#[test]
fn each_architecture_gets_the_instructions_that_it_has() {
    for (arch, ampere, hopper) in [("sm_70", 0, 0), ("sm_80", 1, 0), ("sm_90a", 1, 1)] {
        let copies = [("cp.async.cg", 2 * ampere), ("cp.async.wait_group 1", ampere)];
        assert_counts(arch, "portable__reverse_vectors_4", &copies);
        assert_counts(arch, "portable__reverse_vectors_1", &[("cp.async.ca", 2 * ampere)]);
        let products = [
            ("ldmatrix", 4 * ampere),
            (".x4.trans", ampere),
            ("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", 4 * ampere),
            ("stmatrix", hopper),
        ];
        assert_counts(arch, "portable__products_bf16", &products);
    }
}

#[test]
fn a_map_stays_where_the_launch_put_it() {
    let parts = [
        (".param .align 128 .b8 hopper__move_tile_u32_param_2[128]", 1),
        (".param .align 128 .b8 hopper__move_tile_u32_param_4[128]", 1),
        ("cvta.param", 2),
        (".local", 0),
        ("cp.async.bulk.tensor.2d", 2),
    ];
    assert_counts("sm_90a", "hopper__move_tile_u32", &parts);
}

#[test]
fn a_kernel_declares_its_cluster() {
    assert_counts(
        "sm_90a",
        "hopper__share_rows",
        &[(".reqnctapercluster 4, 1, 1", 1), ("multicast::cluster", 1)],
    );
    assert_counts("sm_90a", "hopper__hand_over", &[(".reqnctapercluster", 0)]);
}

#[test]
fn sums_stay_in_registers() {
    let parts = [("m64n256k16.f32.f16.f16", 12), ("wgmma.wait_group", 1), (".local", 0)];
    assert_counts("sm_90a", "hopper__warpgroup_product_f16_true_256", &parts);
}

#[test]
fn only_a_kernel_that_can_panic_polls_while_it_waits() {
    assert_counts("sm_90a", "hopper__reallocate", &[("try_wait", 1), ("ld.volatile", 0), ("setmaxnreg", 2)]);
    assert!(entry("sm_90a", "hopper__hand_over").is_none_or(|ptx| ptx.contains("ld.volatile")));
}

#[test]
fn a_named_barrier_is_the_hardwares_unless_the_kernel_can_panic() {
    let parts =
        |named, counted| [("barrier.arrive %", named), ("barrier.sync %", named), ("try_wait", counted)];
    for (name, is_named) in [("hopper__take_turns_false", true), ("hopper__take_turns_true", false)] {
        let Some(ptx) = entry("sm_90a", name) else { return };
        for (part, is_there) in parts(is_named, !is_named) {
            assert_eq!(ptx.contains(part), is_there, "`{part}` in {ptx}");
        }
    }
}

#[test]
fn each_form_of_map_and_product_has_its_instruction() {
    assert_counts("sm_90a", "hopper__move_between_5", &[("cp.async.bulk.tensor.5d", 2), (".local", 0)]);
    assert_counts("sm_90a", "products__any_product_F8E4M3_F8E5M2_24", &[("m64n24k32.f32.e4m3.e5m2", 8)]);
    assert_counts("sm_90a", "products__any_product_i8_i8_48", &[("m64n48k32.s32.s8.s8", 8)]);
    assert_counts("sm_90a", "products__chain", &[("wgmma.wait_group.sync.aligned 1", 1), (".local", 0)]);
}
