//! The launchers and variables of the modules that are not written in Rust.

use std::collections::HashSet;
use std::fmt::Write;

use warpsmith_image::{ParamKind, Signature};

use super::tree::{self, Tree};
use super::twins::Twins;
use crate::interface::{Interface, primitive};
use crate::names::{self, Taken};
use crate::units::Unit;

/// Each module has the number of its static, and its files.
pub fn write(modules: &[(usize, Vec<&Unit>, &Interface)], text: &mut String) {
    let mut twins = Twins::new(modules.iter().map(|(_, files, interface)| (&*files[0].name, *interface)));
    let mut tree = Tree::default();
    for (_, files, interface) in modules {
        let (unit, paths) =
            (files[0], Vec::from_iter(files.iter().map(|f| format!("`{}`", f.path.display()))));
        tree.module(&unit.name).doc = Some(format!("The kernels of {}.", paths.join(", ")));
        for kernel in &interface.kernels {
            tree.module(tree::split(&path(unit, &kernel.name)).0);
        }
    }
    twins.write(&mut tree);

    for (module, (embedded, files, interface)) in modules.iter().enumerate() {
        let unit = files[0];
        let types: HashSet<_> = twins.names(module).collect();
        // A parameter cannot have the name of a static or of a tuple struct.
        let variables = interface.variables.iter().map(|v| v.name.rsplit(':').next().unwrap_or(&v.name));
        let reserved: HashSet<_> =
            variables.chain(types.iter().copied()).chain(["None", "Some", "Ok", "Err"]).collect();

        for (index, kernel) in interface.kernels.iter().enumerate() {
            let path = path(unit, &kernel.name);
            let (home, name) = tree::split(&path);
            let home_tree = tree.module(home);
            // C++ lets a function and a struct share a name.
            let is_taken = types.contains(name) || home_tree.has_child(name) || primitive(name).is_some();
            let handle = if is_taken { format!("{name}_kernel") } else { name.into() };
            let _ = write!(
                home_tree.items,
                "#[doc = \"The kernel that [`{name}()`] launches.\"]\npub enum r#{handle} {{}}\n\
                 impl __w::Defined for r#{handle} {{ #[inline] fn source() -> __w::Source {{ \
                 __w::Source::foreign(&__modules::M{embedded}, {index}) }} }}\nimpl __w::Kernel for r#{handle} {{}}\n{}",
                launcher(kernel, name, &handle, &reserved, |ty| twins.spell(module, ty, home)),
            );
        }
        for variable in &interface.variables {
            let path = path(unit, &variable.name);
            let (home, name) = tree::split(&path);
            let _ = writeln!(
                tree.module(home).items,
                "#[doc = \"A variable on the device.\"]\n// SAFETY: the compiler gave the layout.\n\
                 pub static r#{name}: __w::Variable<{}> = unsafe {{ __w::Variable::new(&__modules::M{embedded}, {:?}, {:?}) }};",
                twins.spell(module, &variable.ty, home),
                variable.name,
                variable.symbol,
            );
        }
    }
    tree.write(true, text);
}

fn path(unit: &Unit, item: &str) -> String {
    item.split("::").fold(unit.name.clone(), |path, name| path + "::" + &names::identifier(name))
}

fn launcher(
    kernel: &Signature,
    name: &str,
    handle: &str,
    reserved: &HashSet<&str>,
    spell: impl Fn(&str) -> String,
) -> String {
    let (mut params, mut args, mut taken) = (String::new(), String::new(), Taken::default());
    let mut free = |name: &str| {
        let name = names::identifier(name);
        loop {
            let free = taken.unique(&name);
            if !reserved.contains(&*free) {
                return free;
            }
        }
    };
    let (on, launch) = (free("on"), free("launch"));
    for param in kernel.params.iter().filter(|param| param.kind != ParamKind::SharedSlice) {
        let name = free(&param.name);
        let (ty, arg) = match param.kind {
            ParamKind::Value => (spell(&param.ty), format!("__w::Arg::value(&r#{name})")),
            ParamKind::Pointer | ParamKind::PointerMut => {
                let (pointer, convert) =
                    if param.kind == ParamKind::Pointer { ("Ptr", "ptr") } else { ("PtrMut", "ptr_mut") };
                let ty = format!("impl __w::Into<__w::{pointer}<'a, {}>>", spell(&param.ty));
                (ty, format!("__w::{convert}(r#{name})"))
            }
            _ => ("__w::Arg<'a>".into(), format!("r#{name}")),
        };
        let _ = (write!(params, ", r#{name}: {ty}"), write!(args, "{arg}, "));
    }
    format!(
        "#[doc = \"Launches the kernel `{name}`.\\n\\n# Safety\\n\\nWith this shape and these arguments, the kernel stays \
         within its buffers and has no data race.\"]\n#[inline]\n\
         pub unsafe fn r#{name}<'a>({on}: &impl __w::Queue, {launch}: __w::Launch{params}) -> __w::Result<()> {{\n\
         // SAFETY: the caller vouches for the kernel.\nunsafe {{ __w::launch::<r#{handle}>({on}, {launch}, &[{args}]) }}\n}}\n"
    )
}
