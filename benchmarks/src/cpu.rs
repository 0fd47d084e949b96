//! An `Each` kernel on the CPU driver, beside a rayon loop.

use rayon::prelude::*;
use warpsmith::{GpuBackend, Launch};

use crate::timing::{Side, check, compare, print_header};
use crate::{MODULES, Result, kernels, random_floats};

pub fn run() -> Result {
    let cpu = GpuBackend::open("cpu", MODULES)?;
    println!("\n{cpu}\n");
    print_header("rayon");
    for (power, repeats) in [(20, 200), (26, 2)] {
        let len = 1 << power;
        let (x, mut y) = (random_floats(len, 1), random_floats(len, 2));
        let (x_buffer, mut y_buffer) = (cpu.upload(&x)?, cpu.upload(&y)?);
        // Long runs, which vectorise: rayon's best case.
        let chunk = len.div_ceil(rayon::current_num_threads() * 8);
        compare(&format!("saxpy, 2^{power} f32"), ((12 * len * repeats) as f64 / 1e9, "GB/s"), |side| {
            for _ in 0..repeats {
                let a = std::hint::black_box(0.5);
                match side {
                    Side::Warpsmith => kernels::saxpy(&cpu, Launch::over(len), a, &x_buffer, &mut y_buffer)?,
                    Side::Peer => y.par_chunks_mut(chunk).zip(x.par_chunks(chunk)).for_each(|(y, x)| {
                        y.iter_mut().zip(x).for_each(|(y, x)| *y += a * x);
                    }),
                }
            }
            Ok(())
        })?;
        check("saxpy", &y_buffer.to_vec()?, 0.0, |i| y[i].into())?;
    }
    Ok(())
}
