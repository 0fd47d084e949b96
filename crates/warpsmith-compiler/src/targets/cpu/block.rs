//! Writes the function that the driver calls: it runs all the gangs of some neighbouring blocks.
//!
//! Gangs that never wait run row by row through all those blocks, so that memory is read in long runs. Otherwise each gang
//! has a state, and *sweeps* over the gangs of one block repeat until all have ended. A sweep takes one of two forms:
//!
//! - *Thread loops* have a loop of their own for each place where gangs go on. Each holds a copy of the code up to the next
//!   cuts, from which LLVM hoists what all the gangs share.
//! - The *general form* has one loop, which chooses the place anew for each gang. It serves where those copies would be large.

use std::mem::offset_of;

use warpsmith_image::cpu::{Request, Worker, state};
use warpsmith_image::{Part, Signature};

use super::code::{Code, LIKELY};
use super::gang::{self, Written};
use super::operations::ask;
use super::plan::{self, Layout};
use crate::llvm::Function;

/// How the gangs of a block take turns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Rows,
    ThreadLoops,
    General,
}

pub struct Block<'a> {
    pub layout: Layout,
    pub gang: &'a Written,
    pub form: Form,
}

/// What the gangs of one launch share, as the names of values.
struct Launch {
    /// The arguments that every call of the gang's function starts with.
    arguments: String,
    shape: [String; 3],
    /// The number of the block whose x is 0, counted through the grid.
    first_block: String,
    frames: String,
}

fn field(code: &mut Code, ty: &str, offset: usize) -> String {
    let at = value!(code, "getelementptr i8, ptr %worker, i64 {offset}");
    value!(code, "load {ty}, ptr {at}, !noundef !{{}}")
}

fn triple(code: &mut Code, offset: usize) -> [String; 3] {
    [0, 4, 8].map(|axis| field(code, "i32", offset + axis))
}

/// Multiplies two 32-bit numbers in 64 bits.
fn product(code: &mut Code, a: &str, b: &str) -> String {
    let [a, b] = [a, b].map(|number| value!(code, "zext i32 {number} to i64"));
    value!(code, "mul nuw nsw i64 {a}, {b}")
}

/// Loads the kernel's parameters. The driver gives three words for each: its address, its length and its width.
fn load_parameters(code: &mut Code, function: Function, kernel: &Signature) -> Vec<String> {
    let args = field(code, "ptr", offset_of!(Worker, args));
    let load = |(slot, (index, part)): (usize, (usize, Part))| {
        let ty = function.parameter(slot).ty();
        let (word, word_ty) = match part {
            Part::Value | Part::Start => (0, "ptr"),
            Part::Len => (1, "i64"),
            Part::Width => (2, "i64"),
        };
        let at = value!(code, "getelementptr i64, ptr {args}, i64 {}", 3 * index + word);
        let mut loaded = value!(code, "load {word_ty}, ptr {at}, !noundef !{{}}");
        if part == Part::Value && !ty.is_pointer() {
            loaded = value!(code, "load {}, ptr {loaded}, align 1, !noundef !{{}}", ty.text());
        }
        format!("{} {loaded}", ty.text())
    };
    kernel.parts().enumerate().map(load).collect()
}

impl Block<'_> {
    /// The function, whose first line is `head`.
    pub fn write(&self, head: &str, function: Function, kernel: &Signature) -> String {
        let code = &mut Code::default();
        let mut arguments = load_parameters(code, function, kernel);
        let shape = match self.layout.block {
            Some(block) => block.map(|side| side.to_string()),
            None => triple(code, offset_of!(Worker, shape)),
        };
        let [first, block_y, block_z] = triple(code, offset_of!(Worker, block));
        let (grid, end) =
            (triple(code, offset_of!(Worker, grid)), field(code, "i32", offset_of!(Worker, end)));
        let [shared, frames] =
            [offset_of!(Worker, shared), offset_of!(Worker, frames)].map(|at| field(code, "ptr", at));
        arguments.push(format!("ptr %worker, ptr {shared}"));
        arguments.extend(
            grid.iter().chain(&shape).chain([&block_y, &block_z]).map(|number| format!("i32 {number}")),
        );
        let layers = value!(code, "mul i32 {block_z}, {}", grid[1]);
        let row = value!(code, "add i32 {layers}, {block_y}");
        let first_block = product(code, &row, &grid[0]);
        let launch = Launch { arguments: arguments.join(", "), shape, first_block, frames };

        if self.form == Form::Rows {
            self.rows(code, &launch, [&first, &end], plan::asks_for(function, &["ordinal"]));
        } else {
            let states = field(code, "ptr", offset_of!(Worker, states));
            let gangs = field(code, "i32", offset_of!(Worker, gangs));
            let shared_bytes = field(code, "i64", offset_of!(Worker, shared_bytes));
            let state_bytes = value!(code, "shl i32 {gangs}, 2");
            code.count([&first, &end], 1, |code, block| {
                // What an earlier block left there would make a wrong kernel's result depend on the schedule.
                effect!(code, "call void @llvm.memset(ptr {shared}, i8 0, i64 {shared_bytes}, i1 false)");
                effect!(code, "call void @llvm.memset(ptr {states}, i8 0, i32 {state_bytes}, i1 false)");
                self.sweeps(code, &launch, block, &states, &gangs);
            });
        }
        effect!(code, "ret void");
        std::mem::take(code).finish(head)
    }

    /// A kernel that `is_numbered` asks for its threads' numbers in the launch.
    fn rows(&self, code: &mut Code, launch: &Launch, [first, end]: [&str; 2], is_numbered: bool) {
        let ([width, height, depth], Layout { lanes, columns, .. }) = (&launch.shape, self.layout);
        let rows = value!(code, "mul i32 {height}, {depth}");
        let mut joined = "1".to_owned();
        if self.layout.joins_blocks {
            // Those numbers go on from one block's row to the next block's only if a block has one row.
            let (blocks, is_line) =
                (value!(code, "sub i32 {end}, {first}"), value!(code, "icmp eq i32 {rows}, 1"));
            joined =
                if is_numbered { value!(code, "select i1 {is_line}, i32 {blocks}, i32 1") } else { blocks };
        }
        let length = value!(code, "mul i32 {joined}, {width}");
        code.count(["0", &rows], lanes / columns, |code, row| {
            let y_and_z = self.y_and_z(code, launch, row);
            code.count([first, end], &joined, |code, block| {
                code.count(["0", &length], lanes, |code, x| {
                    self.call(code, launch, [block, x, row, &length], &y_and_z, "0", &launch.frames);
                });
            });
        });
    }

    fn sweeps(&self, code: &mut Code, launch: &Launch, block: &str, states: &str, gangs: &str) {
        // `blocking` holds the waits that keep a gang from running in this sweep, and `seen` all that it has found.
        let [next, seen, blocking] = [(); 3].map(|()| code.variable("i32"));
        let [sweep, pick, swept, done] = [(); 4].map(|()| code.label());
        // Notes a gang's state, and moves on to the next gang.
        let step = |code: &mut Code, gang: &str, state: &str| {
            let before = code.load("i32", &seen);
            let (all, after) =
                (value!(code, "or i32 {before}, {state}"), value!(code, "add nuw nsw i32 {gang}, 1"));
            code.store("i32", &all, &seen);
            code.store("i32", &after, &next);
            let (has_more, more) = (value!(code, "icmp ult i32 {after}, {gangs}"), code.label());
            effect!(code, "br i1 {has_more}, label {more}, label {swept}");
            code.begin(&more);
        };
        let state_of_next = |code: &mut Code| {
            let gang = code.load("i32", &next);
            let index = value!(code, "zext i32 {gang} to i64");
            let at = value!(code, "getelementptr i32, ptr {states}, i64 {index}");
            [value!(code, "load i32, ptr {at}"), at, gang, index]
        };

        code.store("i32", "0", &blocking);
        code.jump(&sweep);
        code.begin(&sweep);
        [&next, &seen].into_iter().for_each(|variable| code.store("i32", "0", variable));
        code.jump(&pick);
        code.begin(&pick);
        let ([found, _, gang, _], blocked_by) = (state_of_next(code), code.load("i32", &blocking));
        let waits = value!(code, "and i32 {found}, {blocked_by}");
        let can_run = value!(code, "icmp eq i32 {waits}, 0");
        let [run, skip] = code.branch(&can_run, LIKELY);
        code.begin(&skip);
        step(code, &gang, &found);
        code.jump(&pick);

        code.begin(&run);
        let place = value!(code, "udiv i32 {found}, {}", state::PLACE);
        let places = match self.form {
            Form::ThreadLoops => Vec::from_iter((0..=self.gang.cuts).map(|place| place.to_string())),
            _ => vec![place.clone()],
        };
        let loops = Vec::from_iter(places.iter().map(|_| code.label()));
        let cases = String::from_iter(
            loops.iter().enumerate().skip(1).map(|(at, top)| format!("i32 {at}, label {top} ")),
        );
        effect!(code, "switch i32 {place}, label {} [{cases}]", loops[0]);
        for (place, top) in places.iter().zip(&loops) {
            code.begin(top);
            let [_, at, gang, index] = state_of_next(code);
            let frame = value!(
                code,
                "getelementptr [{} x i8], ptr {}, i64 {index}",
                self.gang.frame_bytes,
                launch.frames
            );
            let [x, row] = self.x_and_row(code, launch, &gang);
            let y_and_z = self.y_and_z(code, launch, &row);
            let state = self.call(code, launch, [block, &x, &row, &launch.shape[0]], &y_and_z, place, &frame);
            effect!(code, "store i32 {state}, ptr {at}");
            step(code, &gang, &state);
            let [following, ..] = state_of_next(code);
            let is_alike = value!(code, "icmp eq i32 {following}, {found}");
            effect!(code, "br i1 {is_alike}, label {top}, label {pick}{LIKELY}");
        }

        code.begin(&swept);
        let (all, [pass, release]) = (code.load("i32", &seen), [code.label(), code.label()]);
        let waits = value!(code, "and i32 {all}, {}", state::ANY & !state::ENDED);
        effect!(
            code,
            "switch i32 {waits}, label {release} [i32 0, label {done} i32 {}, label {pass}]",
            state::BARRIER
        );
        code.begin(&pass);
        code.store("i32", &state::ENDED.to_string(), &blocking);
        code.jump(&sweep);
        code.begin(&release);
        gang::note_block(code, block);
        code.push(ask(Request::Release, "0"));
        code.store("i32", &state::ANY.to_string(), &blocking);
        code.jump(&sweep);
        code.begin(&done);
    }

    /// Where a gang's first thread is. Rows count through the block's y and then its z.
    fn x_and_row(&self, code: &mut Code, launch: &Launch, gang: &str) -> [String; 2] {
        let (width, Layout { lanes, columns, .. }) = (&launch.shape[0], self.layout);
        if columns < lanes {
            return ["0".into(), value!(code, "mul nuw i32 {gang}, {}", lanes / columns)];
        } else if let Some([_, 1, 1]) = self.layout.block {
            return [value!(code, "mul nuw nsw i32 {gang}, {lanes}"), "0".into()];
        }
        let rounded = value!(code, "add i32 {width}, {}", lanes - 1);
        let in_a_row = value!(code, "udiv i32 {rounded}, {lanes}");
        let column = value!(code, "urem i32 {gang}, {in_a_row}");
        [value!(code, "mul nuw nsw i32 {column}, {lanes}"), value!(code, "udiv i32 {gang}, {in_a_row}")]
    }

    fn y_and_z(&self, code: &mut Code, launch: &Launch, row: &str) -> [String; 2] {
        match (self.layout.block, &launch.shape[1]) {
            (Some([_, _, 1]), _) => [row.into(), "0".into()],
            (_, height) => {
                [value!(code, "urem i32 {row}, {height}"), value!(code, "udiv i32 {row}, {height}")]
            }
        }
    }

    /// Runs one gang from `place` on, and gives its new state. Its row has `length` threads.
    fn call(
        &self,
        code: &mut Code,
        launch: &Launch,
        [block, x, row, length]: [&str; 4],
        [y, z]: &[String; 2],
        place: &str,
        frame: &str,
    ) -> String {
        let ([width, height, depth], Layout { lanes, columns, .. }) = (&launch.shape, self.layout);
        let row_start = value!(code, "mul nuw nsw i32 {row}, {width}");
        let first = value!(code, "add nuw nsw i32 {row_start}, {x}");
        let layer = value!(code, "mul i32 {width}, {height}");
        let threads = value!(code, "mul i32 {layer}, {depth}");
        let [column, ordinal] = [(&**width, x), (&threads, &first)].map(|(size, own)| {
            let (start, own) = (product(code, block, size), value!(code, "zext i32 {own} to i64"));
            value!(code, "add nuw nsw i64 {start}, {own}")
        });
        let size = value!(code, "zext i32 {threads} to i64");
        let earlier = value!(code, "mul i64 {}, {size}", launch.first_block);
        let ordinal = value!(code, "add i64 {earlier}, {ordinal}");
        let mut mask = "-1".to_owned();
        if !self.layout.is_full() {
            let (end, start) = if columns < lanes { (&*threads, &*first) } else { (length, x) };
            let left = value!(code, "sub i32 {end}, {start}");
            let idle = value!(code, "call i32 @llvm.usub.sat.i32(i32 {lanes}, i32 {left})");
            let bits = value!(code, "lshr i32 {}, {idle}", (u32::MAX >> (32 - lanes)).cast_signed());
            mask = if lanes == 32 { bits } else { value!(code, "trunc i32 {bits} to i{lanes}") };
        }
        value!(
            code,
            "call i32 {}({}, i32 {block}, i32 {x}, i32 {y}, i32 {z}, i32 {first}, i64 {column}, i64 {ordinal}, \
             i{lanes} {mask}, i32 {place}, ptr {frame}, ptr {frame})",
            self.gang.name,
            launch.arguments
        )
    }
}
