//! Makes one interface of those that a file has on its architectures, and gives each item a name of its own.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use warpsmith_image::{Arch, Param, Signature};

use super::{Interface, is_pointer};
use crate::names::Taken;

/// Fails if an item differs between architectures, because one launcher must fit them all.
pub fn merge<'a>(parts: impl Iterator<Item = (Arch, &'a Interface)>) -> Result<Interface, String> {
    let (mut kernels, mut variables, mut types) = (Union::new(), Union::new(), Union::new());
    for (arch, part) in parts {
        for ty in &part.types {
            types.add(arch, &ty.name, &ty.name, ty, |old, new| old == new)?;
        }
        for variable in &part.variables {
            variables.add(arch, &variable.symbol, &variable.name, variable, |old, new| old == new)?;
        }
        for kernel in &part.kernels {
            kernels.add(arch, &kernel.entry, &kernel.name, kernel, reconcile)?;
        }
    }
    let mut whole = Interface {
        kernels: kernels.items,
        variables: variables.items,
        types: types.items,
        ..Interface::default()
    };
    name_overloads(&mut whole.kernels);

    let mut taken = Taken::default();
    // The order in the source must not decide which of two namesakes gets a number.
    let mut by_symbol = Vec::from_iter(&mut whole.kernels);
    by_symbol.sort_by(|one, other| one.entry.cmp(&other.entry));
    for kernel in by_symbol {
        kernel.name = taken.unique(&kernel.name).into();
    }
    for variable in &mut whole.variables {
        variable.name = taken.unique(&variable.name);
    }
    Ok(whole)
}

struct Union<'a, T> {
    items: Vec<T>,
    first: HashMap<&'a str, (usize, Arch)>,
}

impl<'a, T: Clone> Union<'a, T> {
    fn new() -> Self {
        Self { items: Vec::new(), first: HashMap::new() }
    }

    fn add(
        &mut self,
        arch: Arch,
        key: &'a str,
        name: &str,
        item: &T,
        agrees: fn(&mut T, &T) -> bool,
    ) -> Result<(), String> {
        match self.first.entry(key) {
            Entry::Vacant(place) => {
                place.insert((self.items.len(), arch));
                self.items.push(item.clone());
                Ok(())
            }
            Entry::Occupied(first) if agrees(&mut self.items[first.get().0], item) => Ok(()),
            Entry::Occupied(first) => Err(format!(
                "`{name}` has other types on {arch} than on {}, so no launcher could fit both. Declare it the \
                 same for every architecture",
                first.get().1
            )),
        }
    }
}

fn reconcile(old: &mut Signature, new: &Signature) -> bool {
    // The driver refuses what is above the bound of the image that it has loaded.
    old.most_threads = old.most_threads.zip(new.most_threads).map(|(old, new)| old.max(new));
    old.needs = old.needs.iter().chain(new.needs.iter()).collect();
    // A driver takes the one that its image has.
    for entry in &new.fast_entries {
        if !old.fast_entries.contains(entry) {
            old.fast_entries.push(entry.clone());
        }
    }
    if old.remarks.is_empty() {
        old.remarks.clone_from(&new.remarks);
    }
    let agrees = |(old, new): (&mut Param, &Param)| {
        // nvcc lists a struct that is only pointed to on those architectures whose code looks into it.
        if old.kind == new.kind && is_pointer(old) && (old.size == 0 || new.size == 0) {
            if old.size == 0 {
                old.clone_from(new);
            }
            return true;
        }
        (old.kind, old.size, old.align, &old.ty) == (new.kind, new.size, new.align, &new.ty)
    };
    old.params.len() == new.params.len() && old.params.to_mut().iter_mut().zip(new.params.iter()).all(agrees)
}

/// Adds to the name of each overload the types of the parameters in which the overloads differ.
fn name_overloads(kernels: &mut [Signature]) {
    let mut groups: HashMap<String, Vec<&mut Signature>> = HashMap::new();
    kernels.iter_mut().for_each(|kernel| groups.entry(kernel.name.to_string()).or_default().push(kernel));
    for group in groups.values_mut().filter(|group| group.len() > 1) {
        let types: Vec<Vec<_>> =
            group.iter().map(|kernel| kernel.params.iter().map(word).collect()).collect();
        // A place that some overload lacks differs too.
        let shortest = types.iter().map(Vec::len).min().unwrap_or(0);
        let differs =
            Vec::from_iter((0..shortest).map(|at| types.iter().any(|other| other[at] != types[0][at])));
        for (kernel, own) in group.iter_mut().zip(&types) {
            for (_, word) in own.iter().enumerate().filter(|(at, _)| differs.get(*at) != Some(&false)) {
                *kernel.name.to_mut() += &format!("_{word}");
            }
        }
    }
}

fn word(param: &Param) -> String {
    let name = param.ty.rsplit(':').next().unwrap_or_default();
    match name.replace(['[', ']'], "").replace(';', "x") {
        name if name.is_empty() => "void".into(),
        name => name,
    }
}

#[cfg(test)]
mod tests {
    use warpsmith_image::Sm;

    use super::*;

    fn merged(texts: [&str; 2]) -> Result<String, String> {
        let parts = texts.map(|text| Interface::parse(&text.replace('|', " 0 0 0 0 0 -\n")).unwrap());
        let whole = merge([Sm::new(7, 5), Sm::new(8, 0)].map(Arch::Sm).into_iter().zip(&parts))?;
        Ok(whole.to_string().replace(" 0 0 0 0 0 -\n", "|"))
    }

    #[test]
    fn an_overload_on_one_architecture_names_those_on_all() {
        let float = "kernel k a|param x Pointer 4 4 f32\nparam n Value 4 4 i32\n";
        let vector = "kernel k b|param x Pointer 4 4 [bf16;2]\nparam n Value 4 4 i32\n";
        let named = float.replace("k a", "k_f32 a") + &vector.replace("k b", "k_bf16x2 b");
        assert_eq!(merged([float, &format!("{vector}{float}")]), Ok(named));
    }

    #[test]
    fn overloads_that_look_alike_in_rust_are_numbered() {
        let both = "kernel k a|param x Value 8 8 i64\nkernel k b|param x Value 8 8 i64\n";
        assert_eq!(merged([both, both]), Ok(both.replace("k b", "k_2 b")));
    }

    #[test]
    fn a_pointer_is_typed_if_any_architecture_knows_its_type() {
        let (typed, opaque) = ("kernel k k|param x Pointer 4 4 f32\n", "kernel k k|param x Pointer 0 1\n");
        assert_eq!([merged([opaque, typed]), merged([typed, opaque])], [Ok(typed.into()), Ok(typed.into())]);
    }

    #[test]
    fn other_differences_are_refused() {
        let kernel = "kernel k k|param x Value 4 4 f32\n";
        for texts in [[kernel, &kernel.replace("f32", "i32")], ["struct k 4 4\n", "struct k 8 4\n"]] {
            assert!(merged(texts).unwrap_err().starts_with("`k` has other types on sm_80 than on sm_75"));
        }
    }
}
