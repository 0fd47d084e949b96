//! What a pass needs in order to write an instruction anew, as text.

use std::cell::RefCell;
use std::collections::HashMap;

use super::{Instruction, Opcode, Predicate, Type, Value, call, copy_bytes, numbers, take_message};

impl Opcode {
    /// Its name in the text of the IR.
    pub fn word(self) -> &'static str {
        Self::SAMPLES[self as usize].1.split(' ').next().expect("a sample has words")
    }
}

impl Predicate {
    /// Its name in the text of the IR.
    pub fn word(self) -> &'static str {
        Self::SAMPLES[self as usize].1.split(' ').nth(1).expect("it follows `icmp`")
    }

    pub fn is_signed(self) -> bool {
        self >= Self::SignedBelow
    }
}

impl Type {
    pub fn text(self) -> &'static str {
        thread_local!(static KNOWN: RefCell<HashMap<Type, &'static str>> = RefCell::default());
        let print = || {
            let printed = call!(PrintTypeToString(self.0));
            // SAFETY: that is a C string.
            let text = unsafe { take_message(printed) }.leak();
            // A struct with a name comes with its definition.
            text.split(" = type ").next().expect("there is a first part")
        };
        KNOWN.with_borrow_mut(|known| *known.entry(self).or_insert_with(print))
    }

    /// The width of an integer or an address.
    pub fn integer_bits(self) -> Option<u32> {
        if self.is_pointer() { Some(64) } else { self.text().strip_prefix('i')?.parse().ok() }
    }

    pub fn is_pointer(self) -> bool {
        self.text().starts_with("ptr")
    }

    pub fn is_shared_pointer(self) -> bool {
        self.text() == format!("ptr addrspace({})", crate::prelude::SHARED)
    }

    /// Whether it is one number or address.
    pub fn is_scalar(self) -> bool {
        self.integer_bits().is_some() || ["half", "float", "double"].contains(&self.text())
    }

    /// The types of its fields, if it is a struct.
    pub fn fields(self) -> Option<Vec<Self>> {
        let is_struct = ["{", "<{", "%"].iter().any(|start| self.text().starts_with(start));
        let field = |index| Self(call!(StructGetTypeAtIndex(self.0, index)));
        is_struct.then(|| (0..call!(CountStructElementTypes(self.0))).map(field).collect())
    }
}

impl Value<'_> {
    /// Whether it is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        call!(IsUndef(self.raw())) != 0
    }

    /// How an operand names this, if it is a constant. Each symbol in it must have a name with no quotes or backslashes.
    pub fn constant_text(self) -> Option<String> {
        if call!(IsAConstant(self.raw())).is_null() {
            return None;
        } else if !call!(IsAGlobalValue(self.raw())).is_null() {
            return Some(format!("@\"{}\"", self.name()));
        }
        let printed = call!(PrintValueToString(self.raw()));
        // SAFETY: that is a C string.
        Some(unsafe { take_message(printed) }[self.ty().text().len() + 1..].into())
    }
}

impl<'m> Instruction<'m> {
    /// Whether this is the assembly of `core::hint::black_box`, which is empty and suits every back end.
    pub fn is_black_box(self) -> bool {
        let Some(assembly) = self.called().filter(|_| self.is_assembly()) else { return false };
        let (mut code_len, mut len) = (0, 0);
        call!(GetInlineAsmAsmString(assembly, &mut code_len));
        let constraints = call!(GetInlineAsmConstraintString(assembly, &mut len));
        // SAFETY: LLVM gave the length with the pointer.
        code_len == 0 && matches!(&unsafe { copy_bytes(constraints, len) }[..], b"r,~{memory}" | b"~{memory}")
    }

    /// The name of what an `icmp` or an `fcmp` tests.
    pub fn predicate_word(self) -> &'static str {
        match self.as_comparison() {
            Some((predicate, _)) => predicate.word(),
            None => (numbers().float_predicates.find(call!(GetFCmpPredicate(self.raw()))))
                .expect("it is a comparison"),
        }
    }

    /// The path to the field that an `extractvalue` or an `insertvalue` names.
    pub fn field_path(self) -> Vec<u32> {
        assert!(matches!(self.opcode(), Opcode::ExtractValue | Opcode::InsertValue), "it names a field");
        let (start, len) = (call!(GetIndices(self.raw())), call!(GetNumIndices(self.raw())));
        // SAFETY: the instruction holds that many, and at least one.
        unsafe { std::slice::from_raw_parts(start, len as usize) }.to_vec()
    }

    /// The offset of that field in the struct or the array.
    pub fn field_offset(self) -> usize {
        let (function, mut ty, mut offset) = (self.function(), self.operands()[0].ty(), 0);
        for index in self.field_path() {
            let (module, fields) = (call!(GetGlobalParent(function.raw())), ty.fields());
            let layout = call!(GetModuleDataLayout(module));
            let inner =
                fields.as_ref().map_or_else(|| Type(call!(GetElementType(ty.0))), |all| all[index as usize]);
            offset += match fields {
                Some(_) => call!(OffsetOfElement(layout, ty.0, index)) as usize,
                None => index as usize * function.size_of(inner),
            };
            ty = inner;
        }
        offset
    }

    /// The type whose size the first index of a `getelementptr` counts in.
    pub fn indexed_type(self) -> Type {
        assert!(self.opcode() == Opcode::Offset, "it computes an address");
        Type(call!(GetGEPSourceElementType(self.raw())))
    }

    /// The bytes that a `getelementptr` adds to its address: a constant, and each other index with its factor.
    pub fn offset_terms(self) -> (i64, Vec<(Value<'m>, i64)>) {
        let (function, mut ty) = (self.function(), self.indexed_type());
        let (mut constant, mut terms) = (0i64, Vec::new());
        for (depth, index) in self.operands().into_iter().skip(1).enumerate() {
            if let Some(fields) = ty.fields().filter(|_| depth > 0) {
                let field = index.as_number().expect("a field is named by a constant");
                let module = call!(GetGlobalParent(function.raw()));
                let layout = call!(GetModuleDataLayout(module));
                constant = constant.wrapping_add_unsigned(call!(OffsetOfElement(layout, ty.0, field as u32)));
                ty = fields[field as usize];
                continue;
            } else if depth > 0 {
                ty = Type(call!(GetElementType(ty.0)));
            }
            let size = function.size_of(ty) as i64;
            match index.as_signed() {
                Some(number) => constant = constant.wrapping_add(number.wrapping_mul(size)),
                None => terms.push((index, size)),
            }
        }
        (constant, terms)
    }

    /// The alignment of a variable, or that which a load or a store may count on.
    pub fn alignment(self) -> u32 {
        assert!(matches!(self.opcode(), Opcode::Load | Opcode::Store | Opcode::Alloca), "it has one");
        call!(GetAlignment(self.raw()))
    }

    pub fn set_alignment(self, bytes: u32) {
        assert!(matches!(self.opcode(), Opcode::Load | Opcode::Store | Opcode::Alloca), "it has one");
        call!(SetAlignment(self.raw(), bytes));
    }

    /// Whether this is a load or a store that is volatile, or that orders memory among threads.
    pub fn is_ordered_access(self) -> bool {
        matches!(self.opcode(), Opcode::Load | Opcode::Store) && {
            let ordering = numbers().orderings.find(call!(GetOrdering(self.raw())));
            call!(GetVolatile(self.raw())) != 0 || ordering.is_none_or(|own| own > super::Ordering::Unordered)
        }
    }
}
