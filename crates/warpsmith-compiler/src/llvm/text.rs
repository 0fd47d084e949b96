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

    pub fn is_vector(self) -> bool {
        self.text().starts_with('<') && !self.text().starts_with("<{")
    }

    /// The type and the number of its elements, if it is an array or a vector.
    pub fn elements(self) -> Option<(Self, usize)> {
        let count = self.text().strip_prefix(['[', '<'])?.split(' ').next()?.parse().ok()?;
        Some((Self(call!(GetElementType(self.0))), count))
    }

    /// The type of each field or element, unless it has none.
    pub fn members(self) -> Option<Vec<Self>> {
        self.fields().or_else(|| self.elements().map(|(element, count)| vec![element; count]))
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
        let Some(assembly) = self.called().filter(|_| self.is_empty_assembly()) else { return false };
        let mut len = 0;
        let constraints = call!(GetInlineAsmConstraintString(assembly, &mut len));
        // SAFETY: LLVM gave the length with the pointer.
        matches!(&unsafe { copy_bytes(constraints, len) }[..], b"r,~{memory}" | b"~{memory}")
    }

    /// Whether this is assembly with no instruction in it.
    pub fn is_empty_assembly(self) -> bool {
        let (Some(assembly), mut len) = (self.called().filter(|_| self.is_assembly()), 0) else {
            return false;
        };
        call!(GetInlineAsmAsmString(assembly, &mut len));
        len == 0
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
        let (layout, start) = (self.function().layout(), (self.operands()[0].ty(), 0));
        let step = |(ty, offset): (Type, usize), index: u32| {
            let (inner, own) = layout.member(ty, index as usize);
            (inner, offset + own)
        };
        self.field_path().into_iter().fold(start, step).1
    }

    /// The type whose size the first index of a `getelementptr` counts in.
    pub fn indexed_type(self) -> Type {
        assert!(self.opcode() == Opcode::Offset, "it computes an address");
        Type(call!(GetGEPSourceElementType(self.raw())))
    }

    /// The bytes that a `getelementptr` adds to its address: a constant, and each other index with its factor.
    pub fn offset_terms(self) -> (i64, Vec<(Value<'m>, i64)>) {
        self.function().layout().offset_terms(self.value())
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
