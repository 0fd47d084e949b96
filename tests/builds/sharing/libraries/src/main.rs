use gpu::{GpuBackend, Launch, Pod};
use right::{SMALL, threads};

gpu::include_kernels!();

#[derive(Clone, Copy, Debug, Pod)]
#[repr(C)]
pub struct Range {
    low: u32,
    high: u32,
}

mod kernels {
    use gpu::device::prelude::*;

    use super::*;

    #[kernel]
    pub fn widen(input: &[Range], out: Each<Range>) {
        fields::combine_four(input, out, |a, b| Range { low: a.low.min(b.low), high: a.high.max(b.high) });
    }

    #[kernel]
    pub fn fill(out: Each<u32>) {
        out.for_each(|(_, out)| *out = fields::base() + fields::offset() + SMALL);
    }
}

fn main() -> gpu::Result<()> {
    let gpu = GpuBackend::new(MODULES)?;
    let input = gpu.upload(&[3, 1, 4, 2].map(|low| Range { low, high: 10 * low }))?;
    let (mut range, mut out) = (gpu.zeros(1)?, gpu.zeros(1)?);
    kernels::widen(&gpu, Launch::blocks(1).threads(4), &input, &mut range)?;
    kernels::fill(&gpu, Launch::over(1), &mut out)?;
    println!("result {:?} {:?} {} {}", out.to_vec()?, range.to_vec()?, fields::doubled(&gpu, 4)?, threads() > 0);
    Ok(())
}
