//! Lays out the constants of a module, as its shaders ask for them.

use std::cell::RefCell;
use std::collections::HashMap;

use warpsmith_image::shaders::Shaders;

use crate::llvm::{Global, Layout, Module, Opcode, Value};

#[derive(Default)]
pub struct Data {
    image: RefCell<Shaders<'static>>,
    /// By [`Value::identity`].
    offsets: RefCell<HashMap<usize, usize>>,
}

impl Data {
    /// It starts with what the host and the module's other parts look for.
    pub fn of(module: &Module) -> Self {
        let data = Self::default();
        let is_exported =
            |own: &Global| !own.is_declaration() && !own.is_local() && !own.name().starts_with("llvm.");
        for global in module.globals().into_iter().filter(is_exported) {
            let offset = data.offset_of(global);
            data.image.borrow_mut().symbols.push((global.name(), offset));
        }
        data
    }

    /// The offset of its content, or of a pointer to that if another part defines it.
    pub fn offset_of(&self, global: Global) -> usize {
        if let Some(offset) = self.offsets.borrow().get(&global.identity()) {
            return *offset;
        }
        let (layout, content) = (global.layout(), global.content());
        let offset = self.image.borrow().data.len().next_multiple_of(global.alignment().max(8));
        self.image.borrow_mut().data.resize(offset + content.map_or(8, |own| layout.size_of(own.ty())), 0);
        self.offsets.borrow_mut().insert(global.identity(), offset);
        self.write(content.unwrap_or(global.value()), offset, layout);
        offset
    }

    fn write(&self, constant: Value, offset: usize, layout: Layout) {
        let (ty, put) = (constant.ty(), |bytes: &[u8]| {
            self.image.borrow_mut().data[offset..][..bytes.len()].copy_from_slice(bytes);
        });
        if constant.is_blank() {
        } else if let Some(members) = ty.members() {
            for index in 0..members.len() {
                self.write(
                    constant.member(index).expect("it lists them"),
                    offset + layout.member(ty, index).1,
                    layout,
                );
            }
        } else if let Some((limbs, bits)) = constant.bits().zip(ty.scalar_bits()) {
            put(&Vec::from_iter(limbs.iter().flat_map(|limb| limb.to_le_bytes()))
                [..bits.div_ceil(8) as usize]);
        } else {
            let (base, distance) = address(constant, layout);
            let start = base.filter(|own| !own.is_declaration()).map(|own| self.offset_of(own));
            put(&(start.unwrap_or(0) as u64).wrapping_add(distance).to_le_bytes());
            let image = &mut self.image.borrow_mut();
            match (start, base) {
                (Some(_), _) => image.pointers.push(offset),
                (None, base) => image.imports.extend(base.map(|own| (own.name(), offset))),
            }
        }
    }

    /// An image with this data, and no shader yet. It has a zero byte, or git would change the line ends of one for Metal.
    pub fn finish(self) -> Shaders<'static> {
        self.image.borrow_mut().data.push(0);
        self.image.take()
    }
}

/// The constant that a pointer counts from, and its distance. A function has no address, since no shader calls through one.
fn address(pointer: Value<'_>, layout: Layout) -> (Option<Global<'_>>, u64) {
    match pointer.operation() {
        Some((opcode, operands)) => {
            let (base, distance) = address(operands[0], layout);
            (
                base,
                distance.wrapping_add_signed(if opcode == Opcode::Offset {
                    layout.offset_terms(pointer).0
                } else {
                    0
                }),
            )
        }
        None => (pointer.as_global(), pointer.as_number().unwrap_or(0)),
    }
}
