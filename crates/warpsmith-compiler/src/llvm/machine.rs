//! A back end set up for one processor.

use std::ptr::null_mut;

use super::{Module, Ref, buffer_bytes, c_string, call, take_message};
use crate::{ErrorKind, Result};

pub struct Machine(Ref);

/// How a back end makes its code.
#[derive(Clone, Copy)]
pub struct CodeOptions {
    pub optimises: bool,
    /// Whether the code must work at any address.
    pub is_movable: bool,
}

impl Machine {
    /// No back end: passes get LLVM's assumptions about a plain CPU.
    pub const NEUTRAL: Self = Self(null_mut());

    pub fn new(triple: &str, processor: &str, features: &str) -> Result<Self> {
        Self::with(triple, processor, features, CodeOptions { optimises: true, is_movable: false })
    }

    pub fn with(triple: &str, processor: &str, features: &str, options: CodeOptions) -> Result<Self> {
        const AGGRESSIVE: i32 = 3;
        const POSITION_INDEPENDENT: i32 = 2;
        let level = if options.optimises { AGGRESSIVE } else { 0 };
        let relocation = if options.is_movable { POSITION_INDEPENDENT } else { 0 };
        let [triple, processor, features] = [triple, processor, features].map(c_string);
        let (mut target, mut message) = (null_mut(), null_mut());
        if call!(GetTargetFromTriple(triple.as_ptr(), &mut target, &mut message)) != 0 {
            // SAFETY: LLVM sets the message when it fails.
            return Err(ErrorKind::Toolchain.because(unsafe { take_message(message) }));
        }
        let (triple, processor, features) = (triple.as_ptr(), processor.as_ptr(), features.as_ptr());
        Ok(Self(call!(CreateTargetMachine(target, triple, processor, features, level, relocation, 0))))
    }

    /// Gives the module this machine's triple and data layout.
    pub fn adopt(&self, module: &Module) {
        let (triple, layout) = (call!(GetTargetMachineTriple(self.0)), call!(CreateTargetDataLayout(self.0)));
        call!(SetTarget(module.0, triple));
        call!(SetModuleDataLayout(module.0, layout));
    }

    /// Runs a pipeline in the syntax of `opt -passes`.
    pub fn run_passes(&self, module: &mut Module, passes: &str) -> Result {
        let (passes, options) = (c_string(passes), call!(CreatePassBuilderOptions()));
        Self::outcome(call!(RunPasses(module.0, passes.as_ptr(), self.0, options)))
    }

    /// Runs passes on the one function of this name.
    pub fn run_passes_on(&self, module: &mut Module, name: &str, passes: &str) -> Result {
        let function =
            module.function(name).filter(|own| !own.is_declaration()).expect("the function is defined");
        let (passes, options) = (c_string(passes), call!(CreatePassBuilderOptions()));
        Self::outcome(call!(RunPassesOnFunction(function.raw(), passes.as_ptr(), self.0, options)))
    }

    fn outcome(error: Ref) -> Result {
        if error.is_null() {
            return Ok(());
        }
        let message = call!(GetErrorMessage(error));
        // SAFETY: that is a C string.
        Err(ErrorKind::Toolchain.because(unsafe { take_message(message) }))
    }

    pub fn emit_assembly(&self, module: Module) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.emit(module, 0)?).into())
    }

    pub fn emit_object(&self, module: Module) -> Result<Vec<u8>> {
        self.emit(module, 1)
    }

    fn emit(&self, module: Module, kind: i32) -> Result<Vec<u8>> {
        assert!(!self.0.is_null(), "only a real machine emits code");
        let (mut buffer, mut message) = (null_mut(), null_mut());
        if call!(TargetMachineEmitToMemoryBuffer(self.0, module.0, kind, &mut message, &mut buffer)) != 0 {
            // SAFETY: LLVM sets the message when it fails.
            return Err(ErrorKind::Toolchain.because(unsafe { take_message(message) }));
        }
        Ok(buffer_bytes(buffer))
    }
}
