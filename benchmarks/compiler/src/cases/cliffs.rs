//! The kernels that have been far slower in Rust.

use super::{Set, line, plane, set};
use crate::compare::{Outcome, both};
use crate::inputs::Run;
use crate::kernels::cliffs as kernels;
use crate::peers::cliffs as peers;

pub const SET: Set = set![
    table_by_value,
    filter,
    periodic,
    rotate,
    zeroed_array,
    equal_slices,
    constant_table,
    inclusive_range,
    tree_walk,
    column_norms,
    smooth_columns
];

fn table_by_value(run: &Run) -> Outcome {
    let n = run.size(16_000_000, 300);
    let by_kind = std::array::from_fn(|kind| 0.9 + kind as f32 / 64.0);
    let kinds = &run.random(n, |random| random.u8(..8))?;
    both!(
        run,
        line(n, 256),
        out = run.draw(n, |random| 1.0 + random.f32()),
        kernels::table_by_value(kernels::Gains { by_kind }, kinds, out),
        (peers::Gains { by_kind }, kinds, out, n as i32)
    )
}

fn filter(run: &Run) -> Outcome {
    let n = run.size(10_000_000, 300);
    let (taps, signal) = (&run.floats(65)?, &run.floats(n + 64)?);
    both!(run, line(n, 256), out: [f32; n],
        kernels::filter(65, taps, signal, out), (65, taps, signal, out, n as i32))
}

fn periodic(run: &Run) -> Outcome {
    let side = run.size(4000, 32);
    let cells = &run.floats(side * side)?;
    both!(run, plane(side, side), out: [f32; side * side],
        kernels::periodic(side as u32, cells, out), (side as i32, cells, out))
}

fn rotate(run: &Run) -> Outcome {
    let n = run.size(12_000_000, 300);
    let angles = &run.between(n, -10.0, 10.0)?;
    both!(
        run,
        line(n, 256),
        out = run.draw(2 * n, |random| random.f32()),
        kernels::rotate(angles, &mut out.cast_mut()?),
        (angles, out.as_mut_ptr().cast(), n as i32)
    )
}

fn zeroed_array(run: &Run) -> Outcome {
    let n = run.size(8_000_000, 600);
    let places = &run.words(n)?;
    both!(run, line(n, 128), out: [u32; n], kernels::zeroed_array(places, out), (places, out, n as u32))
}

fn equal_slices(run: &Run) -> Outcome {
    let (n, len) = run.size((16_000_000, 12), (600, 4));
    let letters = |len| run.random(len, |random| random.u8(b'a'..=b'b'));
    let (text, pattern) = (&letters(n + len - 1)?, &letters(len)?);
    both!(run, line(n, 128), out: [u32; n],
        kernels::equal_slices(text, pattern, out), (text, pattern, len as i32, out, n as i32))
}

fn constant_table(run: &Run) -> Outcome {
    let n = run.size(20_000_000, 300);
    let xs = &run.floats(n)?;
    both!(run, line(n, 256), out: [f32; n], kernels::constant_table(xs, out), (xs, out, n as i32))
}

fn inclusive_range(run: &Run) -> Outcome {
    let n = run.size(10_000_000, 300);
    let signal = &run.floats(n + 50)?;
    both!(run, line(n, 256), out: [f32; n],
        kernels::inclusive_range(25, signal, out), (25, signal, out, n as i32))
}

fn tree_walk(run: &Run) -> Outcome {
    let (n, depth) = run.size((1_000_000, 18), (300, 8));
    // A complete tree, level by level, with a key for each leaf. Below its top, one link in 16 is cut.
    let cuts = run.draw(4 << depth, |random| random.u8(..16) == 0);
    let link = |child: u32| {
        if child >= 2 << depth || child >= 32 && cuts[child as usize] { -1 } else { child as i32 - 1 }
    };
    let nodes = (1..2u32 << depth).map(|number| {
        let height = depth - number.ilog2();
        let low = (number << height) - (1 << depth);
        kernels::Node {
            low,
            high: low + (1 << height) - 1,
            left: link(2 * number),
            right: link(2 * number + 1),
        }
    });
    let (nodes, lows) = (&run.upload(&Vec::from_iter(nodes))?, &run.indices(n, 1 << depth)?);
    both!(run, line(n, 128), out: [u32; n],
        kernels::tree_walk(nodes, lows, 20, out), (nodes.as_ptr().cast(), lows, 20, out, n as i32))
}

fn column_norms(run: &Run) -> Outcome {
    let (rows, columns) = run.size((3000, 6000), (45, 70));
    let matrix = &run.floats(rows * columns)?;
    both!(run, line(columns, 128), out: [f32; columns],
        kernels::column_norms(matrix, rows as u32, out), (matrix, rows as i32, out, columns as i32))
}

fn smooth_columns(run: &Run) -> Outcome {
    let (rows, columns) = run.size((300, 100_000), (45, 70));
    both!(
        run,
        line(columns, 128),
        out = run.draw(rows * columns, |random| random.f32()),
        kernels::smooth_columns(out, rows as u32, columns as u32),
        (out, rows as i32, columns as i32)
    )
}
