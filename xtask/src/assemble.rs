//! Gives ptxas all the PTX of a build, which otherwise only a GPU's driver would read.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::Result;
use crate::workspace::{Built, Workspace, run};

pub fn check(workspace: &Workspace, built: &Built) -> Result {
    let files = built.ptx_files();
    if files.is_empty() {
        return Err("the build left no PTX".into());
    }
    let next = AtomicUsize::new(0);
    let work = || {
        std::iter::from_fn(|| files.get(next.fetch_add(1, Ordering::Relaxed)))
            .try_for_each(|file| assemble(workspace, file))
            .map_err(|error| error.to_string())
    };
    let cores = thread::available_parallelism()?.get();
    thread::scope(|scope| {
        let workers = Vec::from_iter((0..cores).map(|_| scope.spawn(work)));
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker does not panic"))
    })?;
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
