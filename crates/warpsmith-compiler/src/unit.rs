//! A module on its way through the passes, with what is known of its kernels.

use std::fmt;
use std::path::Path;

use warpsmith_image::{KernelOptions, Signature};

use crate::llvm::{Function, Machine, Module};
use crate::passes::fast::Fast;
use crate::target::Target;
use crate::{ErrorKind, Result, error};

/// In IR as text, it starts each line that describes a kernel.
const DESCRIPTION: &str = ";| ";
/// The same for the signature of a kernel that is left out.
const LEFT_OUT: &str = ";- ";

pub struct Unit<'t> {
    pub module: Module,
    pub target: &'t dyn Target,
    /// The kernels that the image will have.
    pub kernels: Vec<Kernel>,
    /// Those that need a newer architecture.
    pub left_out: Vec<Signature>,
    /// What was decided for the kernels, each with its kernel's name.
    pub notes: Vec<(String, String)>,
    /// Whether a function is so long that steps whose time grows with its square must be left out.
    pub is_long: bool,
    /// The bitcode of `core` and the device library.
    pub library: &'t Path,
    /// How many segments of a kernel's path name the module.
    pub depth: usize,
    /// Its number among the [parts](crate::parts) of its module, or 0 if it is the whole.
    pub part: usize,
}

pub struct Kernel {
    pub signature: Signature,
    pub options: KernelOptions,
    /// The bytes beyond its own frame that its calls may use, if it can reach a recursion.
    pub stack_room: Option<usize>,
    /// What it rests on, if it is the fast entry of a kernel that comes before it.
    pub fast: Option<Box<Fast>>,
}

impl<'t> Unit<'t> {
    /// Reads bitcode, or text as [`Display`](fmt::Display) writes it.
    pub fn read(path: &Path, target: &'t dyn Target, library: &'t Path, depth: usize) -> Result<Self> {
        let bytes = error::read(path)?;
        let text = std::str::from_utf8(&bytes).unwrap_or_default();
        let [described, left_out] = [DESCRIPTION, LEFT_OUT].map(|start| {
            String::from_iter(
                text.lines().filter_map(|line| Some(line.strip_prefix(start)?.to_owned() + "\n")),
            )
        });
        Ok(Self {
            module: Module::parse_file(&bytes, path)?,
            target,
            kernels: Kernel::parse_list(&described)?,
            left_out: Signature::parse_list(&left_out).map_err(|why| ErrorKind::Bug.because(why))?,
            notes: Vec::new(),
            is_long: false,
            library,
            depth,
            part: 0,
        })
    }

    /// A unit for the same target with this module, and no kernels so far.
    pub fn with(&self, module: Module) -> Self {
        Self { module, kernels: Vec::new(), left_out: Vec::new(), notes: Vec::new(), ..*self }
    }

    /// Each kernel with its function.
    pub fn entries(&self) -> impl Iterator<Item = (&Kernel, Function<'_>)> {
        self.kernels.iter().map(|kernel| (kernel, kernel.function_in(&self.module)))
    }

    /// Runs LLVM's own passes, in the syntax of `opt -passes`, with the target's costs.
    pub fn run_llvm(&mut self, passes: &str) -> Result {
        self.target.machine().run_passes(&mut self.module, passes)
    }

    /// The same with the costs of a plain CPU.
    pub fn run_neutral_llvm(&mut self, passes: &str) -> Result {
        Machine::NEUTRAL.run_passes(&mut self.module, passes)
    }

    /// The signatures of all kernels, also of those that are left out, in their text form.
    pub fn signatures(&self) -> String {
        let mut all = Vec::from_iter(
            self.kernels
                .iter()
                .filter(|kernel| kernel.fast.is_none())
                .map(|kernel| &kernel.signature)
                .chain(&self.left_out),
        );
        all.sort_by_key(|signature| &signature.name);
        all.iter().map(ToString::to_string).collect()
    }
}

impl Kernel {
    pub fn new(options: KernelOptions, signature: Signature) -> Self {
        Self { signature, options, stack_room: None, fast: None }
    }

    /// Reads any number of kernels, each as a line of options and then its signature.
    pub fn parse_list(text: &str) -> Result<Vec<Self>> {
        let described =
            KernelOptions::parse_with_signatures(text).map_err(|why| ErrorKind::Bug.because(why))?;
        Ok(described.into_iter().map(|(options, signature)| Self::new(options, signature)).collect())
    }

    pub fn function_in<'m>(&self, module: &'m Module) -> Function<'m> {
        module.function(&self.signature.entry).expect("a kernel is external, so no pass removes it")
    }
}

impl fmt::Display for Unit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Kernel { options, signature, .. } in &self.kernels {
            format!("{options}{signature}")
                .lines()
                .try_for_each(|line| writeln!(f, "{DESCRIPTION}{line}"))?;
        }
        let left_out = String::from_iter(self.left_out.iter().map(ToString::to_string));
        left_out.lines().try_for_each(|line| writeln!(f, "{LEFT_OUT}{line}"))?;
        f.write_str(&self.module.text())
    }
}
