//! Makes cubins of nvcc's PTX. It goes through nvcc, which knows what each flag means for ptxas.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use warpsmith_image::Vendor;

use super::command::{self, Workspace};
use super::nvcc::{self, Nvcc};
use crate::error::IoContext;
use crate::{ComputeTarget, Report};

#[derive(Debug)]
pub struct Assembler(pub Arc<Nvcc>);

impl ComputeTarget for Assembler {
    fn source_extension(&self) -> &str {
        "ptx"
    }

    fn output_extension(&self) -> &str {
        "cubin"
    }

    fn output_is_text(&self) -> bool {
        false
    }

    fn find_compiler(&self) -> Option<PathBuf> {
        self.0.tool.path().ok().map(PathBuf::from)
    }

    fn compile(
        &self,
        source: &Path,
        output: &Path,
        arch: &str,
        extra_flags: &[String],
    ) -> Result<(), String> {
        command::check(extra_flags)?;
        let workspace = Workspace::beside(output)?;
        let [ptx, cubin] = ["image.ptx", "image.cubin"].map(|name| workspace.folder.join(name));
        fs::copy(source, &ptx).cannot("copy", source)?;
        let mut arguments = vec!["--cubin".into(), format!("-arch={arch}").into()];
        arguments.extend(workspace.flags(extra_flags)?);
        arguments.extend([ptx.into(), "-o".into(), cubin.clone().into()]);
        // sccache refuses PTX as an input.
        let warnings = self.0.run(None, &workspace, arguments)?;
        // The caller reports an image that is missing.
        fs::write(output, fs::read(cubin).unwrap_or_default()).cannot("write", output)?;
        fs::write(output.with_extension("warnings"), warnings).cannot("write beside", output)
    }

    fn vendor(&self) -> Vendor {
        Vendor::Nvidia
    }

    fn why_missing(&self) -> String {
        self.0.tool.why_missing()
    }

    fn check_arch(&self, arch: &str) -> Result<(), String> {
        self.0.tool.check_arch(arch)
    }

    fn identity(&self) -> Option<String> {
        self.0.identity()
    }

    fn report(&self, output: &Path) -> Result<Report, String> {
        Ok(Report {
            dependencies: Some(Vec::new()),
            variables: nvcc::VARIABLES.map(String::from).into(),
            warnings: fs::read_to_string(output.with_extension("warnings")).unwrap_or_default(),
            toolkit: Some(self.0.tool.description()?.version),
            ..Report::default()
        })
    }
}
