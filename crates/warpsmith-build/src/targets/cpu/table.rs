//! Writes the list through which the CPU driver finds a file's kernels and variables. `entry.h` reads it.

use warpsmith_image::Param;

use crate::interface::{Interface, is_pointer};

/// C++ that follows the preprocessed file, so that none of the file's macros reaches it.
///
/// It states the GPU's sizes, and the compiler refuses the file if its own differ.
pub fn write(interface: &Interface) -> Result<String, String> {
    let expression = |symbol: &str| {
        let unknown = || format!("the build could not read the C++ name of `{symbol}` from nvcc's output");
        interface.expressions.get(symbol).ok_or_else(unknown)
    };
    let mut rows = String::new();
    for kernel in &interface.kernels {
        let sizes = String::from_iter(kernel.params.iter().map(|param| format!(", {}", size(param))));
        let (symbol, function) = (&kernel.entry, expression(&kernel.entry)?);
        let elements =
            Vec::from_iter(kernel.params.iter().map(|param| element_size(param).to_string())).join(", ");
        let address =
            format!("::warpsmith::kernel_address<({function}), ::std::index_sequence<{elements}>{sizes}>");
        rows += &format!("{{\"{symbol}\", {address}, 0}},\n");
    }
    for variable in &interface.variables {
        let (symbol, size, name) = (&variable.symbol, variable.size, expression(&variable.symbol)?);
        rows += &format!("{{\"{symbol}\", ::warpsmith::variable_address<&{name}, {size}>, {size}}},\n");
    }
    // The names in the rows are looked up at global scope, which a definition in our namespace would not do.
    let text = format!(
        "\n# 1 \"the list of kernels\"\n{}\nstatic const ::warpsmith::Symbol warpsmith_symbols[] = {{\n{rows}{{}}}};\n\
         const ::warpsmith::Symbol* warpsmith::symbols() {{ return warpsmith_symbols; }}\n",
        interface.aliases.join("\n")
    );
    if text.contains("__nv_dl_") || text.contains("__nv_hdl_") {
        return Err(
            "its file passes a lambda to a kernel, whose type only nvcc can name. Use a struct".into()
        );
    }
    if interface.types.iter().any(|ty| ty.name.contains("std::tuple")) {
        return Err(
            "its file passes a tuple to or from the host, and the CPU's has another layout. Use a struct"
                .into(),
        );
    }
    // The toolkit's own C++ library lies in a numbered namespace.
    let text = (1..10).fold(text, |text, version| text.replace(&format!("std::__{version}::"), "std::"));
    // The prelude has taken this out of the file's own types.
    Ok(text.replace("__restrict__", ""))
}

fn size(param: &Param) -> usize {
    if is_pointer(param) { 8 } else { param.size }
}

/// Of what a pointer points to, or 0.
fn element_size(param: &Param) -> usize {
    if is_pointer(param) { param.size } else { 0 }
}
