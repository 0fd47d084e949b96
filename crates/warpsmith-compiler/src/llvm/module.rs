//! A module of IR.

use std::path::Path;
use std::ptr::null_mut;

use super::{
    Function, Global, Linkage, Ref, Symbol, Type, buffer_bytes, c_string, call, list, llvm, take_message,
};
use crate::{ErrorKind, Result, error};

pub struct Module(pub(super) Ref);

impl Module {
    /// Parses IR that the compiler itself has written.
    pub fn parse(text: &str) -> Result<Self> {
        Self::from_bytes(text.as_bytes()).map_err(|why| {
            ErrorKind::Toolchain
                .because(format!("this LLVM does not read Warpsmith's IR. Update Warpsmith\n{why}"))
        })
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse_file(&error::read(path)?, path)
    }

    /// Parses the content of the file at `path`, as text or as bitcode.
    pub fn parse_file(bytes: &[u8], path: &Path) -> Result<Self> {
        Self::from_bytes(bytes).map_err(|why| unreadable(path, &why))
    }

    fn from_bytes(bytes: &[u8]) -> std::result::Result<Self, String> {
        let (mut module, mut message) = (null_mut(), null_mut());
        let buffer = buffer_of(bytes);
        if call!(ParseIRInContext(llvm().context, buffer, &mut module, &mut message)) != 0 {
            // SAFETY: LLVM sets the message when it fails.
            return Err(unsafe { take_message(message) });
        }
        Ok(Self(module))
    }

    /// A module with nothing in it, for the same target.
    pub fn empty_like(&self) -> Result<Self> {
        let empty = Self::parse("")?;
        self.give_target_to(&empty);
        Ok(empty)
    }

    fn give_target_to(&self, other: &Self) {
        let (triple, layout) = (call!(GetTarget(self.0)), call!(GetDataLayoutStr(self.0)));
        call!(SetTarget(other.0, triple));
        call!(SetDataLayout(other.0, layout));
    }

    /// Links in what this module uses of this bitcode. The rest is not even parsed.
    pub fn link_lazily(&mut self, bitcode: &[u8]) -> Result {
        let (buffer, mut library) = (buffer_of(bitcode), null_mut());
        if call!(GetBitcodeModuleInContext2(llvm().context, buffer, &mut library)) != 0 {
            return Err(ErrorKind::Toolchain.because("the library is no bitcode for this LLVM"));
        }
        self.link(Self(library))
    }

    /// Links in all of `other`, which takes on this module's target.
    pub fn link(&mut self, other: Self) -> Result {
        self.give_target_to(&other);
        if call!(LinkModules2(self.0, other.0)) == 0 {
            Ok(())
        } else {
            Err(ErrorKind::Refused.because("linking failed"))
        }
    }

    pub fn data_layout(&self) -> String {
        let layout = call!(GetDataLayoutStr(self.0));
        // SAFETY: that is a C string.
        unsafe { take_message(layout) }
    }

    pub fn set_data_layout(&self, layout: &str) {
        let layout = c_string(layout);
        call!(SetDataLayout(self.0, layout.as_ptr()));
    }

    pub fn verify(&self) -> Result {
        const RETURN_STATUS: i32 = 2;
        let mut message = null_mut();
        if call!(VerifyModule(self.0, RETURN_STATUS, &mut message)) == 0 {
            return Ok(());
        }
        // SAFETY: LLVM sets the message when it fails.
        Err(ErrorKind::Bug.because(format!("it made invalid IR\n{}", unsafe { take_message(message) })))
    }

    pub fn bitcode(&self) -> Vec<u8> {
        buffer_bytes(call!(WriteBitcodeToMemoryBuffer(self.0)))
    }

    pub fn text(&self) -> String {
        let text = call!(PrintModuleToString(self.0));
        // SAFETY: that is a C string.
        unsafe { take_message(text) }
    }

    /// Both definitions and declarations.
    pub fn functions(&self) -> Vec<Function<'_>> {
        list(call!(GetFirstFunction(self.0)), |f| call!(GetNextFunction(f)), Function::wrap)
    }

    /// The functions that have a body.
    pub fn definitions(&self) -> impl Iterator<Item = Function<'_>> {
        self.functions().into_iter().filter(|function| !function.is_declaration())
    }

    pub fn globals(&self) -> Vec<Global<'_>> {
        list(call!(GetFirstGlobal(self.0)), |global| call!(GetNextGlobal(global)), Global::wrap)
    }

    /// The functions that have a body, and the variables that have a value.
    pub fn defined_symbols(&self) -> impl Iterator<Item = Symbol<'_>> {
        let globals = self.globals().into_iter().filter(|global| !global.is_declaration());
        self.definitions().map(|function| *function).chain(globals.map(|global| *global))
    }

    pub fn function(&self, name: &str) -> Option<Function<'_>> {
        let name = c_string(name);
        let function = call!(GetNamedFunction(self.0, name.as_ptr()));
        (!function.is_null()).then(|| Function::wrap(function))
    }

    /// The function of this name, which is declared first if there is none.
    pub fn declare(&self, name: &str, result: Type, parameters: &[Type]) -> Function<'_> {
        self.function(name).unwrap_or_else(|| {
            let (name, parameters) = (c_string(name), parameters.iter().map(|ty| ty.0).collect::<Vec<_>>());
            let ty = call!(FunctionType(result.0, parameters.as_ptr(), parameters.len() as u32, 0));
            Function::wrap(call!(AddFunction(self.0, name.as_ptr(), ty)))
        })
    }

    /// The intrinsic that counts as a use of its operand, and makes no code.
    pub fn declare_fake_use(&self) -> Function<'_> {
        self.function("llvm.fake.use").unwrap_or_else(|| {
            let ty = call!(FunctionType(Type::void().0, std::ptr::null(), 0, 1));
            Function::wrap(call!(AddFunction(self.0, c"llvm.fake.use".as_ptr(), ty)))
        })
    }

    /// Like [`declare`](Self::declare), for a function with the type of `model`.
    pub fn declare_like(&self, name: &str, model: Function) -> Function<'_> {
        let text = c_string(name);
        self.function(name)
            .unwrap_or_else(|| Function::wrap(call!(AddFunction(self.0, text.as_ptr(), model.signature().0))))
    }

    /// Adds a constant that other modules see, with the content of `original`.
    pub fn add_copy(&self, original: Global, name: &str) {
        let (name, ty) = (c_string(name), call!(GlobalGetValueType(original.raw())));
        let (content, align) = (call!(GetInitializer(original.raw())), call!(GetAlignment(original.raw())));
        let space = call!(GetPointerAddressSpace(original.ty().0));
        let copy = call!(AddGlobalInAddressSpace(self.0, ty, name.as_ptr(), space));
        call!(SetInitializer(copy, content));
        call!(SetAlignment(copy, align));
        call!(SetGlobalConstant(copy, 1));
    }

    /// Adds an uninitialised variable that only this module sees.
    pub fn add_variable(&self, ty: Type, address_space: u32) -> Global<'_> {
        let global =
            Global::wrap(call!(AddGlobalInAddressSpace(self.0, ty.0, c"warpsmith".as_ptr(), address_space)));
        let content = call!(GetUndef(ty.0));
        call!(SetInitializer(global.raw(), content));
        global.set_linkage(Linkage::Internal);
        global
    }
}

fn unreadable(path: &Path, why: &str) -> crate::Error {
    ErrorKind::Toolchain.because(format!("{} is not IR for this LLVM: {why}", path.display()))
}

fn buffer_of(bytes: &[u8]) -> Ref {
    call!(CreateMemoryBufferWithMemoryRangeCopy(bytes.as_ptr().cast(), bytes.len(), c"input".as_ptr()))
}
