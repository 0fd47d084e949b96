//! Reads the kernels of a file from the text of its intermediate code.

use std::collections::HashSet;

use warpsmith_image::metal::MOST_VALUE_BYTES;
use warpsmith_image::{Param, ParamKind, Signature};

use super::types::{Described, FIELDS, Types};
use crate::interface::Interface;
use crate::targets::debug_info::{Metadata, Node, number, text};

/// The address spaces.
const DEVICE: usize = 1;
const CONSTANT: usize = 2;
const THREADGROUP: usize = 3;
/// The least alignment of a buffer in `constant` memory, on Apple's GPUs.
const CONSTANT_ALIGN: usize = 4;
/// How the kinds of argument start that the GPU itself fills, such as `air.thread_position_in_grid`.
const BUILT_IN: [&str; 4] = ["air.thread", "air.simdgroup", "air.quadgroup", "air.dispatch_"];

struct Kernel<'a> {
    name: &'a str,
    arguments: Vec<Node<'a>>,
    attributes: Vec<Node<'a>>,
}

/// Also returns a warning for each kernel that can have no launcher.
pub fn read(module: &str) -> Result<(Interface, Vec<String>), String> {
    let unknown =
        || "this Metal compiler describes its kernels in an unknown way. Use another Xcode".to_owned();
    let (all, mut types) = (Metadata::new(module), Types::default());
    all.node("!air.version").ok_or_else(unknown)?;
    let listed = all.node("!air.kernel").into_iter().flat_map(Node::nodes);
    let kernels: Vec<_> = listed.map(|list| parse(list?, &all)).collect::<Option<_>>().ok_or_else(unknown)?;
    for argument in kernels.iter().flat_map(|kernel| &kernel.arguments) {
        types.stated_aligns.extend(pointee(argument));
    }

    let (mut signatures, mut losses) = (Vec::new(), Vec::new());
    for kernel in kernels {
        match signature(&kernel, &mut types, &all) {
            Ok(signature) => signatures.push(signature),
            Err(why) => losses.push(format!("kernel `{}` gets no launcher, because {why}", kernel.name)),
        }
    }
    if all.node("!air.function_constants").is_some() {
        losses.push(
            "a kernel that uses a function constant cannot be loaded. Use a `define` or a template".into(),
        );
    }
    all.conclude((Interface { kernels: signatures, types: types.twins, ..Interface::default() }, losses))
}

fn parse<'a>(list: Node<'a>, all: &'a Metadata<'a>) -> Option<Kernel<'a>> {
    let [function, _results, arguments, ref attributes @ ..] = Vec::from_iter(list.items())[..] else {
        return None;
    };
    let attributes = attributes.iter().map(|id| all.node(id)).collect::<Option<_>>()?;
    let name = function.rsplit_once(" @")?.1.trim_matches('"');
    Some(Kernel { name, arguments: all.node(arguments)?.nodes().collect::<Option<_>>()?, attributes })
}

/// What a buffer holds, and the alignment of that.
fn pointee<'a>(argument: &Node<'a>) -> Option<(Described<'a>, usize)> {
    let (name, size) = (argument.after("air.arg_type_name")?, argument.after("air.arg_type_size")?);
    let align = number(argument.after("air.arg_type_align_size")?).filter(|align| align.is_power_of_two())?;
    Some((Described { name: text(name)?, size: number(size)?, fields: argument.after(FIELDS) }, align))
}

fn signature<'a>(
    kernel: &Kernel<'a>,
    types: &mut Types<'a>,
    all: &'a Metadata<'a>,
) -> Result<Signature, String> {
    if !kernel.name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == ':') {
        return Err("Rust cannot spell its name. Give it one with `[[host_name(..)]]`".into());
    }
    let mut signature = Signature::untyped(kernel.name, std::iter::empty());
    for attribute in &kernel.attributes {
        match (attribute.after("air.max_work_group_size").and_then(number), attribute.items().next()) {
            (Some(most), _) => signature.most_threads = Some(most),
            (_, Some(other)) => {
                return Err(format!(
                    "it has the attribute {}, which is unknown here",
                    other.trim_start_matches('!')
                ));
            }
            _ => {}
        }
    }
    let mut names = HashSet::new();
    for (index, argument) in kernel.arguments.iter().enumerate() {
        let string = |key| argument.after(key).and_then(text).filter(|text| !text.is_empty());
        let name = string("air.arg_name").map_or_else(|| format!("unnamed{index}"), String::from);
        let refuse = |why: &str| {
            format!("its parameter `{name}`, a `{}`, {why}", string("air.arg_type_name").unwrap_or("?"))
        };
        let param = match argument.items().find_map(text).unwrap_or_default() {
            // The driver finds each buffer's index by its name.
            "air.buffer" if !names.insert(name.clone()) => Err("has the name of another. Rename one".into()),
            "air.buffer" => buffer(&name, argument, types, all),
            "air.indirect_buffer" => Err("holds a pointer or a texture. Pass each buffer by itself".into()),
            "air.function_constant" => {
                Err("depends on a function constant. Use a `define` or a template".into())
            }
            kind if BUILT_IN.iter().any(|start| kind.starts_with(start)) => continue,
            _ => Err("is neither a value nor a buffer".into()),
        };
        signature.params.to_mut().push(param.map_err(|why| refuse(&why))?);
    }
    Ok(signature)
}

fn buffer<'a>(
    name: &str,
    argument: &Node<'a>,
    types: &mut Types<'a>,
    all: &'a Metadata<'a>,
) -> Result<Param, String> {
    let param = |kind, size, align, ty: String| Param {
        name: name.to_owned().into(),
        kind,
        size,
        align,
        ty: ty.into(),
    };
    let value = |key| argument.after(key).and_then(number);
    let space =
        value("air.address_space").ok_or("has no stated address space. Build for macOS 13 or later")?;
    // Only a reference has this.
    let extent = value("air.buffer_size");
    let is_small = |size| size <= MOST_VALUE_BYTES;
    let kind = match space {
        THREADGROUP => return Ok(param(ParamKind::SharedSlice, 0, 1, String::new())),
        CONSTANT if extent.is_some_and(is_small) && extent == value("air.arg_type_size") => ParamKind::Value,
        CONSTANT => ParamKind::Pointer,
        DEVICE if argument.has("air.read") => ParamKind::Pointer,
        DEVICE => ParamKind::PointerMut,
        _ => return Err("is neither a value nor a buffer".into()),
    };
    let least_align = if (space, kind) == (CONSTANT, ParamKind::Pointer) { CONSTANT_ALIGN } else { 1 };
    if argument.after("air.arg_type_name").and_then(text) == Some("void") {
        return Ok(param(kind, 0, least_align, String::new()));
    }
    let (described, align) = pointee(argument).ok_or("has no stated size")?;
    let (ty, _) = types.layout(described, all).map_err(|part| {
        format!(
            "needs the layout of `{part}`, which the compiler does not tell. Use numbers, and structs of them"
        )
    })?;
    // A buffer may hold any bytes.
    let is_bool = kind != ParamKind::Value && crate::interface::element(&ty).0 == "bool";
    let ty = if is_bool { ty.replace("bool", "u8") } else { ty };
    Ok(param(kind, described.size, align.max(least_align), ty))
}

#[cfg(test)]
mod tests {
    /// The interface and the warnings of a kernel `k`. In a list, `'` stands for a quote and `~` for `!"air.`.
    fn read(function: &str, arguments: &[&str], more: &str) -> String {
        let ids = Vec::from_iter((0..arguments.len()).map(|index| format!("!10{index}"))).join(", ");
        let mut module = format!(
            "!air.version = !{{!1}}\n!air.kernel = !{{!0}}\n!0 = !{{{function}}}\n!1 = !{{}}\n!2 = !{{{ids}}}\n{more}\n"
        );
        module.extend(
            arguments.iter().enumerate().map(|(at, list)| format!("!10{at} = !{{i32 {at}, {list}}}\n")),
        );
        let (interface, losses) = super::read(&module.replace('~', "!\"air.").replace('\'', "\"")).unwrap();
        interface.to_string().replace(" 0 0 0 0 0 -", "") + &losses.join("\n")
    }

    const K: &str = "ptr @k, !1, !2";

    /// `how` is the access, the address space, and what else comes before the type.
    fn buffer(name: &str, how: &str, ty: &str, size: usize, align: usize) -> String {
        format!(
            "~buffer', ~location_index', i32 7, i32 1, {how}, ~arg_type_size', i32 {size}, ~arg_type_align_size', \
             i32 {align}, ~arg_type_name', !'{ty}', ~arg_name', !'{name}'"
        )
    }

    const READ: &str = "~read', ~address_space', i32 1";
    const WRITE: &str = "~read_write', ~address_space', i32 1";
    const CONSTANT: &str = "~read', ~address_space', i32 2";

    #[test]
    fn address_spaces_and_references_decide_how_an_argument_is_passed() {
        let reference = |bytes, how| format!("~buffer_size', i32 {bytes}, {how}");
        let arguments = [
            &*buffer("input", READ, "bfloat", 2, 2),
            &buffer("output", WRITE, "float3", 16, 16),
            "~thread_position_in_grid', ~arg_type_name', !'uint2', ~arg_name', !'at'",
            &buffer("count", &reference(4, CONSTANT), "uint", 4, 4),
            &buffer("table", CONSTANT, "half", 2, 2),
            &buffer("array", &reference(64, CONSTANT), "int", 4, 4),
            &buffer("total", &reference(8, WRITE), "long", 8, 8),
            &buffer("tile", "~read_write', ~address_space', i32 3", "float", 4, 4),
            &buffer("", READ, "void", 1, 1),
            &buffer("mask", READ, "bool", 1, 1),
            &buffer("points", READ, "packed_float3", 12, 4),
            &buffer("turn", &reference(32, CONSTANT), "float2x3", 32, 16),
        ];
        let function = "void (%'struct.a, b' addrspace(1)*, <2 x i32>)* @'image::k', !1, !2, !3";
        assert_eq!(
            read(function, &arguments, "!3 = !{~max_work_group_size', i32 128}"),
            "kernel image::k image::k\nparam input Pointer 2 2 bf16\nparam output PointerMut 16 16 [f32;4]\n\
             param count Value 4 4 u32\nparam table Pointer 2 4 f16\nparam array Pointer 4 4 i32\n\
             param total PointerMut 8 8 i64\nparam tile SharedSlice 0 1\nparam unnamed8 Pointer 0 1\n\
             param mask Pointer 1 1 u8\nparam points Pointer 12 4 [f32;3]\nparam turn Value 32 16 [[f32;4];2]\n\
             threads 128\n"
        );
    }

    #[test]
    fn structs_get_twins_and_atomics_are_numbers() {
        let lists = "!3 = !{i32 0, i32 1, i32 0, !'bool', !'on', ~struct_type_info', !4, i32 8, i32 16, i32 2, !'Edge', \
            !'edges', ~struct_type_info', !5, i32 40, i32 4, i32 0, !'Either', !'either'}\n\
            !4 = !{i32 0, i32 8, i32 0, !'float2', !'from', ~struct_type_info', !6, i32 8, i32 4, i32 0, \
            !'metal::_atomic', !'hits'}\n\
            !5 = !{i32 0, i32 4, i32 0, !'int', !'i', i32 0, i32 4, i32 0, !'float', !'f'}\n\
            !6 = !{i32 0, i32 4, i32 0, !'uint', !'__s'}\n!7 = !{i32 0, i32 4, i32 2000, !'float', !'all'}";
        let arguments = [
            &*buffer(
                "shape",
                &format!("~buffer_size', i32 64, {CONSTANT}, ~struct_type_info', !3"),
                "Shape",
                64,
                32,
            ),
            &buffer("sum", &format!("{WRITE}, ~struct_type_info', !6"), "metal::_atomic", 4, 4),
            &buffer(
                "big",
                &format!("~buffer_size', i32 8000, {CONSTANT}, ~struct_type_info', !7"),
                "Big",
                8000,
                4,
            ),
        ];
        let text = read(K, &arguments, lists);
        for part in [
            "param shape Value 64 32 Shape\nparam sum PointerMut 4 4 u32\nparam big Pointer 8000 4 Big\n",
            "struct Edge 16 8\nfield from [f32;2] 0\nfield hits u32 8\nstruct Either 4 4\nfield bytes [u8;4] 0\n",
            "struct Shape 64 32\nfield on bool 0\nfield edges [Edge;2] 8\nfield either Either 40\n",
        ] {
            assert!(text.contains(part), "{text}");
        }
    }

    #[test]
    fn what_cannot_be_typed_gets_a_reason_and_no_launcher() {
        let (plain, lists) = (buffer("x", READ, "float", 4, 4), "!3 = !{~new', i32 1}\n!4 = !{i32 0, i32 4}");
        let texture = "~texture', ~arg_type_name', !'texture2d<float, read>', ~arg_name', !'picture'";
        for (function, arguments, why) in [
            (K, &[texture][..], "`picture`, a `texture2d<float, read>`, is neither a value nor a buffer"),
            (K, &[&plain.replace("~buffer'", "~indirect_buffer'")], "holds a pointer"),
            (K, &[&format!("~function_constant', !1, {plain}")], "depends on a function constant"),
            (K, &[&buffer("x", "~read'", "float", 4, 4)], "macOS 13"),
            (K, &[&buffer("x", READ, "Mode", 4, 4)], "the layout of `Mode`"),
            (K, &[&buffer("x", READ, "float3", 12, 4)], "the layout of `float3`"),
            (K, &[&buffer("x", &format!("{READ}, ~struct_type_info', !4"), "S", 4, 4)], "the layout of `S`"),
            (K, &[&plain, &plain], "the name of another"),
            ("ptr @'k<float>', !1, !2", &[], "host_name"),
            ("ptr @k, !1, !2, !3", &[], "the attribute \"air.new\""),
        ] {
            let text = read(function, arguments, lists);
            assert!(text.starts_with("kernel `k") && text.contains(why), "{text}");
        }
        assert!(read(K, &[], "!air.function_constants = !{!1}").contains("cannot be loaded"));
        for module in ["", "!air.version = !{!1}\n!air.kernel = !{!0}\n!0 = !{ptr @k}"] {
            assert!(super::read(module).unwrap_err().contains("unknown way"));
        }
    }
}
