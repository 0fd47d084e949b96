//! Rust types with the layouts of a kernel's structs and enums.
//!
//! Files that share a header share its types, so that one buffer can go to the kernels of both.

use std::collections::{HashMap, HashSet};

use warpsmith_image::ParamKind;

use super::tree::{self, Tree};
use crate::interface::{Field, Interface, Shape, Type, element, primitive};
use crate::names::Taken;

pub struct Twins<'a> {
    list: Vec<Twin<'a>>,
    /// For each module, the place in `list` of each of its types.
    by_module: Vec<HashMap<&'a str, usize>>,
}

struct Twin<'a> {
    ty: &'a Type,
    /// The first module that has it, and its path from the crate's root.
    module: usize,
    path: String,
    /// Its paths in other modules.
    aliases: Vec<String>,
    /// Whether a buffer can hold it. Then it is `Pod`: it has fields for its padding, and `u8` for `bool`.
    is_element: bool,
    /// Whether it or a field has `repr(align)`, which a packed struct cannot hold.
    is_aligned: bool,
}

impl<'a> Twins<'a> {
    pub fn new(modules: impl Iterator<Item = (&'a str, &'a Interface)>) -> Self {
        let (mut twins, mut known) = (Self { list: Vec::new(), by_module: Vec::new() }, HashMap::new());
        for (module, (name, interface)) in modules.enumerate() {
            twins.by_module.push(HashMap::new());
            let (names, mut taken) =
                (HashSet::from_iter(interface.types.iter().map(|ty| &*ty.name)), Taken::default());
            let kernels = interface.kernels.iter().map(|kernel| &*kernel.name);
            let values: HashSet<_> = kernels.chain(interface.variables.iter().map(|v| &*v.name)).collect();
            for ty in &interface.types {
                // The twin of an enum is a tuple struct, whose name is a function's too.
                let is_taken = matches!(ty.shape, Shape::Enum(..)) && values.contains(&*ty.name);
                let own = flattened(&ty.name, &names) + if is_taken { "_" } else { "" };
                let own = taken.unique(&own);
                let (path, next) = (format!("{name}::{own}"), twins.list.len());
                let index = *known.entry((format!("{own} {ty:?}"), twins.parts(module, ty))).or_insert(next);
                match twins.list.get_mut(index) {
                    Some(twin) => twin.aliases.push(path),
                    None => twins.list.push(Twin {
                        ty,
                        module,
                        path,
                        aliases: Vec::new(),
                        is_element: false,
                        is_aligned: false,
                    }),
                }
                twins.by_module[module].insert(&ty.name, index);
            }
            for param in interface.kernels.iter().flat_map(|kernel| kernel.params.iter()) {
                if let (Some(index), false) = (twins.find(module, &param.ty), param.kind == ParamKind::Value)
                {
                    twins.list[index].is_element = true;
                }
            }
        }
        for index in (0..twins.list.len()).rev() {
            let Twin { module, ty, is_element, .. } = twins.list[index];
            twins.parts(module, ty).into_iter().for_each(|part| twins.list[part].is_element |= is_element);
        }
        twins
    }

    /// The last part of the path of each twin that `module` has.
    pub fn names(&self, module: usize) -> impl Iterator<Item = &str> {
        self.by_module[module].values().map(|&index| tree::split(&self.list[index].path).1)
    }

    fn find(&self, module: usize, ty: &str) -> Option<usize> {
        self.by_module[module].get(element(ty).0).copied()
    }

    /// The twins among the fields of `ty`.
    fn parts(&self, module: usize, ty: &Type) -> Vec<usize> {
        let Shape::Struct(fields) = &ty.shape else { return Vec::new() };
        fields.iter().filter_map(|field| self.find(module, &field.ty)).collect()
    }

    /// A type of the interface of `module`, as the Rust module at `from` writes it.
    pub fn spell(&self, module: usize, ty: &str, from: &str) -> String {
        let (name, lengths, _) = element(ty);
        let name = match (name, self.find(module, ty)) {
            (_, Some(index)) => tree::relative(from, &self.list[index].path),
            ("", _) => "__w::Void".into(),
            ("f16" | "bf16" | "F8E4M3" | "F8E5M2", _) => format!("__w::{name}"),
            _ => name.into(),
        };
        "[".repeat(lengths.matches(']').count()) + &name + lengths
    }

    pub fn write(&mut self, tree: &mut Tree) {
        for index in 0..self.list.len() {
            let (text, is_aligned) = self.definition(&self.list[index]);
            let twin = &mut self.list[index];
            twin.is_aligned = is_aligned;
            tree.module(tree::split(&twin.path).0).items += &text;
            for (module, _) in twin.aliases.iter().map(|alias| tree::split(alias)) {
                tree.module(module).items += &format!("pub use {};\n", tree::relative(module, &twin.path));
            }
        }
    }

    fn definition(&self, twin: &Twin) -> (String, bool) {
        let (Type { size, align, shape, .. }, name) = (twin.ty, tree::split(&twin.path).1);
        let mut text = format!("#[doc = {:?}]\n", format!("The kernels' `{}`.", twin.ty.name));
        text += "#[derive(Clone, Copy, Debug, PartialEq)]\n";
        let mut checks = format!(
            "::core::mem::size_of::<r#{name}>() == {size} && ::core::mem::align_of::<r#{name}>() == {align}"
        );
        let mut is_aligned = false;
        match shape {
            Shape::Enum(integer, values) => {
                text += &format!(
                    "#[derive(Eq, Hash)]\n#[repr(transparent)]\npub struct r#{name}(pub {integer});\n"
                );
                // The listing may give an unsigned value for a signed type, or the other way round.
                let constant = |(name, value): &(String, i128)| {
                    format!("pub const r#{name}: Self = Self({value}_i128 as {integer});\n")
                };
                text += &format!("impl r#{name} {{\n{}}}\n", values.iter().map(constant).collect::<String>());
            }
            Shape::Struct(fields) => {
                let bytes = [Field { name: "bytes".into(), ty: format!("[u8;{size}]"), offset: 0 }];
                let (fields, (repr, body)) = [&fields[..], &bytes]
                    .into_iter()
                    .find_map(|fields| Some((fields, self.body(twin, fields)?)))
                    .expect("bytes fit any layout");
                let parts = fields.iter().filter_map(|field| self.find(twin.module, &field.ty));
                is_aligned =
                    repr.contains("align") || parts.into_iter().any(|part| self.list[part].is_aligned);
                text += &format!("#[repr(C{repr})]\npub struct r#{name} {{\n{body}}}\n");
                for Field { name: field, offset, .. } in fields {
                    checks += &format!(" && ::core::mem::offset_of!(r#{name}, r#{field}) == {offset}");
                }
            }
        }
        text += &format!(
            "const _: () = ::core::assert!({checks}, \"this type has another layout on the host than on the GPU\");\n\
             impl ::core::default::Default for r#{name} {{\n\
             // SAFETY: it holds only numbers and `bool`s.\n\
             fn default() -> Self {{ unsafe {{ ::core::mem::zeroed() }} }}\n}}\n"
        );
        if twin.is_element {
            text += &format!(
                "// SAFETY: it holds only numbers, and they fill it.\nunsafe impl __w::Zeroable for r#{name} {{}}\n\
                 // SAFETY: as above.\nunsafe impl __w::Pod for r#{name} {{}}\n"
            );
        }
        (text, is_aligned)
    }

    /// What follows `repr(C`, and the fields. `None` if Rust cannot put them at their offsets.
    fn body(&self, twin: &Twin, fields: &[Field]) -> Option<(String, String)> {
        let layout = |field: &Field| {
            let ((name, _, count), part) = (element(&field.ty), self.find(twin.module, &field.ty));
            let (size, align, is_aligned) = match part.map(|part| &self.list[part]) {
                Some(part) => (part.ty.size, part.ty.align, part.is_aligned),
                None => (primitive(name)?, primitive(name)?, false),
            };
            Some((size.checked_mul(count)?, align, is_aligned))
        };
        let layouts: Vec<_> = fields.iter().map(layout).collect::<Option<_>>()?;
        let (natural, wanted) = (layouts.iter().map(|layout| layout.1).max().unwrap_or(1), twin.ty.align);
        let repr = match natural.cmp(&wanted) {
            std::cmp::Ordering::Less => format!(", align({wanted})"),
            std::cmp::Ordering::Equal => String::new(),
            _ if layouts.iter().any(|layout| layout.2) => return None,
            _ => format!(", packed({wanted})"),
        };

        let (mut body, mut end) = (String::new(), 0usize);
        let names = HashSet::<&str>::from_iter(fields.iter().map(|field| &*field.name));
        let pad = |end: usize, offset: usize, align: usize| {
            let gap = offset.checked_sub(end).filter(|_| offset.is_multiple_of(align))?;
            let is_needed = gap > 0 && (twin.is_element || gap >= align);
            let mut name = format!("_padding{end}");
            while names.contains(&*name) {
                name.push('_');
            }
            Some(if is_needed { format!("pub {name}: [u8; {gap}],\n") } else { String::new() })
        };
        for (field, (size, align, _)) in fields.iter().zip(layouts) {
            let is_bool = element(&field.ty).0 == "bool";
            let ty = if is_bool && twin.is_element { &field.ty.replace("bool", "u8") } else { &field.ty };
            body += &pad(end, field.offset, align.min(wanted))?;
            body += &format!(
                "pub r#{}: {},\n",
                field.name,
                self.spell(twin.module, ty, tree::split(&twin.path).0)
            );
            end = field.offset.checked_add(size)?;
        }
        Some((repr, body + &pad(end, twin.ty.size, wanted)?))
    }
}

/// A module cannot have the name of a struct, so `Outer::Inner` is `Outer_Inner` where `Outer` has a twin.
fn flattened(name: &str, types: &HashSet<&str>) -> String {
    match name.match_indices("::").find(|(at, _)| types.contains(&name[..*at])) {
        Some((at, _)) => name[..at].to_owned() + &name[at..].replace("::", "_"),
        None => name.into(),
    }
}
