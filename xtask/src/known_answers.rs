//! `cargo xtask known-answers`: compiles the kernels with which the runtime tests a Vulkan or Metal driver.
//!
//! The runtime has no build script that could compile kernels, so their images are kept in the repository.

use crate::Result;
use crate::workspace::{Workspace, output};

const FOLDER: &str = "crates/warpsmith/src/driver/shaders/known_answers";

pub fn renew() -> Result {
    let workspace = Workspace::new()?;
    let command = workspace.build("build --package cargo-warpsmith", &[])?.program("cargo-warpsmith")?;
    let (folder, out) = (workspace.root.join(FOLDER), workspace.target.join("known-answers"));
    // An image names its source file, so that path is given from the folder and is the same in every checkout.
    let mut compile = workspace.command(command);
    compile.current_dir(&folder).args(["compile", "kernels.rs", "--arch", "vulkan,metal", "--out"]);
    output(compile.arg(&out))?;
    for arch in ["vulkan", "metal"] {
        std::fs::copy(out.join(format!("kernels.{arch}.shaders")), folder.join(format!("{arch}.shaders")))?;
        eprintln!("Wrote {FOLDER}/{arch}.shaders");
    }
    Ok(())
}
