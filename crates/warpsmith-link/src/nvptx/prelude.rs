//! Defines, in LLVM's own language, the `warpsmith.*` functions that the device library declares.
//!
//! Rust cannot name an address space or the scope of an atomic, and its way to reach intrinsics is unstable.

const FIXED: &str = r#"
; Declared and not defined, so that LLVM assumes nothing about what it holds.
@warpsmith_shared = external addrspace(3) global [0 x i8], align 128

define ptr @warpsmith.shared_base() #0 {
  ret ptr addrspacecast (ptr addrspace(3) @warpsmith_shared to ptr)
}
define i32 @warpsmith.warp_size() #0 {
  ret i32 32
}
define i32 @warpsmith.lane_idx() #0 {
  %lane = call range(i32 0, 32) i32 @llvm.nvvm.read.ptx.sreg.laneid()
  ret i32 %lane
}
; The form without `.aligned` is defined when the threads of a warp arrive apart.
define void @warpsmith.sync_block() #0 {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  ret void
}
define void @warpsmith.exit() #0 {
  call void asm sideeffect "exit;", "~{memory}"()
  unreachable
}
define void @warpsmith.trap() #0 {
  call void @llvm.trap()
  unreachable
}
define i32 @warpsmith.take_claim(ptr %claim) #0 {
  %old = atomicrmw xchg ptr %claim, i32 1 syncscope("device") monotonic
  ret i32 %old
}

attributes #0 = { alwaysinline nounwind }
; A vector access touches only its operand, like the scalar one beside it.
attributes #1 = { nounwind willreturn nosync memory(argmem: read) }
attributes #2 = { nounwind willreturn nosync memory(argmem: write) }
"#;

/// The text of the prelude.
pub fn prelude() -> String {
    let mut text = FIXED.to_owned();
    let mut define = |result: &str, name: String, parameters: &str, body: String| {
        text += &format!("define {result} @warpsmith.{name}({parameters}) #0 {{\n{body}\n}}\n");
    };

    for (name, register) in
        [("thread_idx", "tid"), ("block_idx", "ctaid"), ("block_dim", "ntid"), ("grid_dim", "nctaid")]
    {
        for axis in ["x", "y", "z"] {
            // The grid's limits spare 64-bit arithmetic its overflow cases.
            let range = match (register, axis) {
                ("tid", _) => "0, 1024",
                ("ntid", _) => "1, 1025",
                ("ctaid", "x") => "0, 2147483647",
                ("ctaid", _) => "0, 65535",
                (_, "x") => "1, -2147483648",
                _ => "1, 65536",
            };
            let read = format!("call range(i32 {range}) i32 @llvm.nvvm.read.ptx.sreg.{register}.{axis}()");
            define("i32", format!("{name}.{axis}"), "", format!("%r = {read}\nret i32 %r"));
        }
    }

    // Reading an absent lane gives an undefined value, which `freeze` turns into some fixed one.
    for (name, mode, clamp) in
        [("lane", "idx", 31), ("up", "up", 0), ("down", "down", 31), ("xor", "bfly", 31)]
    {
        let body = format!(
            "%r = call i32 @llvm.nvvm.shfl.sync.{mode}.i32(i32 -1, i32 %word, i32 %operand, i32 {clamp})
             %frozen = freeze i32 %r
             ret i32 %frozen"
        );
        define("i32", format!("shuffle_{name}"), "i32 %word, i32 %operand", body);
    }

    for (rust, ty) in [("f32", "float"), ("f64", "double")] {
        let parameters = format!("{ty} %x, {ty} %a, {ty} %b");
        let body = format!("%r = call {ty} @llvm.fma.{rust}({parameters})\nret {ty} %r");
        define(ty, format!("mul_add.{rust}"), &parameters, body);
        for name in ["sqrt", "floor", "ceil", "trunc", "round_ties_even"] {
            let intrinsic = name.replace("round_ties_even", "roundeven");
            let body = format!("%r = call {ty} @llvm.{intrinsic}.{rust}({ty} %x)\nret {ty} %r");
            define(ty, format!("{name}.{rust}"), &format!("{ty} %x"), body);
        }
    }

    for (space, number, scope) in [("global", 1, "device"), ("shared", super::SHARED, "block")] {
        let pointer = format!("ptr addrspace({number})");
        for (rust, ty, add) in [
            ("u32", "i32", "add"),
            ("u64", "i64", "add"),
            ("f32", "float", "fadd"),
            ("f64", "double", "fadd"),
        ] {
            let body = format!(
                "%p = addrspacecast ptr %at to {pointer}
                 %old = atomicrmw {add} {pointer} %p, {ty} %value syncscope(\"{scope}\") monotonic
                 %frozen = freeze {ty} %old
                 ret {ty} %frozen"
            );
            define(ty, format!("add.{space}.{rust}"), &format!("ptr %at, {ty} %value"), body);
        }
        for bytes in [1, 2, 4, 8, 16] {
            let (load, store) =
                if bytes == 16 { vector_access(space, &pointer) } else { scalar_access(bytes, &pointer) };
            let cast = |from| format!("%p = addrspacecast ptr {from} to {pointer}");
            define(
                "void",
                format!("load.{space}.{bytes}"),
                COPY,
                format!("{}\n{load}\nret void", cast("%from")),
            );
            define(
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
            define("void", format!("{name}.plain.{bytes}"), COPY, body);
        }
    }
    text
}

const COPY: &str = "ptr %to, ptr %from";

/// An unordered atomic is the weakest access that a race leaves defined. It becomes `ld.relaxed.cta`.
fn scalar_access(bytes: u32, pointer: &str) -> (String, String) {
    let (ty, atomic) = (format!("i{}", bytes * 8), format!("syncscope(\"block\") unordered, align {bytes}"));
    (
        format!(
            "%v = load atomic {ty}, {pointer} %p {atomic}
             %frozen = freeze {ty} %v
             store {ty} %frozen, ptr %to, align 1"
        ),
        format!("%v = load {ty}, ptr %from, align 1\nstore atomic {ty} %v, {pointer} %p {atomic}"),
    )
}

/// LLVM has no atomic vector access. The `m` constraint lets it fold offsets into the address all the same.
fn vector_access(space: &str, pointer: &str) -> (String, String) {
    let operand = format!("{pointer} elementtype([4 x i32]) %p");
    let words: String = (0..4).map(|i| format!("%w{i} = extractvalue [4 x i32] %v, {i}\n")).collect();
    (
        format!(
            "%v = call {{i32, i32, i32, i32}} asm \"ld.relaxed.cta.{space}.v4.b32 {{$0, $1, $2, $3}}, $4;\", \
                 \"=r,=r,=r,=r,*m\"({operand}) #1
             store {{i32, i32, i32, i32}} %v, ptr %to, align 1"
        ),
        format!(
            "%v = load [4 x i32], ptr %from, align 1
             {words}
             call void asm \"st.relaxed.cta.{space}.v4.b32 $0, {{$1, $2, $3, $4}};\", \
                 \"=*m,r,r,r,r\"({operand}, i32 %w0, i32 %w1, i32 %w2, i32 %w3) #2"
        ),
    )
}
