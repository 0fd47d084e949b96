//! The text form of an interface, which the cache and prebuilt folders hold.
//!
//! docs/prebuilt-format.md has its lines. The kernels come last, as [`Signature::parse_list`] reads them.

use std::collections::HashSet;
use std::fmt;

use warpsmith_image::Signature;
use warpsmith_image::limits::{MOST_DEPTH, is_size};

use super::{Field, Interface, Shape, Type, Variable, element, primitive};

impl Interface {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (mut interface, mut rest) = (Self::default(), text);
        while !rest.is_empty() && !rest.starts_with("kernel ") {
            let line;
            (line, rest) = rest.split_once('\n').unwrap_or((rest, ""));
            interface.parse_line(line).ok_or_else(|| format!("`{line:.200}` is not part of an interface"))?;
        }
        interface.kernels = Signature::parse_list(rest)?;
        if let Some(name) = interface.names().find(|name| depth(name) > MOST_DEPTH) {
            return Err(format!(
                "`{name:.200}` nests more than {MOST_DEPTH} namespaces or arrays. Flatten it"
            ));
        }
        match interface.undefined_type() {
            Some(ty) => Err(format!("the type `{ty:.200}` is not defined before its use")),
            None => Ok(interface),
        }
    }

    fn parse_line(&mut self, line: &str) -> Option<()> {
        let (word, rest) = line.split_once(' ')?;
        let new_type = |name: &str, size: &str, align: &str, shape| {
            let align = align.parse().ok().filter(|align: &usize| align.is_power_of_two())?;
            let size =
                size.parse().ok().filter(|size: &usize| size.is_multiple_of(align) && is_size(size))?;
            Some(Type { name: name.into(), size, align, shape })
        };
        let last_shape = self.types.last_mut().map(|ty| &mut ty.shape);
        match (word, &rest.split(' ').take(5).collect::<Vec<_>>()[..], last_shape) {
            ("struct", [name, size, align], _) => {
                self.types.push(new_type(name, size, align, Shape::Struct(Vec::new()))?);
            }
            ("field", &[name, ty, offset], Some(Shape::Struct(fields))) => {
                fields.push(Field { name: name.into(), ty: ty.into(), offset: offset.parse().ok()? });
            }
            ("enum", &[name, size, align, integer], _) if primitive(integer).is_some() => {
                self.types.push(new_type(name, size, align, Shape::Enum(integer.into(), Vec::new()))?);
            }
            ("value", &[name, number], Some(Shape::Enum(_, values))) => {
                values.push((name.into(), number.parse().ok()?));
            }
            ("variable", &[name, symbol, ty, size], _) => self.variables.push(Variable {
                name: name.into(),
                symbol: symbol.into(),
                ty: ty.into(),
                size: size.parse().ok()?,
            }),
            ("empty", &[symbol], _) => self.empty.push(symbol.into()),
            ("alias", ..) => self.aliases.push(rest.into()),
            ("expression", &[symbol, _, ..], _) => {
                self.expressions.insert(symbol.into(), rest[symbol.len() + 1..].into());
            }
            _ => return None,
        }
        Some(())
    }

    /// Those of its items, and of the types that they have.
    fn names(&self) -> impl Iterator<Item = &str> {
        let fields = self.types.iter().flat_map(|ty| match &ty.shape {
            Shape::Struct(fields) => &fields[..],
            Shape::Enum(..) => &[],
        });
        let params = self.kernels.iter().flat_map(|kernel| kernel.params.iter());
        (self.types.iter().map(|ty| &*ty.name).chain(fields.map(|field| &*field.ty)))
            .chain(self.variables.iter().flat_map(|variable| [&*variable.name, &variable.ty]))
            .chain(self.kernels.iter().map(|kernel| &*kernel.name).chain(params.map(|param| &*param.ty)))
    }

    fn undefined_type(&self) -> Option<&str> {
        let mut defined = HashSet::new();
        let is_undefined = |ty: &&str, defined: &HashSet<&str>| {
            let (name, ..) = element(ty);
            primitive(name).is_none() && !defined.contains(name)
        };
        for ty in &self.types {
            if let Shape::Struct(fields) = &ty.shape
                && let Some(ty) = fields.iter().map(|field| &*field.ty).find(|ty| is_undefined(ty, &defined))
            {
                return Some(ty);
            }
            defined.insert(&*ty.name);
        }
        let params = self.kernels.iter().flat_map(|kernel| kernel.params.iter()).map(|param| &*param.ty);
        let variables = self.variables.iter().map(|variable| &*variable.ty);
        params.filter(|ty| !ty.is_empty()).chain(variables).find(|ty| is_undefined(ty, &defined))
    }
}

fn depth(name: &str) -> usize {
    (name.matches(':').count() / 2).max(name.matches(']').count())
}

impl fmt::Display for Interface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Type { name, size, align, shape } in &self.types {
            match shape {
                Shape::Struct(fields) => {
                    writeln!(f, "struct {name} {size} {align}")?;
                    for Field { name, ty, offset } in fields {
                        writeln!(f, "field {name} {ty} {offset}")?;
                    }
                }
                Shape::Enum(integer, values) => {
                    writeln!(f, "enum {name} {size} {align} {integer}")?;
                    values.iter().try_for_each(|(name, number)| writeln!(f, "value {name} {number}"))?;
                }
            }
        }
        for Variable { name, symbol, ty, size } in &self.variables {
            writeln!(f, "variable {name} {symbol} {ty} {size}")?;
        }
        self.aliases.iter().try_for_each(|alias| writeln!(f, "alias {alias}"))?;
        self.empty.iter().try_for_each(|symbol| writeln!(f, "empty {symbol}"))?;
        self.expressions.iter().try_for_each(|(symbol, text)| writeln!(f, "expression {symbol} {text}"))?;
        self.kernels.iter().try_for_each(|kernel| kernel.fmt(f))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "enum Mode 1 1 u8\nvalue Low -1\nstruct ns::Pair 16 8\nfield modes [Mode;2] 0\nfield p u64 8\n\
        variable ns::table _ZN2ns5tableE [ns::Pair;3] 48\nalias typedef ns::Pair  X;\nempty k\nexpression k ((void ( *)(X))k)\n\
        kernel k k 0 0 0 0 0 -\nparam pair Value 16 8 ns::Pair\nparam raw PointerMut 0 1\nthreads 128\n";

    #[test]
    fn text_survives_reading_and_writing() {
        let interface = Interface::parse(TEXT).unwrap();
        assert_eq!((interface.types.len(), &*interface.expressions["k"]), (2, "((void ( *)(X))k)"));
        assert_eq!(interface.to_string(), TEXT);
    }

    #[test]
    fn damaged_text_is_refused() {
        for (from, to) in [("enum Mode", "enum Other"), ("16 8\nfield", "16 3\nfield"), ("value", "field")] {
            assert!(Interface::parse(&TEXT.replace(from, to)).is_err(), "{to}");
        }
    }
}
