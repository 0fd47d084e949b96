//! What an instruction carries besides its operands: source lines, loop hints and leave to fuse.

use std::ptr::null_mut;

use super::{Global, Instruction, Opcode, Ref, Value, call, copy_bytes, llvm, numbers};

impl Instruction<'_> {
    /// Gives it the innermost line in a wanted file among those that `other` was inlined from.
    pub fn take_line_of(self, other: Self, wanted: impl Fn(&str) -> bool) {
        if let Some(location) = other.location_in(wanted) {
            call!(InstructionSetDebugLoc(self.raw(), location));
        }
    }

    /// That file and line, as `file:line`.
    pub fn line_in(self, wanted: impl Fn(&str) -> bool) -> Option<String> {
        self.location_in(wanted)
            .map(|location| format!("{}:{}", file_of(location), call!(DILocationGetLine(location))))
    }

    fn location_in(self, wanted: impl Fn(&str) -> bool) -> Option<Ref> {
        let non_null = |location: Ref| (!location.is_null()).then_some(location);
        let own = non_null(call!(InstructionGetDebugLoc(self.raw())));
        let mut chain =
            std::iter::successors(own, |&location| non_null(call!(DILocationGetInlinedAt(location))));
        chain.find(|&location| wanted(&file_of(location)))
    }

    /// Lets the back end fuse this with a neighbouring multiply or add.
    pub fn allow_fusing(self) {
        if self.is_float_sum_or_product() {
            call!(SetFastMathFlags(self.raw(), numbers().contract));
        }
    }

    /// Undoes that. The C interface can only add flags, so a copy without them takes over the instruction's uses.
    pub fn forbid_fusing(self) {
        if self.is_float_sum_or_product() && call!(GetFastMathFlags(self.raw())) & numbers().contract != 0 {
            let operands = self.operands();
            self.replace_uses_with(self.insert_operation_before(self.opcode(), operands[0], operands[1]));
        }
    }

    fn is_float_sum_or_product(self) -> bool {
        matches!(self.opcode(), Opcode::FloatAdd | Opcode::FloatSubtract | Opcode::FloatMultiply)
    }

    /// Asks for the loop to be unrolled completely, given the branches that lead back to its start.
    pub fn unroll_loop(back_branches: &[Self]) {
        Self::hint_at_loop(back_branches, "llvm.loop.unroll.full");
    }

    /// Keeps LLVM from unrolling the loop whose only branch back this is. The back end leaves it as it is too.
    pub fn keep_loop_rolled(self) {
        Self::hint_at_loop(&[self], "llvm.loop.unroll.disable");
    }

    /// Keeps LLVM from unrolling it, unless its number of turns is a constant.
    pub fn unroll_loop_only_if_counted(self) {
        Self::hint_at_loop(&[self], "llvm.loop.unroll.runtime.disable");
    }

    /// Whether this branch back has one of those hints.
    pub fn has_unrolling_hint(self) -> bool {
        let parts =
            |node: Ref| (0..call!(GetNumOperands(node)) as u32).map(move |at| call!(GetOperand(node, at)));
        let is_hint = |part: Ref| {
            let mut len = 0;
            let start = if part.is_null() { std::ptr::null() } else { call!(GetMDString(part, &mut len)) };
            // SAFETY: LLVM gave the length with the pointer.
            !start.is_null() && unsafe { copy_bytes(start, len as usize) }.starts_with(b"llvm.loop.unroll.")
        };
        let node = call!(GetMetadata(self.raw(), loop_kind()));
        !node.is_null() && parts(node).skip(1).any(|hint| parts(hint).take(1).any(is_hint))
    }

    fn hint_at_loop(back_branches: &[Self], name: &str) {
        let context = llvm().context;
        let parts = [call!(MDStringInContext2(context, name.as_ptr().cast(), name.len()))];
        let hint = call!(MDNodeInContext2(context, parts.as_ptr(), parts.len()));
        // A loop's node is made unique by being its own first operand.
        let itself = call!(TemporaryMDNode(context, null_mut(), 0));
        let node = call!(MDNodeInContext2(context, [itself, hint].as_ptr(), 2));
        call!(MetadataReplaceAllUsesWith(itself, node));
        let (kind, node) = (loop_kind(), call!(MetadataAsValue(context, node)));
        back_branches.iter().for_each(|branch| call!(SetMetadata(branch.raw(), kind, node)));
    }
}

fn loop_kind() -> u32 {
    call!(GetMDKindIDInContext(llvm().context, c"llvm.loop".as_ptr(), 9))
}

fn file_of(location: Ref) -> String {
    let scope = call!(DILocationGetScope(location));
    let (file, mut len) = (call!(DIScopeGetFile(scope)), 0);
    if file.is_null() {
        return String::new();
    }
    let start = call!(DIFileGetFilename(file, &mut len));
    // SAFETY: LLVM gave the length with the pointer.
    String::from_utf8_lossy(&unsafe { copy_bytes(start, len as usize) }).into()
}

impl<'m> Value<'m> {
    /// The number, if this is a constant of at most 64 bits, read without a sign.
    pub fn as_number(self) -> Option<u64> {
        self.as_signed().map(|_| call!(ConstIntGetZExtValue(self.raw())))
    }

    /// The file and the line, if this points at a constant `core::panic::Location`.
    pub fn as_location(self) -> Option<(String, u32)> {
        let global = |raw: Ref| {
            // Where constants have an address space of their own, a cast leads to them.
            let raw = if call!(IsAConstantExpr(raw)).is_null() { raw } else { call!(GetOperand(raw, 0)) };
            (!call!(IsAGlobalVariable(raw)).is_null()).then(|| Global::wrap(raw))
        };
        let content = call!(GetInitializer(global(self.raw())?.raw()));
        if content.is_null()
            || call!(IsAConstantStruct(content)).is_null()
            || call!(GetNumOperands(content)) != 2
        {
            return None;
        }
        // The address of the name comes first. The bytes after it are the name's length, the line and the column.
        let (name, rest) = (
            global(call!(GetOperand(content, 0)))?.bytes()?,
            Value::wrap(call!(GetOperand(content, 1))).as_bytes()?,
        );
        let line = u32::from_le_bytes(*rest.get(8..)?.first_chunk()?);
        Some((String::from_utf8_lossy(&name).trim_end_matches('\0').into(), line))
    }

    /// The content, if this is a constant array of bytes.
    pub(super) fn as_bytes(self) -> Option<Vec<u8>> {
        if self.raw().is_null() || call!(IsAConstantDataArray(self.raw())).is_null() {
            return None;
        }
        let mut len = 0;
        let start = call!(GetAsString(self.raw(), &mut len));
        // SAFETY: LLVM gave the length with the pointer.
        Some(unsafe { copy_bytes(start, len) })
    }
}
