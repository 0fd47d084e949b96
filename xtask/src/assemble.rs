//! Gives ptxas all the PTX of a build, which otherwise only a GPU's driver would read.

use std::path::Path;

use crate::workspace::{Built, Workspace, run};
use crate::{Result, parallel};

pub fn check(workspace: &Workspace, built: &Built) -> Result {
    let files = built.images(".ptx");
    if files.is_empty() {
        return Err("the build left no PTX".into());
    }
    parallel::for_each(&files, |file| assemble(workspace, file))?;
    eprintln!("ptxas accepted {} files", files.len());
    Ok(())
}

fn assemble(workspace: &Workspace, file: &Path) -> Result {
    let arch = file.file_stem().and_then(|stem| stem.to_str()?.rsplit('.').next()).unwrap_or_default();
    // The oldest architecture that this ptxas has stands in for those before it.
    let arch = if ["sm_70", "sm_72"].contains(&arch) { "sm_75" } else { arch };
    // ptxas refuses the same code without its optimiser, which takes most of its time.
    run(workspace.cuda_tool("ptxas")?.arg(format!("-arch={arch}")).arg(file).args(["-O0", "-o", "/dev/null"]))
}
