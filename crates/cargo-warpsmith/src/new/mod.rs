//! `new`: a project that runs at once.

mod name;
mod origin;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Output;

use origin::Origin;

use crate::failure::{Exit, IoContext, Result};
use crate::{cargo, output};

/// Create a project with a kernel, and a test under the checker
#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to create. Its last part names the package
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// The package's name, if it is not the folder's
    #[arg(long, value_name = "PACKAGE")]
    name: Option<String>,
}

const FILES: [(&str, &str); 4] = [
    (".gitignore", "/target\n"),
    ("build.rs", include_str!("../../template/build.rs")),
    ("src/kernels.rs", include_str!("../../template/kernels.rs")),
    ("src/main.rs", include_str!("../../template/main.rs")),
];

pub fn run(Arguments { folder, name }: &Arguments) -> Result {
    let exists =
        || Exit::Usage.because(format!("{} exists already. Name a folder that does not", folder.display()));
    if folder.symlink_metadata().is_ok() {
        return Err(exists());
    }
    let own = folder.file_name().unwrap_or_default().to_string_lossy();
    let package = name.as_deref().unwrap_or(&own);
    name::check(package).map_err(|why| {
        let fix = if name.is_some() { "" } else { ", or keep the folder's and add `--name PACKAGE`" };
        Exit::Usage.because(format!("`{package}` cannot name a package: {why}. Choose another name{fix}"))
    })?;
    let manifest = manifest(package, &Origin::of_this_command()?);

    folder.parent().map_or(Ok(()), fs::create_dir_all).cannot("create", folder)?;
    match fs::create_dir(folder) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Err(exists()),
        created => created.cannot("create", folder)?,
    }
    fill(folder, &manifest).inspect_err(|_| drop(fs::remove_dir_all(folder)))?;
    output::status("Created", format_args!("`{package}` in {}", folder.display()));
    output::status("Next", "`cargo run` and `cargo test` in that folder");
    Ok(())
}

fn manifest(package: &str, origin: &Origin) -> String {
    let [runtime, build] = ["warpsmith", "warpsmith-build"].map(|name| origin.dependency(name));
    format!(
        "[package]\nname = \"{package}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n\
         [dependencies]\n{runtime}\n\n[build-dependencies]\n{build}\n"
    )
}

fn fill(folder: &Path, manifest: &str) -> Result {
    let write = |name: &str, text: &str| fs::write(folder.join(name), text).cannot("write in", folder);
    fs::create_dir(folder.join("src")).cannot("write in", folder)?;
    FILES.iter().try_for_each(|(name, text)| write(name, text))?;
    write("Cargo.toml", manifest)?;

    // Cargo refuses a package below a workspace that does not list it, and that workspace is not ours to edit.
    let is_refusal = |output: Output| {
        !output.status.success() && String::from_utf8_lossy(&output.stderr).contains("workspace")
    };
    let mut locate = cargo::command();
    locate.args(["metadata", "--no-deps", "--offline", "--format-version=1", "--manifest-path"]);
    if locate.arg(folder.join("Cargo.toml")).output().is_ok_and(is_refusal) {
        let table = "# To join the workspace above, remove this table and add the folder to its `members`.\n[workspace]";
        write("Cargo.toml", &format!("{manifest}\n{table}\n"))?;
    }
    Ok(())
}
