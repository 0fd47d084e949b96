//! `api-listing check|renew ROOT DOC`, where `DOC` holds rustdoc's JSON. `cargo xtask` runs it.

use std::path::Path;
use std::process::ExitCode;

use api_listing::items::Crate;
use api_listing::{Result, listing, settings};

fn main() -> ExitCode {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let outcome = match &arguments[..] {
        [mode, root, doc] if mode == "check" || mode == "renew" => {
            run(mode == "renew", root.as_ref(), doc.as_ref())
        }
        _ => Err("usage: api-listing check|renew ROOT DOC".into()),
    };
    outcome.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run(renews: bool, root: &Path, doc: &Path) -> Result {
    let read = |name| Crate::read(&doc.join(name).with_extension("json"));
    let (runtime, build) = (read("warpsmith")?, read("warpsmith_build")?);
    let (device, image) = (read("warpsmith_device")?, read("warpsmith_image")?);
    // All of the device library is `warpsmith::device`, but rustdoc's JSON lacks whatever is taken from its hidden part.
    device.lines_used_by(&[&runtime])?;
    let listings = [
        ("warpsmith", runtime.lines()),
        ("warpsmith-build", build.lines()),
        ("warpsmith-device", device.lines()),
        ("warpsmith-image", image.lines_used_by(&[&runtime, &build])?),
        ("warpsmith-kernels", read("warpsmith_kernels")?.lines()),
        ("environment", settings::variables(&root.join("crates"))?),
        ("features", settings::features(&root.join("crates"))?),
    ];
    if renews {
        listing::renew(&root.join("api"), &listings)
    } else {
        listing::check(&root.join("api"), &listings)
    }
}
