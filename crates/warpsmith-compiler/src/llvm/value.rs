//! Handles to what a module holds.

use std::marker::PhantomData;
use std::ops::Deref;

use super::{Linkage, Module, Opcode, Ordering, Ref, call, copy_bytes, list, llvm, numbers};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(pub(super) Ref);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value<'m>(Ref, PhantomData<&'m Module>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block<'m>(Ref, PhantomData<&'m Module>);

/// Defines a handle for one kind of value, which has the methods of its parent kind too.
macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident: $parent:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $kind<'m>($parent<'m>);

        impl $kind<'_> {
            pub(super) fn wrap(raw: Ref) -> Self {
                Self($parent::wrap(raw))
            }
        }

        impl<'m> Deref for $kind<'m> {
            type Target = $parent<'m>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    )*};
}

kinds! {
    /// A function or a global variable.
    Symbol: Value;
    Function: Symbol;
    Global: Symbol;
    Instruction: Value;
}

impl Type {
    pub fn void() -> Self {
        Self(call!(VoidTypeInContext(llvm().context)))
    }

    pub fn pointer() -> Self {
        Self(call!(PointerTypeInContext(llvm().context, 0)))
    }

    pub fn i32() -> Self {
        Self(call!(IntTypeInContext(llvm().context, 32)))
    }

    pub fn i64() -> Self {
        Self(call!(IntTypeInContext(llvm().context, 64)))
    }

    /// The width of a `float` or a `double`.
    pub fn float_bits(self) -> Option<u32> {
        let context = llvm().context;
        let floats = [(call!(FloatTypeInContext(context)), 32), (call!(DoubleTypeInContext(context)), 64)];
        floats.into_iter().find(|(ty, _)| *ty == self.0).map(|(_, bits)| bits)
    }
}

impl<'m> Value<'m> {
    pub(super) fn wrap(raw: Ref) -> Self {
        Self(raw, PhantomData)
    }

    pub(super) fn raw(self) -> Ref {
        self.0
    }

    pub fn i32(number: u32) -> Self {
        let ty = Type::i32();
        Self::wrap(call!(ConstInt(ty.0, number.into(), 0)))
    }

    pub fn i64(number: u64) -> Self {
        let ty = Type::i64();
        Self::wrap(call!(ConstInt(ty.0, number, 0)))
    }

    /// A number that tells it from every other value, and borrows nothing.
    pub fn identity(self) -> usize {
        self.0.addr()
    }

    /// This handle as a plain value.
    pub fn value(&self) -> Self {
        *self
    }

    pub fn name(self) -> String {
        let mut len = 0;
        let start = call!(GetValueName2(self.raw(), &mut len));
        // SAFETY: LLVM gave the length with the pointer.
        String::from_utf8_lossy(&unsafe { copy_bytes(start, len) }).into()
    }

    /// LLVM adds a suffix if the name is taken.
    pub fn set_name(self, name: &str) {
        call!(SetValueName2(self.raw(), name.as_ptr().cast(), name.len()));
    }

    pub fn ty(self) -> Type {
        Type(call!(TypeOf(self.0)))
    }

    pub fn users(self) -> Vec<Self> {
        list(call!(GetFirstUse(self.0)), |at| call!(GetNextUse(at)), |at| Self::wrap(call!(GetUser(at))))
    }

    /// The instructions among [`Self::users`].
    pub fn instructions_using(self) -> impl Iterator<Item = Instruction<'m>> {
        self.users().into_iter().filter_map(Self::as_instruction)
    }

    pub fn as_instruction(self) -> Option<Instruction<'m>> {
        (!call!(IsAInstruction(self.0)).is_null()).then(|| Instruction::wrap(self.0))
    }

    pub fn replace_uses_with(self, other: Self) {
        assert!(self.ty() == other.ty() && self != other, "a value is replaced by another of its type");
        call!(ReplaceAllUsesWith(self.0, other.0));
    }
}

impl Symbol<'_> {
    /// The Rust path, without the hash.
    pub fn demangled(self) -> String {
        format!("{:#}", rustc_demangle::demangle(&self.name()))
    }

    pub fn is_declaration(self) -> bool {
        call!(IsDeclaration(self.raw())) != 0
    }

    pub fn is_local(self) -> bool {
        matches!(
            numbers().linkages.find(call!(GetLinkage(self.raw()))),
            Some(Linkage::Internal | Linkage::Private)
        )
    }

    pub fn set_linkage(self, linkage: Linkage) {
        call!(SetVisibility(self.raw(), numbers().default_visibility));
        call!(SetLinkage(self.raw(), numbers().linkages.number(linkage)));
    }
}

impl Global<'_> {
    pub fn set_alignment(self, bytes: u32) {
        call!(SetAlignment(self.raw(), bytes));
    }

    /// Leaves it to another module to define this.
    pub fn make_declaration(self) {
        call!(SetInitializer(self.raw(), std::ptr::null_mut()));
        self.set_linkage(Linkage::External);
    }

    pub fn is_constant(self) -> bool {
        call!(IsGlobalConstant(self.raw())) != 0
    }

    /// Tells the optimiser that the host may change the initial value.
    pub fn mark_set_by_host(self) {
        call!(SetExternallyInitialized(self.raw(), 1));
    }

    /// The content, if it is plain bytes.
    pub fn bytes(self) -> Option<Vec<u8>> {
        Value::wrap(call!(GetInitializer(self.raw()))).as_bytes()
    }
}

impl<'m> Function<'m> {
    pub fn blocks(self) -> Vec<Block<'m>> {
        let first = call!(GetFirstBasicBlock(self.raw()));
        list(first, |block| call!(GetNextBasicBlock(block)), Block::wrap)
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks().into_iter().flat_map(Block::instructions)
    }

    pub fn first_instruction(self) -> Option<Instruction<'m>> {
        self.instructions().next()
    }

    pub fn is_intrinsic(self) -> bool {
        self.name().starts_with("llvm.")
    }

    /// The instructions that call this function directly.
    pub fn calls(self) -> impl Iterator<Item = Instruction<'m>> {
        self.instructions_using().filter(move |user| user.callee() == Some(self))
    }

    pub fn parameter_count(self) -> usize {
        call!(CountParams(self.raw())) as usize
    }
}

impl<'m> Block<'m> {
    pub(super) fn wrap(raw: Ref) -> Self {
        Self(raw, PhantomData)
    }

    pub(super) fn raw(self) -> Ref {
        self.0
    }

    pub fn instructions(self) -> Vec<Instruction<'m>> {
        list(call!(GetFirstInstruction(self.0)), |at| call!(GetNextInstruction(at)), Instruction::wrap)
    }

    pub fn terminator(self) -> Instruction<'m> {
        Instruction::wrap(call!(GetBasicBlockTerminator(self.0)))
    }

    pub fn successors(self) -> Vec<Self> {
        let terminator = self.terminator().raw();
        let successor = |index| Self(call!(GetSuccessor(terminator, index)), PhantomData);
        (0..call!(GetNumSuccessors(terminator))).map(successor).collect()
    }
}

impl<'m> Instruction<'m> {
    pub fn opcode(self) -> Opcode {
        match numbers().opcode_of[call!(GetInstructionOpcode(self.raw())) as usize] {
            // Before LLVM 23 the two have one number.
            Opcode::Branch if call!(GetNumSuccessors(self.raw())) == 1 => Opcode::Jump,
            opcode => opcode,
        }
    }

    pub fn block(self) -> Block<'m> {
        Block(call!(GetInstructionParent(self.raw())), PhantomData)
    }

    pub fn function(self) -> Function<'m> {
        let block = self.block().0;
        Function::wrap(call!(GetBasicBlockParent(block)))
    }

    pub fn operands(self) -> Vec<Value<'m>> {
        let operand = |index| Value::wrap(call!(GetOperand(self.raw(), index as u32)));
        (0..call!(GetNumOperands(self.raw()))).map(operand).collect()
    }

    /// For a load, how it is ordered. A volatile load counts as relaxed.
    pub fn load_ordering(self) -> Option<Ordering> {
        (self.opcode() == Opcode::Load).then(|| {
            let own =
                numbers().orderings.find(call!(GetOrdering(self.raw()))).expect("a load has one of these");
            if call!(GetVolatile(self.raw())) == 0 { own } else { own.max(Ordering::Relaxed) }
        })
    }

    /// How an access is ordered, if a load could be ordered so.
    pub fn ordering(self) -> Option<Ordering> {
        let is_access = matches!(self.opcode(), Opcode::Load | Opcode::Store | Opcode::AtomicUpdate);
        is_access.then(|| numbers().orderings.find(call!(GetOrdering(self.raw()))))?
    }

    /// Makes an atomic load or store a plain one.
    pub fn drop_ordering(self) {
        assert!(matches!(self.opcode(), Opcode::Load | Opcode::Store), "only those can be plain");
        let everywhere = call!(GetSyncScopeID(llvm().context, c"".as_ptr(), 0));
        call!(SetAtomicSyncScopeID(self.raw(), everywhere));
        call!(SetOrdering(self.raw(), numbers().orderings.number(Ordering::NotAtomic)));
    }

    /// Changes the set of threads that an atomic instruction is ordered among, if it has the name `old`.
    pub fn rename_scope(self, old: &str, new: &str) {
        let scope = |name: &str| call!(GetSyncScopeID(llvm().context, name.as_ptr().cast(), name.len()));
        if call!(IsAtomic(self.raw())) != 0 && call!(GetAtomicSyncScopeID(self.raw())) == scope(old) {
            let new = scope(new);
            call!(SetAtomicSyncScopeID(self.raw(), new));
        }
    }

    pub(super) fn called(self) -> Option<Ref> {
        (self.opcode() == Opcode::Call).then(|| call!(GetCalledValue(self.raw())))
    }

    /// The function, if this is a direct call.
    pub fn callee(self) -> Option<Function<'m>> {
        self.called().filter(|&called| !call!(IsAFunction(called)).is_null()).map(Function::wrap)
    }

    pub fn is_assembly(self) -> bool {
        self.called().is_some_and(|called| !call!(IsAInlineAsm(called)).is_null())
    }

    pub(super) fn builder(self) -> Ref {
        call!(PositionBuilderBefore(llvm().builder, self.raw()));
        llvm().builder
    }

    pub fn insert_call_before(self, function: Function<'m>, arguments: &[Value<'m>]) -> Value<'m> {
        let (builder, ty) = (self.builder(), call!(GlobalGetValueType(function.raw())));
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        let count = arguments.len() as u32;
        Value::wrap(call!(BuildCall2(builder, ty, function.raw(), arguments.as_ptr(), count, c"".as_ptr())))
    }

    /// Returns a generic pointer, also where the stack has an address space of its own.
    pub fn insert_alloca_before(self, ty: Type) -> Value<'m> {
        let builder = self.builder();
        self.insert_generic_before(Value::wrap(call!(BuildAlloca(builder, ty.0, c"".as_ptr()))))
    }

    /// The same address as a pointer that may lead to any address space.
    pub fn insert_generic_before(self, pointer: Value<'m>) -> Value<'m> {
        let (builder, generic) = (self.builder(), Type::pointer());
        Value::wrap(call!(BuildPointerCast(builder, pointer.0, generic.0, c"".as_ptr())))
    }

    pub fn insert_load_before(self, ty: Type, from: Value<'m>) -> Value<'m> {
        let builder = self.builder();
        Value::wrap(call!(BuildLoad2(builder, ty.0, from.0, c"".as_ptr())))
    }

    pub fn insert_store_before(self, value: Value<'m>, to: Value<'m>) {
        let builder = self.builder();
        call!(BuildStore(builder, value.0, to.0));
    }
}
