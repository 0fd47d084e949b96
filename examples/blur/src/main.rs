//! Blurs an image on every device of this machine, through one launcher, and checks each result.

use warpsmith::{GpuBackend, Launch, Result};

warpsmith::include_kernels!();

const WIDTH: i32 = 301;
const HEIGHT: i32 = 203;
const RADIUS: i32 = 2;

fn blur(gpu: &GpuBackend, image: &[f32]) -> Result<Vec<f32>> {
    let (input, mut output) = (gpu.upload(image)?, gpu.zeros(image.len())?);
    let launch = Launch::over([WIDTH as usize, HEIGHT as usize]);
    // SAFETY: both buffers hold the whole image, and each thread writes its own pixel.
    unsafe { native::blur::blur(gpu, launch, &input, &mut output, WIDTH, HEIGHT, RADIUS) }?;
    output.to_vec()
}

fn pixel(x: i32, y: i32) -> f32 {
    ((x.clamp(0, WIDTH - 1) * 7 + y.clamp(0, HEIGHT - 1).pow(2)) % 256) as f32
}

fn blurred_pixel(x: i32, y: i32) -> f32 {
    let square = (-RADIUS..=RADIUS).flat_map(|dy| (-RADIUS..=RADIUS).map(move |dx| pixel(x + dx, y + dy)));
    square.sum::<f32>() / (2 * RADIUS + 1).pow(2) as f32
}

fn check(gpu: &GpuBackend) -> Result<()> {
    let all = |of: fn(i32, i32) -> f32| Vec::from_iter((0..WIDTH * HEIGHT).map(|i| of(i % WIDTH, i / WIDTH)));
    let is_right = blur(gpu, &all(pixel))?.iter().zip(all(blurred_pixel)).all(|(a, b)| (a - b).abs() < 1e-3);
    assert!(is_right, "the image is wrong on {gpu}");
    Ok(())
}

fn main() -> Result<()> {
    warpsmith::unavailable_drivers(MODULES).iter().for_each(|driver| println!("{driver}"));
    for device in warpsmith::devices(MODULES) {
        if let Some(why) = &device.unusable {
            println!("{device}: {why}");
            continue;
        }
        let gpu = GpuBackend::open(&device.id, MODULES)?;
        check(&gpu)?;
        let image = gpu.kernel("native::blur", "blur")?.image().expect("it is not Rust");
        println!("{device}: right, from {image}");
    }
    println!("GpuBackend::new chooses {}", GpuBackend::new(MODULES)?);
    Ok(())
}

#[test]
fn one_launcher_runs_on_opencl_on_the_cpu_and_on_the_best_device() -> Result<()> {
    check(&GpuBackend::open("opencl", MODULES)?)?;
    check(&GpuBackend::open("cpu", MODULES)?)?;
    check(&GpuBackend::new(MODULES)?)
}

#[test]
fn the_one_module_has_code_for_each_vendor() {
    use warpsmith::image::Vendor;
    let [module] = MODULES else { panic!("{MODULES:?}") };
    for vendor in [Vendor::Nvidia, Vendor::Amd, Vendor::OpenCl] {
        let has_it = module.images().iter().any(|i| i.arch().vendor() == vendor && i.kernels() == ["blur"]);
        // A list of architectures may leave a vendor out.
        assert!(has_it || option_env!("WARPSMITH_ARCHS").is_some(), "{vendor}: {:?}", module.skipped());
    }
}
