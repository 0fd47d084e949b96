//! Defines the [operations](crate::ops) that the gangs do not carry out themselves.
//!
//! A function that a kernel calls knows nothing of gangs. So the gang notes in its worker which thread makes the call,
//! and the function asks the host for the worker.

use std::mem::offset_of;

use warpsmith_image::cpu::{Request, Worker};

use crate::prelude::memory::define_vector_accesses;
use crate::prelude::{Prelude, atomics};

/// The variable that holds the host's function which gives the current worker.
pub const CURRENT: &str = "@warpsmith.current";

/// The functions besides the operations that [`define_late`] defines.
pub const SERVICES: [&str; 4] = ["warpsmith.panic_record", "warpsmith.open_text", PRINT, AWAIT_GRID];
pub const AWAIT_GRID: &str = "warpsmith.await_grid";
pub const PRINT: &str = "warpsmith.print_text";

/// An atomic whose form is this or more is in shared memory, which only one worker reaches.
const FIRST_SHARED_FORM: u32 = 12;

/// Defines those that passes add, and splits the accesses of 16 bytes into words.
pub fn define_early(prelude: &mut Prelude) {
    prelude.define("i32", "narrow".into(), "i64 %index", "%r = trunc i64 %index to i32\nret i32 %r".into());
    define_vector_accesses(prelude, |_, pointer| {
        let (mut load, mut store) = (String::new(), String::new());
        for word in 0..4 {
            let address = format!("%p{word} = getelementptr i32, {pointer} %p, i64 {word}");
            let before = if word == 0 { "poison".into() } else { format!("%v{}", word - 1) };
            let after = if word == 3 { "%v".into() } else { format!("%v{word}") };
            load += &format!(
                "{address}
                 %racy{word} = load atomic i32, {pointer} %p{word} unordered, align 4
                 %w{word} = freeze i32 %racy{word}
                 {after} = insertvalue {{i32, i32, i32, i32}} {before}, i32 %w{word}, {word}\n"
            );
            store +=
                &format!("{address}\nstore atomic i32 %w{word}, {pointer} %p{word} unordered, align 4\n");
        }
        (load, store)
    });
}

/// Defines the rest, once the gangs are written.
pub fn define_late(prelude: &mut Prelude) {
    prelude.add(&format!("{CURRENT} = external global ptr\n"));
    [places, requests, synchronisation].into_iter().for_each(|add| add(prelude));
}

const WORKER: &str = "%current = load atomic ptr, ptr @warpsmith.current monotonic, align 8
    %worker = call ptr %current() nounwind\n";

/// The code that loads the worker's field at `offset` into `%NAME`.
fn field(name: &str, ty: &str, offset: usize) -> String {
    format!("%{name}.at = getelementptr i8, ptr %worker, i64 {offset}\n%{name} = load {ty}, ptr %{name}.at\n")
}

fn places(prelude: &mut Prelude) {
    let mut define = |ty: &str, name: &str, code: String| {
        prelude.define(ty, name.into(), "", format!("{WORKER}{code}\nret {ty} %r"));
    };
    define("ptr", "shared_memory", field("r", "ptr", offset_of!(Worker, shared)));
    define("ptr", "panic_record", field("r", "ptr", offset_of!(Worker, record)));

    let (thread, shape) = (field("thread", "i32", offset_of!(Worker, thread)), offset_of!(Worker, shape));
    define("i32", "lane_idx", format!("{thread}%r = urem i32 %thread, {}", super::plan::WARP));
    let sides = field("width", "i32", shape) + &field("height", "i32", shape + 4);
    let wide = |name: &str, offset| {
        field(&format!("{name}.narrow"), "i32", offset)
            + &format!("%{name} = zext i32 %{name}.narrow to i64\n")
    };
    let all = [("b", offset_of!(Worker, block)), ("n", shape), ("g", offset_of!(Worker, grid))];
    let numbers = String::from_iter(
        all.iter()
            .flat_map(|(name, start)| (0..3).map(move |at| wide(&format!("{name}{at}"), start + 4 * at))),
    ) + &wide("t", offset_of!(Worker, thread));
    define(
        "i64",
        "column",
        format!("{numbers}%x = urem i64 %t, %n0\n%start = mul i64 %b0, %n0\n%r = add i64 %start, %x"),
    );
    let ordinal = "%layers = mul i64 %b2, %g1\n%row = add i64 %layers, %b1\n%rows = mul i64 %row, %g0\n%block = add i64 %rows, %b0
        %layer = mul i64 %n0, %n1\n%size = mul i64 %layer, %n2\n%start = mul i64 %block, %size\n%r = add i64 %start, %t";
    define("i64", "ordinal", numbers + ordinal);
    for (index, (axis, coordinate)) in
        [("x", "urem i32 %thread, %width"), ("y", "urem i32 %row, %height"), ("z", "udiv i32 %row, %height")]
            .into_iter()
            .enumerate()
    {
        let code = format!("{thread}{sides}%row = udiv i32 %thread, %width\n%r = {coordinate}");
        define("i32", &format!("thread_idx.{axis}"), code);
        for (name, start) in [
            ("block_idx", offset_of!(Worker, block)),
            ("block_dim", shape),
            ("grid_dim", offset_of!(Worker, grid)),
        ] {
            define("i32", &format!("{name}.{axis}"), field("r", "i32", start + 4 * index));
        }
    }
}

/// The code that makes a request of the host, and has its answer in `%answer`.
pub fn ask(request: Request, number: &str) -> String {
    let ask = field("ask", "ptr", offset_of!(Worker, ask));
    format!("{ask}%answer = call ptr %ask(ptr %worker, i32 {}, i64 {number}) nounwind\n", request as u32)
}

fn requests(prelude: &mut Prelude) {
    prelude.define("void", "exit".into(), "", format!("{WORKER}{}unreachable", ask(Request::Panic, "0")));
    prelude.define("void", "trap".into(), "", "call void @llvm.trap()\nunreachable".into());
    let open = format!("{WORKER}{}ret ptr %answer", ask(Request::OpenText, "%bytes"));
    prelude.define("ptr", "open_text".into(), "i64 %bytes", open);
    let print = format!("{WORKER}{}ret void", ask(Request::PrintText, "%stream"));
    prelude.define("void", "print_text".into(), "i64 %stream", print);
    prelude.define(
        "void",
        "await_grid".into(),
        "",
        format!("{WORKER}{}ret void", ask(Request::AwaitGrid, "0")),
    );
}

/// Every scope is the whole machine here, and every atomic both acquires and releases.
fn synchronisation(prelude: &mut Prelude) {
    let fence = "%is_sequential = trunc i32 %form to i1\nbr i1 %is_sequential, label %strong, label %weak
        strong:\nfence seq_cst\nret void\nweak:\nfence acq_rel\nret void";
    prelude.define("void", "fence".into(), "i32 %form", fence.into());

    for bits in atomics::BITS {
        let (ty, float, align) = (format!("i{bits}"), atomics::float_of(bits), format!("align {}", bits / 8));
        let mut define = |name: &str, atomically: String| {
            let body = || {
                format!(
                    "%is_shared = icmp uge i32 %form, {FIRST_SHARED_FORM}
                     br i1 %is_shared, label %alone, label %global
                     alone:
                     %old = load {ty}, ptr %at
                     {}
                     store {ty} %new, ptr %at
                     ret {ty} %old
                     global:
                     {atomically}
                     ret {ty} %r",
                    atomics::new_value(name, bits)
                )
            };
            atomics::define(prelude, name, bits, body);
        };
        define("load", format!("%r = load atomic {ty}, ptr %at acquire, {align}"));
        define(
            "store",
            format!("store atomic {ty} %operand, ptr %at release, {align}\n%r = add {ty} %operand, 0"),
        );
        for (name, word) in [
            ("swap", "xchg"),
            ("add", "add"),
            ("and", "and"),
            ("or", "or"),
            ("xor", "xor"),
            ("min", "umin"),
            ("max", "umax"),
            ("min_signed", "min"),
            ("max_signed", "max"),
        ] {
            define(name, format!("%r = atomicrmw {word} ptr %at, {ty} %operand acq_rel"));
        }
        define(
            "compare_exchange",
            format!(
                "%both = cmpxchg ptr %at, {ty} %expected, {ty} %operand acq_rel acquire
                 %r = extractvalue {{{ty}, i1}} %both, 0"
            ),
        );
        define(
            "add_float",
            format!(
                "%term = bitcast {ty} %operand to {float}
                 %was = atomicrmw fadd ptr %at, {float} %term acq_rel
                 %r = bitcast {float} %was to {ty}"
            ),
        );
    }
}
