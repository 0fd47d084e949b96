//! Finds the edges in a picture, on a GPU if there is one.

mod files;
mod kernels;
mod pipeline;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

use pipeline::Pipeline;
use warpsmith::GpuBackend;

warpsmith::include_kernels!();

const USAGE: &str =
    "usage: image-pipeline [IMAGE] [--output FILE.png]\nWith no PNG or JPEG image, it renders a fractal.";

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<(), Box<dyn Error>> {
    let (mut input, mut output) = (None, PathBuf::from("edges.png"));
    let mut arguments = std::env::args_os().skip(1);
    while let Some(argument) = arguments.next() {
        if argument == "--output" {
            output = arguments.next().ok_or(USAGE)?.into();
        } else if argument.as_encoded_bytes().starts_with(b"-")
            || input.replace(PathBuf::from(argument)).is_some()
        {
            return Err(USAGE.into());
        }
    }
    let picture = input.as_deref().map(files::read).transpose()?;
    if input.is_some_and(|input| input.canonicalize().ok() == output.canonicalize().ok()) {
        return Err(format!("{} is the input too. Name another file with --output", output.display()).into());
    }

    let gpu = GpuBackend::new(MODULES)?;
    println!("Device:   {gpu}\nBecause:  {}", gpu.reason());
    for module in MODULES {
        for image in module.images() {
            println!("Embedded: {}, {image}, {} bytes", module.name(), image.bytes().len());
        }
        module.skipped().iter().for_each(|why| println!("Skipped:  {}, {why}", module.name()));
    }

    let size = picture.as_ref().map_or([1920, 1200], |picture| picture.size);
    let mut pipeline = Pipeline::new(&gpu, size);
    // Loading compiles PTX, which would otherwise count towards the first stage.
    if let Some(image) = pipeline.stage("load code", |gpu| gpu.kernel("kernels", "blur"))?.image() {
        println!("Loaded:   {image}");
    }
    let image = match picture {
        Some(picture) => pipeline.stage("upload", |gpu| gpu.upload(&picture.pixels))?,
        None => pipeline.fractal()?,
    };
    files::write_gray(&output, size, &pipeline.run(&image)?)?;

    for (stage, time) in pipeline.times {
        println!("  {stage:<11}{:>9.3} ms", time.as_secs_f64() * 1e3);
    }
    println!("Wrote {}, {} by {} pixels", output.display(), size[0], size[1]);
    Ok(())
}
