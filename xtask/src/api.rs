//! `cargo xtask api`, and the step of the tests that compares the public API with its listing under `api/`.

use crate::Result;
use crate::workspace::{Built, Workspace, run};

pub const RUSTDOC: &str = "xtask/unstable-rustdoc.sh";

pub fn renew() -> Result {
    let workspace = Workspace::new()?;
    list(&workspace, &workspace.build("build --package api-listing", &[])?, "renew")
}

pub fn check(workspace: &Workspace, built: &Built) -> Result {
    list(workspace, built, "check")
}

fn list(workspace: &Workspace, built: &Built, mode: &str) -> Result {
    let mut doc = workspace.cargo(
        "doc --quiet --no-deps --all-features --package warpsmith --package warpsmith-build \
         --package warpsmith-kernels --package warpsmith-device --package warpsmith-image",
    );
    doc.env("RUSTDOC", workspace.root.join(RUSTDOC));
    run(doc.env("RUSTDOCFLAGS", "-Z unstable-options --output-format json --deny warnings"))?;
    let mut listing = workspace.command(built.program("api-listing")?);
    run(listing.arg(mode).arg(&workspace.root).arg(workspace.target.join("doc")))
}
