//! The list of what `doctor` found.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use crate::output::{BAD, DOUBTFUL, FAINT, GOOD, STRONG, paint};

#[derive(Default, Serialize)]
pub struct Report {
    checks: Vec<Check>,
}

#[derive(Serialize)]
pub struct Check {
    section: &'static str,
    name: String,
    status: Status,
    /// What was found, or what is wrong and the fix.
    message: String,
    path: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Something is absent or unknown, and nothing needs it.
    Note,
    Warning,
    Problem,
}

pub struct Section<'a> {
    name: &'static str,
    report: &'a mut Report,
}

impl Report {
    pub fn section(&mut self, name: &'static str) -> Section<'_> {
        Section { name, report: self }
    }

    pub fn count(&self, status: Status) -> usize {
        self.checks.iter().filter(|check| check.status == status).count()
    }
}

impl Section<'_> {
    pub fn add(&mut self, status: Status, name: &str, message: impl ToString) -> &mut Check {
        let (section, name, message) = (self.name, name.into(), message.to_string());
        self.report.checks.push_mut(Check { section, name, status, message, path: None })
    }
}

impl Check {
    pub fn at(&mut self, path: &Path) {
        self.path = Some(path.to_string_lossy().into());
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.checks.iter().map(|check| check.name.chars().count()).max().unwrap_or(0);
        for checks in self.checks.chunk_by(|a, b| a.section == b.section) {
            writeln!(f, "{}", paint(STRONG, checks[0].section))?;
            for Check { name, status, message, path, .. } in checks {
                let status = match status {
                    Status::Ok => paint(GOOD, "ok     "),
                    Status::Note => paint(FAINT, "note   "),
                    Status::Warning => paint(DOUBTFUL, "warning"),
                    Status::Problem => paint(BAD, "problem"),
                };
                let message = message.trim_end().replace('\n', &format!("\n{:1$}", "", width + 13));
                let path = path.as_ref().map(|path| paint(FAINT, format_args!(" ({path})")));
                writeln!(f, "  {status}  {name:width$}  {message}{}", path.unwrap_or_default())?;
            }
        }
        Ok(())
    }
}
