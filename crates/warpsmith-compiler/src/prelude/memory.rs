//! Loads and stores in each address space.

use super::{Prelude, SHARED};

const SHARED_MEMORY: &str = r#"
; With no length and no definition, it stands for the memory that the launch provides, of which LLVM assumes nothing.
@warpsmith_shared = external addrspace(3) global [0 x i8], align 128

define ptr @warpsmith.shared_base() #0 {
  ret ptr addrspacecast (ptr addrspace(3) @warpsmith_shared to ptr)
}
define i32 @warpsmith.shared_address(ptr %pointer) #0 {
  %shared = addrspacecast ptr %pointer to ptr addrspace(3)
  %address = ptrtoint ptr addrspace(3) %shared to i32
  ret i32 %address
}
"#;

/// The scope of a racy access: the thread's block. A target that has another name for it renames it.
pub const BLOCK_SCOPE: &str = "block";

/// The operations that move 16 bytes take and give them as four words.
const WORDS: &str = "{i32, i32, i32, i32}";

const SPACES: [(&str, u32); 2] = [("global", 1), ("shared", SHARED)];

pub fn add(prelude: &mut Prelude) {
    prelude.add(SHARED_MEMORY);
    for (space, number) in SPACES {
        let pointer = format!("ptr addrspace({number})");
        prelude.add(&format!(
            "declare {WORDS} @warpsmith.load_vector.{space}({pointer})
             declare void @warpsmith.store_vector.{space}({pointer}, i32, i32, i32, i32)\n"
        ));
        for bytes in [1, 2, 4, 8, 16] {
            let (load, store) =
                if bytes == 16 { vector_access(space, &pointer) } else { scalar_access(bytes, &pointer) };
            let cast = |from| format!("%p = addrspacecast ptr {from} to {pointer}");
            prelude.define(
                "void",
                format!("load.{space}.{bytes}"),
                COPY,
                format!("{}\n{load}\nret void", cast("%from")),
            );
            prelude.define(
                "void",
                format!("store.{space}.{bytes}"),
                COPY,
                format!("{}\n{store}\nret void", cast("%to")),
            );
        }
    }

    for (bytes, ty) in [(1, "i8"), (2, "i16"), (4, "i32"), (8, "<2 x i32>"), (16, "<4 x i32>")] {
        for (name, from, to) in [("load", bytes, 1), ("store", 1, bytes)] {
            let body = format!(
                "%v = load {ty}, ptr %from, align {from}\nstore {ty} %v, ptr %to, align {to}\nret void"
            );
            prelude.define("void", format!("{name}.plain.{bytes}"), COPY, body);
        }
    }
}

const COPY: &str = "ptr %to, ptr %from";

/// An unordered atomic is the weakest access that a race leaves defined.
fn scalar_access(bytes: u32, pointer: &str) -> (String, String) {
    let (ty, atomic) =
        (format!("i{}", bytes * 8), format!("syncscope(\"{BLOCK_SCOPE}\") unordered, align {bytes}"));
    (
        format!(
            "%v = load atomic {ty}, {pointer} %p {atomic}
             %frozen = freeze {ty} %v
             store {ty} %frozen, ptr %to, align 1"
        ),
        format!("%v = load {ty}, ptr %from, align 1\nstore atomic {ty} %v, {pointer} %p {atomic}"),
    )
}

fn vector_access(space: &str, pointer: &str) -> (String, String) {
    let words = String::from_iter((0..4).map(|i| format!("%w{i} = extractvalue [4 x i32] %v, {i}\n")));
    (
        format!(
            "%v = call {WORDS} @warpsmith.load_vector.{space}({pointer} %p)
             store {WORDS} %v, ptr %to, align 1"
        ),
        format!(
            "%v = load [4 x i32], ptr %from, align 1
             {words}
             call void @warpsmith.store_vector.{space}({pointer} %p, i32 %w0, i32 %w1, i32 %w2, i32 %w3)"
        ),
    )
}

/// Defines a target's operations that move 16 bytes. `code` takes a space and the type of `%p`, which points into it. It
/// gives the code that loads the four words `%v` from there, and the code that stores `%w0` to `%w3`.
pub fn define_vector_accesses(prelude: &mut Prelude, code: fn(&str, &str) -> (String, String)) {
    for (space, number) in SPACES {
        let pointer = format!("ptr addrspace({number})");
        let (load, store) = code(space, &pointer);
        let [at, words] =
            [format!("{pointer} %p"), format!("{pointer} %p, i32 %w0, i32 %w1, i32 %w2, i32 %w3")];
        prelude.define(WORDS, format!("load_vector.{space}"), &at, format!("{load}\nret {WORDS} %v"));
        prelude.define("void", format!("store_vector.{space}"), &words, format!("{store}\nret void"));
    }
}

/// The code for [`define_vector_accesses`] that takes LLVM's own loads and stores, with this `mark`.
pub fn as_one_vector(pointer: &str, mark: &str) -> (String, String) {
    let mut load =
        format!("%racy = load {mark} <4 x i32>, {pointer} %p, align 16\n%all = freeze <4 x i32> %racy\n");
    let mut store = String::new();
    for (at, [from, to]) in
        [["poison", "%a"], ["%a", "%b"], ["%b", "%c"], ["%c", "%v"]].into_iter().enumerate()
    {
        load += &format!(
            "%w{at} = extractelement <4 x i32> %all, i32 {at}
             {to} = insertvalue {WORDS} {from}, i32 %w{at}, {at}\n"
        );
        store += &format!("{to} = insertelement <4 x i32> {from}, i32 %w{at}, i32 {at}\n");
    }
    (load, format!("{store}store {mark} <4 x i32> %v, {pointer} %p, align 16"))
}
