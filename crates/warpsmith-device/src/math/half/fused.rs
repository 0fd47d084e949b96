//! A fused multiply-add for 16-bit floats where the hardware has none.

/// `x * a + b` of 16-bit floats, as the `f32` that rounds to 16 bits just as the exact value does.
///
/// An inexact result goes to its odd neighbour, which is never a tie of the narrower type.
#[inline]
pub fn mul_add_to_odd(x: f64, a: f64, b: f64) -> f32 {
    let product = x * a;
    let sum = product + b;
    let part_of_b = sum - product;
    let lost = (product - (sum - part_of_b)) + (b - part_of_b);
    let nearest = sum as f32;
    let excess = (sum - f64::from(nearest)) + lost;
    if !nearest.is_finite() || nearest.to_bits() & 1 == 1 || excess == 0.0 {
        nearest
    } else if excess > 0.0 {
        nearest.next_up()
    } else {
        nearest.next_down()
    }
}
