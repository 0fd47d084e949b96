//! Tells whether the host's arithmetic has met a subnormal number, which some devices would have taken for zero.

/// Runs `work`, and asks the processor whether an operand or a result was subnormal.
#[cfg(target_arch = "x86_64")]
pub fn meets_subnormals(work: impl FnOnce()) -> bool {
    use std::arch::asm;

    /// The flags for such an operand and for such a result.
    const FLAGS: u32 = 0b1_0010;
    let status = || {
        let mut status = 0u32;
        // SAFETY: it writes only that variable.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut status, options(nostack)) };
        status
    };
    let cleared = status() & !FLAGS;
    // SAFETY: only flags of exceptions change, which any code may do.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const cleared, options(nostack)) };
    work();
    status() & FLAGS != 0
}

/// Other processors have no flag for such an operand, so nothing is excused there.
#[cfg(not(target_arch = "x86_64"))]
pub fn meets_subnormals(work: impl FnOnce()) -> bool {
    work();
    false
}

#[test]
#[cfg(target_arch = "x86_64")]
fn only_a_subnormal_step_counts() {
    use std::hint::black_box;

    let meets = |x: f32, y: f32| meets_subnormals(|| _ = black_box(black_box(x) * black_box(y)));
    assert_eq!([meets(1e-30, 1e-10), meets(1e-40, 1e10), meets(1e-30, 1e10)], [true, true, false]);
}
