//! Where the parts of a value lie in memory.

use super::{Opcode, Ref, Symbol, Type, Value, call};

/// A module's rules for sizes and offsets.
#[derive(Clone, Copy)]
pub struct Layout(Ref);

impl Symbol<'_> {
    /// That of its module.
    pub fn layout(self) -> Layout {
        let module = call!(GetGlobalParent(self.raw()));
        Layout(call!(GetModuleDataLayout(module)))
    }
}

impl Layout {
    /// The bytes of a value of this type with its padding, or 0 if it has no size.
    pub fn size_of(self, ty: Type) -> usize {
        if call!(TypeIsSized(ty.0)) == 0 { 0 } else { call!(ABISizeOfType(self.0, ty.0)) as usize }
    }

    /// The type and the offset of a struct's field or of an element.
    pub fn member(self, ty: Type, index: usize) -> (Type, usize) {
        match (ty.elements(), ty.fields()) {
            (Some((element, _)), _) => (element, index * self.size_of(element)),
            (_, fields) => {
                let field = fields.expect("it has members")[index];
                (field, call!(OffsetOfElement(self.0, ty.0, index as u32)) as usize)
            }
        }
    }

    /// The bytes that a `getelementptr` adds to its address: a constant, and each other index with its factor.
    ///
    /// It may be an instruction or a constant.
    pub fn offset_terms(self, address: Value<'_>) -> (i64, Vec<(Value<'_>, i64)>) {
        let Some((Opcode::Offset, operands)) = address.operation() else { panic!("it computes an address") };
        let (mut ty, mut constant, mut terms) =
            (Type(call!(GetGEPSourceElementType(address.raw()))), 0i64, Vec::new());
        for (depth, index) in operands.into_iter().skip(1).enumerate() {
            if depth > 0 && ty.fields().is_some() {
                let offset;
                (ty, offset) =
                    self.member(ty, index.as_number().expect("a field is named by a constant") as usize);
                constant = constant.wrapping_add(offset as i64);
                continue;
            } else if depth > 0 {
                ty = self.member(ty, 0).0;
            }
            let size = self.size_of(ty) as i64;
            match index.as_signed() {
                Some(number) => constant = constant.wrapping_add(number.wrapping_mul(size)),
                None => terms.push((index, size)),
            }
        }
        (constant, terms)
    }
}
