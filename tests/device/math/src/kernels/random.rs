use warpsmith::device::prelude::*;

/// The bits of every kind of variate, one after another from one stream.
#[inline(always)]
pub fn variates(seed: u64, stream: u64) -> [u64; 12] {
    let mut random = Philox::new(seed, stream);
    let ([a, b], [c, d]) = (random.normal_pair::<f32>(), random.normal_pair::<f64>());
    [
        a.to_bits().into(),
        b.to_bits().into(),
        c.to_bits(),
        d.to_bits(),
        // The caller's addition must not be fused with the generator's last product.
        (random.normal::<f32>() + 0.1).to_bits().into(),
        (random.normal::<f64>() + 0.1).to_bits(),
        random.uniform::<f32>().to_bits().into(),
        random.uniform::<f64>().to_bits(),
        random.next_u64(),
        random.range(-5..=5i8) as u64,
        random.range(..3u32 << 30).into(),
        random.range(1 << 62..),
    ]
}

#[kernel]
pub fn draw(seed: u64, out: Each<[u64; 12]>) {
    out.for_each(|(i, out)| *out = variates(seed, i as u64));
}

#[kernel(fma)]
pub fn draw_fused(seed: u64, out: Each<[u64; 12]>) {
    out.for_each(|(i, out)| *out = variates(seed, i as u64));
}

#[kernel]
pub fn blocks(places: &[[u64; 3]], out: Each<[u32; 4]>) {
    for ((_, out), &[seed, stream, block]) in out.zip(places) {
        let mut random = Philox::new(seed, stream).at_block(block);
        *out = core::array::from_fn(|_| random.next_u32());
    }
}

#[kernel]
pub fn between(first: i32, end: i32, out: Each<i32>) {
    for (i, out) in out {
        *out = Philox::new(1, i as u64).range(first..end);
    }
}
