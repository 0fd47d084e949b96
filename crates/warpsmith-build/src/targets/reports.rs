//! Carries what a compile found out to the call that asks for it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::preprocessed::Included;
use crate::Report;
use crate::interface::Interface;

/// By the compile's output.
#[derive(Debug, Default)]
pub struct Reports(Mutex<HashMap<PathBuf, Report>>);

impl Reports {
    pub fn keep(&self, output: &Path, report: Report) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(output.into(), report);
    }

    pub fn take(&self, output: &Path) -> Result<Report, String> {
        let report = self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(output);
        report.ok_or_else(|| format!("{} was not compiled, or has been reported on", output.display()))
    }
}

impl Report {
    /// That of a compiler with a C preprocessor, which reads these `variables`.
    pub(super) fn of_preprocessed(included: Included, variables: &[&str], warnings: String) -> Self {
        Self {
            dependencies: Some(included.files),
            absent: included.absent,
            variables: variables.iter().map(|&name| name.into()).collect(),
            warnings,
            ..Self::default()
        }
    }

    /// Adds the kernels of `source`, and a warning for each thing that their launchers lose.
    pub(super) fn with_kernels(mut self, source: &Path, interface: Interface, losses: &[String]) -> Self {
        self.warnings.extend(losses.iter().map(|loss| format!("{}: {loss}\n", source.display())));
        Self { interface: Some(interface), ..self }
    }
}
