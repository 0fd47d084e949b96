//! Checks the code for Vulkan without a GPU: each shader with `spirv-val`, and the suites on lavapipe under the validation layers.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::thread;

use warpsmith_image::shaders::Shaders;

use crate::workspace::{self, Built, Workspace};
use crate::{Result, parallel, vendor_tools};

/// The test programs that run on lavapipe, each with the tests that it leaves out. Those would take it minutes.
const PROGRAMS: [(&str, &[&str]); 9] = [
    ("suite", &[]),
    ("runtime_suite", &[]),
    ("math_suite", &[]),
    ("differential", &[]),
    ("tensor_suite", &[]),
    ("building_blocks_suite", &[]),
    ("warpsmith_kernels", &["attention::", "matmul::"]),
    ("image-pipeline", &[]),
    ("llama", &["smollm2::"]),
];

/// The layers log this whenever a program starts Vulkan.
const ACTIVE: &str = "Khronos Validation Layer Active";

/// Gives `spirv-val` every shader of the build, also those that no test launches.
pub fn validate(workspace: &Workspace, built: &Built) -> Result {
    let validator = vendor_tools::clang(&workspace.target.join("tools"))?.join("spirv-val");
    let (mut shaders, mut seen) = (Vec::new(), HashSet::new());
    for file in built.images(".vulkan.shaders") {
        let bytes = fs::read(&file)?;
        let image = Shaders::parse(&bytes).ok_or(format!("{} is damaged", file.display()))?;
        for shader in image.shaders.into_iter().filter(|shader| seen.insert(shader.code.to_vec())) {
            shaders.push((format!("`{}` in {}", shader.entry, file.display()), shader.code.into_owned()));
        }
    }
    if shaders.is_empty() {
        return Err("the build left no shaders for Vulkan".into());
    }
    parallel::for_each(&shaders, |(name, code)| {
        let mut command = workspace.command(&validator);
        let mut child = command.args(["--target-env", "vulkan1.3", "-"]).stdin(Stdio::piped()).spawn()?;
        child.stdin.take().expect("it is piped").write_all(code)?;
        if child.wait()?.success() { Ok(()) } else { Err(format!("spirv-val refuses {name}").into()) }
    })?;
    eprintln!("spirv-val accepted {} shaders", shaders.len());
    Ok(())
}

/// Runs [`PROGRAMS`]. A message of the validation layers is a failure, even if every test passes.
pub fn run_suites(workspace: &Workspace, built: &Built) -> Result {
    for (name, left_out) in PROGRAMS {
        let mut command = workspace.command(built.program(name)?);
        for tests in left_out {
            eprintln!("SKIPPED on lavapipe: the tests `{tests}` of {name}");
            command.args(["--skip", tests]);
        }
        let (outcome, log) =
            under_the_layers(workspace, command.arg("--quiet").env("WARPSMITH_DEVICE", "vulkan"))?;
        match complaints(&log) {
            0 => outcome?,
            count => {
                return Err(
                    format!("the validation layers have {count} messages about {name}:\n{log}").into()
                );
            }
        }
        if !log.contains(ACTIVE) {
            return Err(format!("{name} never started Vulkan's validation layers").into());
        }
    }
    Ok(())
}

/// Returns how the command ended, and the layers' log.
///
/// The log is a named pipe. A test may start further processes, each of which would empty a file, and whose output it may hide.
fn under_the_layers(workspace: &Workspace, command: &mut Command) -> Result<(Result, String)> {
    let pipe = workspace.target.join("validation-log");
    let _ = fs::remove_file(&pipe);
    workspace::run(Command::new("mkfifo").arg(&pipe))?;
    // The reader meets no end while this is open, though processes come and go.
    let writer = File::options().read(true).write(true).open(&pipe)?;
    let mut reader = File::open(&pipe)?;
    let reading = thread::spawn(move || {
        let mut log = Vec::new();
        reader.read_to_end(&mut log).map(|_| log)
    });
    let lavapipe = vendor_tools::lavapipe(&workspace.target.join("tools"))?;
    command
        .env("VK_DRIVER_FILES", lavapipe.driver)
        .env("VK_LAYER_PATH", lavapipe.layers)
        .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
        .env("VK_KHRONOS_VALIDATION_DEBUG_ACTION", "VK_DBG_LAYER_ACTION_LOG_MSG")
        .env("VK_KHRONOS_VALIDATION_REPORT_FLAGS", "error,warn,perf,info")
        .env("VK_KHRONOS_VALIDATION_LOG_FILENAME", &pipe);
    let outcome = workspace::run(command);
    drop(writer);
    let log = reading.join().expect("it does not panic")?;
    fs::remove_file(&pipe)?;
    Ok((outcome, String::from_utf8_lossy(&log).into()))
}

/// Counts the errors and warnings. The rest of the log is information about the layers themselves.
fn complaints(log: &str) -> usize {
    let kinds = ["Validation Error", "Validation Warning", "Validation Performance Warning"];
    kinds.iter().map(|kind| log.matches(kind).count()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_errors_and_warnings_are_complaints() {
        let start = format!("Validation Information: [ WARNING-CreateInstance-status-message ]\n{ACTIVE}:\n");
        assert_eq!(complaints(&start), 0);
        assert_eq!(complaints(&(start + "Validation Error: [ VUID-a ]\n\nValidation Warning: [ b ]\n")), 2);
    }
}
