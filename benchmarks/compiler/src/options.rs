//! The command line.

use std::path::PathBuf;

use benchmarks_common::Result;

use crate::cases;

const USAGE: &str = "usage: compiler-benchmarks [--out FOLDER] [--once] [--small] [SET or KERNEL]..

  --out FOLDER  where compiler.json and compiler.svg go
  --once        launch each side once and compare the results, for profilers and sanitizers
  --small       use tiny inputs, on the device that WARPSMITH_DEVICE names

The sets are first, tuning, numerics, processing, held-out, cliffs and idioms.
With no names, all kernels run.";

pub struct Options {
    pub folder: PathBuf,
    pub is_once: bool,
    pub is_small: bool,
    names: Vec<String>,
}

impl Options {
    pub fn parse(arguments: impl IntoIterator<Item = String>) -> Result<Self> {
        let mut options = Self { folder: ".".into(), is_once: false, is_small: false, names: Vec::new() };
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                "--out" => options.folder = arguments.next().ok_or(USAGE)?.into(),
                "--once" => options.is_once = true,
                "--small" => options.is_small = true,
                word if cases::all().any(|(set, name, _)| word == set || word == name) => {
                    options.names.push(argument)
                }
                word => return Err(format!("`{word}` is no option, set or kernel\n{USAGE}").into()),
            }
        }
        Ok(options)
    }

    pub fn chooses(&self, set: &str, kernel: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|name| name == set || name == kernel)
    }
}
