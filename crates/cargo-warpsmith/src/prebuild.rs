//! `prebuild`: fills the folders that `Build::prebuilt` names.

use serde_json::json;
use warpsmith_build::tooling::{PREBUILD_SELECTION, Receipt};

use crate::failure::{Exit, Result};
use crate::{cargo, compile, environment, output};

/// Fill the folder of `Build::prebuilt`, so that the package builds where no GPU compiler is
#[derive(clap::Args)]
pub struct Arguments {
    /// The architectures, such as "sm_80,90a" or "all". The default is the project's own
    #[arg(long, value_name = "LIST")]
    arch: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    project: cargo::Options,
}

pub fn run(Arguments { arch, json, project }: &Arguments) -> Result {
    compile::archs(arch)?;
    let list = arch.join(",");
    // The variables reach the build scripts of dependencies too, whose folders must stay as they are.
    let packages = project.selection.packages()?;
    let roots = String::from_iter(packages.iter().map(|package| format!("{}\n", package.root().display())));
    let mut variables = vec![("WARPSMITH_PREBUILD", "1"), (PREBUILD_SELECTION, &*roots)];
    variables.extend((!arch.is_empty()).then_some(("WARPSMITH_ARCHS", &*list)));
    for (name, _) in &variables {
        if let Some(setting) = environment::setting(name).filter(|setting| setting.is_forced) {
            let file = setting.file.display();
            return Err(Exit::Usage
                .because(format!("{file} forces {name}, which this must set. Remove `force` there")));
        }
    }

    let mut filled = Vec::new();
    for (package, images) in project.check(packages, &variables)? {
        match Receipt::read(images.parent().expect("it is in OUT_DIR")) {
            Receipt::NoFolder => {}
            Receipt::Unfilled => {
                return Err(Exit::Failed.because(format!(
                    "the build of `{}` did not fill its prebuilt folder. Run this in the package's own checkout and not \
                     in a fetched copy, without DOCS_RS, and have build.rs fail when `try_compile` does",
                    package.name
                )));
            }
            Receipt::Filled(folder) => {
                filled.push((package.root().join(folder).to_string_lossy().into_owned(), package.name));
            }
        }
    }
    if filled.is_empty() {
        let fix = "Add `.prebuilt(\"prebuilt\")` to its `Build`, before `.compile()`";
        return Err(Exit::Usage.because(format!("no build.rs here names a prebuilt folder. {fix}")));
    }
    if *json {
        let packages = filled.iter().map(|(folder, name)| json!({ "name": name, "folder": folder }));
        return output::print_json(&json!({ "packages": Vec::from_iter(packages) }));
    }
    for (folder, name) in filled {
        output::status("Prebuilt", format_args!("`{name}` in {folder}. Commit that folder"));
    }
    Ok(())
}
