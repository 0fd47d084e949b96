//! The layouts of Metal's types, from the names and sizes that its compiler gives.

use std::collections::HashMap;

use warpsmith_image::limits::MOST_DEPTH;

use crate::interface::{Field, Shape, Type, primitive};
use crate::names::{self, Taken};
use crate::targets::debug_info::{Metadata, number, text};

/// Precedes the list of a struct's fields.
pub const FIELDS: &str = "air.struct_type_info";
const NUMBERS: [(&str, &str); 12] = [
    ("bool", "bool"),
    ("char", "i8"),
    ("uchar", "u8"),
    ("short", "i16"),
    ("ushort", "u16"),
    ("int", "i32"),
    ("uint", "u32"),
    ("long", "i64"),
    ("ulong", "u64"),
    ("half", "f16"),
    ("bfloat", "bf16"),
    ("float", "f32"),
];

/// A type as the compiler describes it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Described<'a> {
    pub name: &'a str,
    pub size: usize,
    /// For a struct, the name of the list of its fields.
    pub fields: Option<&'a str>,
}

#[derive(Default)]
pub struct Types<'a> {
    /// Each comes after those that it contains.
    pub twins: Vec<Type>,
    /// The compiler states the alignment only of what an argument points to.
    pub stated_aligns: HashMap<Described<'a>, usize>,
    known: HashMap<Described<'a>, (String, usize)>,
    names: Taken,
}

impl<'a> Types<'a> {
    /// Its spelling in an [`Interface`](crate::interface::Interface), and its alignment. The error is the name of the
    /// type, or of a part of it, whose layout is unknown.
    pub fn layout(&mut self, ty: Described<'a>, all: &'a Metadata<'a>) -> Result<(String, usize), &'a str> {
        self.nested(ty, all, 0)
    }

    fn nested(
        &mut self,
        ty: Described<'a>,
        all: &'a Metadata<'a>,
        depth: usize,
    ) -> Result<(String, usize), &'a str> {
        let Some(list) = ty.fields else { return built_in(ty.name, ty.size).ok_or(ty.name) };
        if let Some(known) = self.known.get(&ty) {
            return Ok(known.clone());
        }
        let (mut fields, mut end, mut align) = (Vec::new(), 0, 1);
        let (mut is_packed, mut overlaps) = (false, false);
        for Member { name, offset, count, element } in
            members(list, all).filter(|_| depth < MOST_DEPTH).ok_or(ty.name)?
        {
            let (spelling, wanted) = self.nested(element, all, depth + 1)?;
            is_packed |= !offset.is_multiple_of(wanted) || !ty.size.is_multiple_of(wanted);
            overlaps |= offset < end;
            (end, align) = (end.max(offset + element.size * count.max(1)), align.max(wanted));
            fields.push(Field {
                name: if name.is_empty() { format!("anonymous{offset}") } else { names::identifier(name) },
                ty: if count == 0 { spelling } else { format!("[{spelling};{count}]") },
                offset,
            });
        }
        let align = self.stated_aligns.get(&ty).copied().unwrap_or(if is_packed { 1 } else { align });
        // The other languages have a number for an atomic, and a plain array.
        if let ("metal::_atomic" | "metal::array", [only], true) = (ty.name, &fields[..], end == ty.size) {
            return Ok((only.ty.clone(), align));
        }
        // Those are a union or bit fields, whose bits the compiler does not tell.
        if overlaps || end > ty.size {
            fields = vec![Field { name: "bytes".into(), ty: format!("[u8;{}]", ty.size), offset: 0 }];
        }
        let path = Vec::from_iter(ty.name.split("::").map(names::identifier)).join("::");
        let name = self.names.unique(&path);
        self.twins.push(Type { name: name.clone(), size: ty.size, align, shape: Shape::Struct(fields) });
        Ok(self.known.entry(ty).or_insert((name, align)).clone())
    }
}

struct Member<'a> {
    name: &'a str,
    offset: usize,
    /// It is 0 unless this is an array.
    count: usize,
    element: Described<'a>,
}

fn members<'a>(list: &'a str, all: &'a Metadata<'a>) -> Option<Vec<Member<'a>>> {
    let (items, mut members) = (Vec::from_iter(all.node(list)?.items()), Vec::new());
    let mut rest = &items[..];
    while let [first, ..] = rest {
        let fields = if text(first) == Some(FIELDS) { Some(rest.split_off(..2)?[1]) } else { None };
        let [offset, size, count, ty, name] = *rest.split_off(..5)? else { return None };
        let element = Described { name: text(ty)?, size: number(size)?, fields };
        members.push(Member { name: text(name)?, offset: number(offset)?, count: number(count)?, element });
    }
    Some(members)
}

/// A number, a vector or a matrix, if `size` is what the language's specification gives it.
fn built_in(name: &str, size: usize) -> Option<(String, usize)> {
    let (is_packed, name) = name.strip_prefix("packed_").map_or((false, name), |name| (true, name));
    let (scalar, shape) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
    let (_, ty) = NUMBERS.iter().find(|(known, _)| *known == scalar)?;
    let width = primitive(ty)?;
    // Unless it is packed, a vector of three takes the room of four.
    let lanes = |digit: u8| if digit == b'3' && !is_packed { 4 } else { usize::from(digit - b'0') };
    let (spelling, lanes, columns) = match *shape.as_bytes() {
        [] => (ty.to_string(), 1, 1),
        [rows @ b'2'..=b'4'] => (format!("[{ty};{}]", lanes(rows)), lanes(rows), 1),
        [columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => {
            (format!("[[{ty};{}];{}]", lanes(rows), columns - b'0'), lanes(rows), usize::from(columns - b'0'))
        }
        _ => return None,
    };
    (size == width * lanes * columns).then_some((spelling, if is_packed { width } else { width * lanes }))
}
