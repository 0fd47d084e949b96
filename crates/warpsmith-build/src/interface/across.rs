//! Makes one interface of those that a module's files have in their languages.

use std::collections::HashMap;
use std::path::Path;

use warpsmith_image::{Param, ParamKind, Signature};

use super::{Interface, Shape, Type, Variable};

/// Fails if two files declare an item differently, because one launcher must fit them all.
///
/// Symbols, names of parameters, block shapes and shared memory may differ: each file's own are used on its device.
pub fn across(files: &[(&Path, &Interface)]) -> Result<Interface, String> {
    // A struct that differs is the better explanation of a kernel that does.
    Ok(Interface {
        types: union(files, |file| &file.types, |ty| &ty.name, |a, b| a == b, show_type)?,
        variables: union(files, |file| &file.variables, |v| &v.name, |a, b| a == b, show_variable)?,
        kernels: union(files, |file| &file.kernels, |kernel| &kernel.name, agree, show_kernel)?,
        ..Interface::default()
    })
}

fn union<T: Clone>(
    files: &[(&Path, &Interface)],
    items: fn(&Interface) -> &Vec<T>,
    name: fn(&T) -> &str,
    agree: fn(&T, &T) -> bool,
    show: fn(&T) -> String,
) -> Result<Vec<T>, String> {
    let (mut all, mut firsts) = (Vec::new(), HashMap::new());
    for (path, item) in
        files.iter().flat_map(|(path, file)| items(file).iter().map(move |item| (*path, item)))
    {
        match firsts.get(name(item)).copied() {
            None => {
                firsts.insert(name(item), (path, item));
                all.push(item.clone());
            }
            Some((_, old)) if agree(old, item) => {}
            Some((first, old)) => {
                let [first, second] = [first, path].map(|path| format!("{}:", path.display()));
                let width = first.len().max(second.len());
                return Err(format!(
                    "`{}` differs between the files of one module, so no launcher could fit both:\n  \
                     {first:width$} {}\n  {second:width$} {}\nDeclare it the same in both, or rename one file",
                    name(item),
                    show(old),
                    show(item),
                ));
            }
        }
    }
    Ok(all)
}

/// The parameters for which a launcher takes an argument.
fn passed(kernel: &Signature) -> impl Iterator<Item = &Param> {
    kernel.params.iter().filter(|param| param.kind != ParamKind::SharedSlice)
}

fn agree(one: &Signature, other: &Signature) -> bool {
    let types = |kernel| passed(kernel).map(|param| (param.kind, param.size, &param.ty));
    types(one).eq(types(other))
}

fn show_kernel(kernel: &Signature) -> String {
    let show = |Param { name, kind, size, ty, .. }: &Param| {
        let ty = if ty.is_empty() { "void" } else { ty };
        match kind {
            ParamKind::Pointer => format!("{name}: *const {ty}"),
            ParamKind::PointerMut => format!("{name}: *mut {ty}"),
            ParamKind::Value => format!("{name}: {ty}"),
            _ => format!("{name}: {size} bytes"),
        }
    };
    format!("{}({})", kernel.name, Vec::from_iter(passed(kernel).map(show)).join(", "))
}

fn show_variable(Variable { name, symbol, ty, .. }: &Variable) -> String {
    format!("{name}: {ty}, with the symbol {symbol}")
}

fn show_type(Type { name, size, align, shape }: &Type) -> String {
    let (word, parts) = match shape {
        Shape::Struct(fields) => {
            ("struct", Vec::from_iter(fields.iter().map(|f| format!("{}: {} at {}", f.name, f.ty, f.offset))))
        }
        Shape::Enum(integer, values) => {
            ("enum", values.iter().map(|(name, value)| format!("{name} = {value}{integer}")).collect())
        }
    };
    format!("{word} {name} {{ {} }} of size {size} and alignment {align}", parts.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn joined(texts: [&str; 2]) -> Result<String, String> {
        let [cu, cl] = texts.map(|text| Interface::parse(&text.replace('|', " 0 0 0 0 0 -\n")).unwrap());
        let whole = across(&[(Path::new("k.cu"), &cu), (Path::new("k.cl"), &cl)])?;
        Ok(whole.to_string().replace(" 0 0 0 0 0 -\n", "|"))
    }

    const CUDA: &str = "kernel k _Z1k|param x Pointer 4 4 f32\nparam n Value 4 4 i32\n";

    #[test]
    fn symbols_names_and_shared_memory_may_differ() {
        let opencl =
            "kernel k k|param in Pointer 4 4 f32\nparam tile SharedSlice 4 4 f32\nparam n Value 4 4 i32\n";
        let only = "kernel only only|";
        assert_eq!(joined([CUDA, &format!("{only}{opencl}")]), Ok(format!("{CUDA}{only}")));
    }

    #[test]
    fn a_difference_in_types_shows_both() {
        for (from, to, shown) in [
            ("i32", "u32", "k(x: *const f32, n: u32)"),
            ("Pointer", "PointerMut", "k(x: *mut f32, n: i32)"),
            ("param n Value 4 4 i32\n", "", "k(x: *const f32)"),
        ] {
            let error = joined([CUDA, &CUDA.replace(from, to)]).unwrap_err();
            assert!(error.contains(&format!("k.cu: k(x: *const f32, n: i32)\n  k.cl: {shown}\n")), "{error}");
        }
        let error = joined(["struct S 12 4\nfield v [f32;3] 0\n", "struct S 16 16\nfield v [f32;4] 0\n"]);
        assert!(
            error.unwrap_err().contains("k.cl: struct S { v: [f32;4] at 0 } of size 16 and alignment 16")
        );
    }
}
