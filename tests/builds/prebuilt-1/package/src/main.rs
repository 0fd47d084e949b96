use native::ops::{self, Mode, Pair_f32, Step};
use warpsmith::{Arg, GpuBackend, Kernel, Launch, PtrMut, Variable};

mod kernels;
warpsmith::include_kernels!();

fn main() -> warpsmith::Result<()> {
    for module in MODULES {
        println!("{} has {:?}", module.name(), Vec::from_iter(module.images().iter().map(|i| i.to_string())));
        module.skipped().iter().for_each(|why| println!("skipped: {why}"));
    }
    let device = std::env::args().nth(1).unwrap();
    let (gpu, one) = (GpuBackend::open(&device, &[])?, Launch::blocks(1).threads(1));
    let (from, mut to) = (gpu.upload(&[1, 2])?, gpu.zeros(2)?);

    // Loading a Rust kernel compares its stored signature with the host's.
    kernels::copy(&gpu, Launch::over(2), &from, &mut to)?;
    kernels::paint::<f64>::load(&gpu)?;
    kernels::clear::load(&gpu)?;
    kernels::show::load(&gpu)?;
    // SAFETY: it writes one element.
    unsafe { native::all::fill(&gpu, one, &mut to, 5) }?;
    if device != "cuda" {
        return Ok(());
    }

    kernels::hopper::prefetch::load(&gpu)?;
    let _: (&Variable<[u32; 2]>, &Variable<Pair_f32>) = (&ops::amounts, &ops::totals);
    let (step, pair) = (Step { is_on: true, mode: Mode::Subtract }, gpu.upload(&[Pair_f32 { both: [1.0, 2.0] }])?);
    // SAFETY: each uses one element of its buffer, and none uses a null pointer.
    unsafe {
        ops::ops::apply_u32(&gpu, one, &mut to, step)?;
        ops::add_Pair_f32(&gpu, one, &pair, Arg::value(&1i32), PtrMut::null())?;
        ops::nothing(&gpu, one)?;
        println!("{}", native::newest::later(&gpu, one, PtrMut::null()).unwrap_err());
    }
    Ok(())
}
