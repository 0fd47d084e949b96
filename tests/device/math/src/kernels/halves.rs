use warpsmith::device::prelude::*;

use super::functions::Function;

/// Defines a function that uses all the API that a GPU's replica of a `half` type has. Every NaN comes out alike.
macro_rules! api {
    ($function:ident, $half:ty) => {
        pub fn $function([a, b, wide]: [u64; 3]) -> [[u64; 32]; 3] {
            type H = $half;
            let (a, b, wide) = (H::from_bits(a as u16), H::from_bits(b as u16), f64::from_bits(wide));
            let mut assigned = a;
            assigned += b;
            assigned *= &b;
            assigned -= a;
            assigned /= b;
            #[rustfmt::skip]
            let values = [
                a + b, a - b, a * b, a / b, a % b, -a, a * b + a, assigned, a.min(b), a.max(b), a.signum(),
                a.copysign(b), a.clamp(H::NEG_ONE, H::PI), [a, b, a].iter().sum(), [a, b, a].into_iter().product(),
                H::from_f32(wide as f32), H::from_f32_const(wide as f32), H::from_f64_const(wide),
                // `half` itself rounds other values differently from one processor to the next.
                H::from_f64(f64::from_bits(wide.to_bits() >> 32 << 32)),
                H::from(b.to_bits() as u8), H::from(b.to_bits() as i8), H::from_be_bytes(a.to_le_bytes()),
                H::default(), H::ZERO, H::NEG_ZERO, H::ONE, H::NAN, H::INFINITY, H::NEG_INFINITY, H::EPSILON, H::MIN,
                H::MAX,
            ];
            #[rustfmt::skip]
            let constants = [
                H::MIN_POSITIVE, H::MIN_POSITIVE_SUBNORMAL, H::MAX_SUBNORMAL, H::E, H::SQRT_2, H::LN_2, H::LN_10,
                H::LOG2_E, H::LOG2_10, H::LOG10_E, H::LOG10_2, H::FRAC_1_PI, H::FRAC_2_PI, H::FRAC_1_SQRT_2,
                H::FRAC_2_SQRT_PI, H::FRAC_PI_2, H::FRAC_PI_3, H::FRAC_PI_4, H::FRAC_PI_6, H::FRAC_PI_8,
            ];
            let bits = |x: H| if x.is_nan() { u64::MAX } else { x.to_bits().into() };
            let widened = |x: f64| if x.is_nan() { u64::MAX } else { x.to_bits() };
            #[rustfmt::skip]
            let facts = [
                (a == b).into(), (a != b).into(), (a < b).into(), (a <= b).into(), (a > b).into(), (a >= b).into(),
                a.partial_cmp(&b).map_or(9, |order| order as u64), a.total_cmp(&b) as u64, a.classify() as u64,
                a.is_nan().into(), a.is_infinite().into(), a.is_finite().into(), a.is_normal().into(),
                a.is_sign_positive().into(), a.is_sign_negative().into(), widened(a.to_f32().into()),
                widened(a.to_f64()), widened(a.to_f32_const().into()), widened(a.to_f64_const()),
                widened(f32::from(a).into()), widened(a.into()), H::RADIX.into(), H::DIGITS.into(),
                H::MANTISSA_DIGITS.into(), H::MIN_EXP as u64, H::MAX_EXP as u64, H::MIN_10_EXP as u64,
                H::MAX_10_EXP as u64, size_of::<H>() as u64, align_of::<H>() as u64,
                u16::from_ne_bytes(a.to_ne_bytes()).into(), u16::from_le_bytes(a.to_be_bytes()).into(),
            ];
            [values.map(bits), core::array::from_fn(|i| bits(constants[i % constants.len()])), facts]
        }
    };
}
#[cfg(test)]
pub(crate) use api;

macro_rules! kernels {
    ($half:ident, $pair:ident: $api:ident, $api_kernel:ident, $pair_kernel:ident) => {
        api!($api, $half);

        #[kernel]
        pub fn $api_kernel(arguments: &[[u64; 3]], results: Each<[[u64; 32]; 3]>) {
            results.for_each(|(i, results)| *results = $api(arguments[i]));
        }

        #[kernel]
        pub fn $pair_kernel(scale: f32, arguments: &[[$pair; 3]], results: Each<[$pair; 10]>) {
            for (i, results) in results {
                let [a, b, c] = arguments[i];
                let ([first, second], [x, y]) = (a.to_array(), a.to_f32());
                let (swapped, scaled) = ($pair::new(second, first), $pair::from_f32([x * scale, y * scale]));
                *results = [
                    a + b,
                    a - b,
                    a * b,
                    a.mul_add(b, c),
                    a * b + c,
                    a.min(b),
                    a.max(b),
                    -a.abs(),
                    swapped,
                    scaled,
                ];
            }
        }
    };
}

kernels!(f16, f16x2: f16_api, on_f16, on_f16_pairs);
kernels!(bf16, bf16x2: bf16_api, on_bf16, on_bf16_pairs);

#[kernel(for T in [f16, bf16])]
pub fn fused<T: Float>(arguments: &[[T; 3]], results: Each<T>) {
    results.for_each(|(i, result)| *result = arguments[i][0].mul_add(arguments[i][1], arguments[i][2]));
}

#[kernel(for T in [f16, bf16])]
pub fn evaluate<T: Float>(function: usize, arguments: &[[T; 2]], results: Each<T>) {
    let function = Function::ALL[function];
    results.for_each(|(i, result)| *result = function.generic(arguments[i][0], arguments[i][1]));
}

#[kernel(for T in [f16, bf16])]
pub fn rounded<T: Float>(arguments: &[T], results: Each<[T; 8]>) {
    results.for_each(|(i, results)| *results = roundings(arguments[i]));
}

pub fn roundings<T: Float>(x: T) -> [T; 8] {
    [x.floor(), x.ceil(), x.trunc(), x.round(), x.round_ties_even(), x.sqrt(), x.recip(), x.abs()]
}

/// The threads add 1 to four cells in turn, and keep the least and the greatest of `values` in two more.
#[kernel(block = 64, for T in [f16, bf16])]
pub fn accumulate<T: Float + warpsmith::device::Atomic>(values: &[T], cells: Global<T>, own: Shared<T, 1>) {
    let (t, i) = (thread_idx().x, global_idx().x);
    if t == 0 {
        own.set(0, T::ZERO);
    }
    sync_block();
    own.atomic(0).fetch_sub(T::ONE, Ordering::Relaxed);
    cells.atomic_add(i % 4, T::ONE);
    cells.atomic(4).fetch_min(values[i], Ordering::Relaxed);
    cells.atomic(5).fetch_max(values[i], Ordering::AcqRel);
    sync_block();
    if i == 0 {
        cells.set(6, own.get(0));
    }
}
