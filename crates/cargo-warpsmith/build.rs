//! Records what the command is built from, and with which rustc.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let here = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("Cargo sets it"));
    // Only an archive of `cargo package` has this file.
    if here.join("Cargo.toml.orig").exists() {
        println!("cargo::rustc-env=BUILT_FROM_ARCHIVE=1");
    } else if let Some(checkout) = here.ancestors().nth(2).filter(|root| root.join(".cargo-ok").exists()) {
        println!("cargo::rustc-env=BUILT_FROM_REVISION={}", revision(checkout).unwrap_or_default());
        println!("cargo::rustc-env=BUILT_FROM_URL={}", url(checkout).unwrap_or_default());
    }
    let rustc = Command::new(env::var_os("RUSTC").expect("Cargo sets it")).arg("--version").output();
    println!(
        "cargo::rustc-env=BUILT_WITH={}",
        String::from_utf8_lossy(&rustc.expect("rustc runs").stdout).trim()
    );
}

/// The commit of one of Cargo's checkouts. Its folder is named by the first digits.
fn revision(checkout: &Path) -> Option<String> {
    let read =
        |file: &str| Some(fs::read_to_string(checkout.join(".git").join(file)).ok()?.trim().to_owned());
    let short = checkout.file_name()?.to_str()?;
    let whole = read("HEAD").and_then(|head| head.strip_prefix("ref: ").map_or(Some(head.clone()), read));
    Some(whole.filter(|whole| whole.starts_with(short)).unwrap_or(short.into()))
}

/// `git/checkouts/NAME/REVISION` is a clone of `git/db/NAME`, where git notes what it fetched from.
fn url(checkout: &Path) -> Option<String> {
    let database = checkout.ancestors().nth(3)?.join("db").join(checkout.parent()?.file_name()?);
    let fetched = fs::read_to_string(database.join("FETCH_HEAD")).ok()?;
    let source = fetched.lines().next()?.rsplit('\t').next()?;
    Some(source.split_once("' of ").map_or(source, |(_, url)| url).into())
}
