//! Tells `cargo warpsmith prebuild` what the latest run of a build script did with its prebuilt folder.

use std::fs;
use std::path::{Path, PathBuf};

use crate::cargo;
use crate::error::IoContext;

/// In `OUT_DIR`.
const FILE: &str = "warpsmith-prebuilt.txt";

/// What became of the prebuilt folder.
pub enum Receipt {
    /// The script names none.
    NoFolder,
    /// The script names one, and has not filled it.
    Unfilled,
    /// It has filled this one.
    Filled(PathBuf),
}

impl Receipt {
    /// That of the script which had this `OUT_DIR`.
    pub fn read(out_dir: &Path) -> Self {
        match fs::read_to_string(out_dir.join(FILE)).unwrap_or_default().split_once(' ') {
            Some(("filled", folder)) => Self::Filled(folder.into()),
            Some(_) => Self::Unfilled,
            None => Self::NoFolder,
        }
    }

    pub(crate) fn leave(&self) -> Result<(), String> {
        let Some(file) = cargo::out_dir().map(|folder| folder.join(FILE)) else { return Ok(()) };
        let text = match self {
            Self::NoFolder => String::new(),
            Self::Unfilled => "not filled".into(),
            Self::Filled(folder) => format!("filled {}", folder.display()),
        };
        fs::write(&file, text).cannot("write", &file)
    }
}
