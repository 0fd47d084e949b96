//! The names that a new package can have.

/// Rust's own crates, and the folders that Cargo makes beside a program.
const TAKEN: [&str; 9] =
    ["alloc", "build", "core", "deps", "examples", "incremental", "proc_macro", "std", "test"];
const OURS: [&str; 7] = ["", "_build", "_device", "_image", "_kernels", "_link", "_macros"];

/// The error is the reason.
pub fn check(name: &str) -> Result<(), String> {
    let (as_crate, lower) = (name.replace('-', "_"), name.to_ascii_lowercase());
    let is_device = matches!(
        lower.as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']
    );
    if let Some(c) = name.chars().find(|c| !c.is_ascii_alphanumeric() && !"-_".contains(*c)) {
        Err(format!("it has {c:?}, and only ASCII letters, digits, `-` and `_` are allowed"))
    } else if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        Err("it must start with a letter".into())
    } else if as_crate == "gen" || syn::parse_str::<syn::Ident>(&as_crate).is_err() {
        Err("it is a keyword of Rust".into())
    } else if TAKEN.contains(&&*as_crate) {
        Err("Rust or Cargo uses that name".into())
    } else if as_crate.strip_prefix("warpsmith").is_some_and(|rest| OURS.contains(&rest)) {
        Err("one of Warpsmith's own crates has that name".into())
    } else if is_device {
        Err("Windows reserves that name".into())
    } else {
        Ok(())
    }
}
