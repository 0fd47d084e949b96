//! The routines on tiles: the instructions that Hopper's path is about, and products that run in the background.

use crate::assembled::assemble;

#[test]
fn no_product_waits_for_the_last() {
    for module in ["matmul::wide", "matmul::thin", "matmul::float8", "attention::kernels", "attention::paged"]
    {
        let Some((kernels, report)) = assemble(module) else { return };
        // ptxas says so when it makes each `wgmma` wait for the last, or ignores `setmaxnreg`.
        assert!(!report.contains("Performance Loss"), "{report}");
        for kernel in kernels.iter().filter(|kernel| !kernel.name.starts_with("join_parts")) {
            let products = kernel.count("HGMMA") + kernel.count("QGMMA");
            assert!(
                products > 0 && kernel.count("UTMALDG") > 0 && kernel.count("ACQBULK") == 1,
                "{}",
                kernel.name
            );
            // ptxas adds these where it cannot tell that a warp's lanes agree, and then keeps nothing in uniform registers.
            assert_eq!(kernel.count("BRA.DIV"), 0, "{}", kernel.name);
        }
    }
}
