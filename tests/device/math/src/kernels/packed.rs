use warpsmith::device::prelude::*;

macro_rules! float8 {
    ($($type:ident: $decode:ident, $encode:ident, $on_pairs:ident, $sweep:ident;)*) => {$(
        /// Widens three values together, and the first alone.
        #[kernel]
        pub fn $decode(values: &[[$type; 3]], out: Each<[f32; 4]>) {
            for ((_, out), values) in out.zip(values) {
                let [a, b, c] = $type::to_f32_array(*values);
                *out = [a, b, c, values[0].to_f32()];
            }
        }

        #[kernel]
        pub fn $encode(values: &[[f32; 4]], out: Each<[$type; 4]>) {
            out.zip(values).for_each(|((_, out), values)| *out = $type::from_f32_array(*values));
        }

        /// Narrows each pair, and widens the result again.
        #[cfg(any(warpsmith_gpu, feature = "half"))]
        #[kernel]
        pub fn $on_pairs(pairs: &[f16x2], narrow: Each<[$type; 2]>, wide: Global<f16x2>) {
            for (i, narrow) in narrow {
                *narrow = $type::from_f16x2(pairs[i]);
                wide.set(i, $type::to_f16x2(*narrow));
            }
        }

        /// Counts the `f32` that are converted wrongly. `firsts` has the least magnitude that gives each of the 128 codes.
        #[kernel]
        pub fn $sweep(stride: usize, firsts: &[u32], counts: Global<u64>) {
            let (mut right, mut wrong) = (0, 0);
            for bits in (global_idx().x * stride..1 << 32).step_by(global_dim().x * stride) {
                let (value, magnitude) = (f32::from_bits(bits as u32), bits as u32 & !(1 << 31));
                let code = usize::from($type::from_f32(value).to_bits());
                let is_nearest = (firsts[code % 128]..firsts[code % 128 + 1]).contains(&magnitude);
                let is_right = if value.is_nan() { code == 0x7f } else { is_nearest && code >> 7 == bits >> 31 };
                (right, wrong) = (right + u64::from(is_right), wrong + u64::from(!is_right));
            }
            counts.atomic_add(0, right);
            counts.atomic_add(1, wrong);
        }
    )*};
}

float8! {
    F8E4M3: decode_e4m3, encode_e4m3, pairs_e4m3, sweep_e4m3;
    F8E5M2: decode_e5m2, encode_e5m2, pairs_e5m2, sweep_e5m2;
}

/// Every form of the product, on the bits of `a`, `b` and `sum`.
#[kernel]
pub fn dot_products(operands: &[[u32; 3]], out: Each<[u32; 8]>) {
    for ((_, out), &[a, b, sum]) in out.zip(operands) {
        let (bytes, halves, other) = (a.to_le_bytes(), [a as u16, (a >> 16) as u16], b.to_le_bytes());
        let (signed_bytes, signed_halves) = (bytes.map(u8::cast_signed), halves.map(u16::cast_signed));
        let (two, signed_other) = ([other[0], other[1]], other.map(u8::cast_signed));
        *out = [
            packed_dot(bytes, other, sum),
            packed_dot(bytes, signed_other, sum as i32) as u32,
            packed_dot(signed_bytes, other, sum as i32) as u32,
            packed_dot(signed_bytes, signed_other, sum as i32) as u32,
            packed_dot(halves, two, sum),
            packed_dot(halves, two.map(u8::cast_signed), sum as i32) as u32,
            packed_dot(signed_halves, two, sum as i32) as u32,
            packed_dot(signed_halves, two.map(u8::cast_signed), sum as i32) as u32,
        ];
    }
}

/// The usual use, in which the bytes must stay packed from their load to the product.
#[kernel]
pub fn dot_vectors(a: &[i8], b: &[i8], sums: Each<i32>) {
    sums.for_each(|(i, sum)| *sum = packed_dot(a.vectors::<4>().get(i), b.vectors::<4>().get(i), *sum));
}
