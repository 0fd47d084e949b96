//! Writes a kernel for a seed whose indices are random formulas under random guards, for the range analysis to bound.
//!
//! All arithmetic wraps, so that it means the same under every profile. Every loop is short, whatever the arguments are.

use fastrand::Rng;

const TYPES: [&str; 3] = ["usize", "u32", "i32"];

const PARAMETERS: &str =
    "w: u32, n: usize, shape: Shape, big: usize, a: &[u32], b: &[u32], keys: &[u32], state: Global<u32>";

/// Each writes one statement, with others inside it as long as it has `levels` left.
const STATEMENTS: [fn(&mut Body, u32); 12] = [
    Body::guard,
    Body::counted,
    Body::read,
    Body::searching,
    Body::edges,
    Body::slices,
    Body::gather,
    Body::recurrence,
    Body::row,
    Body::branching,
    Body::converted,
    Body::zipped,
];

struct Body {
    rng: Rng,
    lines: Vec<String>,
    /// The variables that are in scope, each with its type, and whether it is known to be small.
    variables: Vec<(String, &'static str, bool)>,
}

/// The source of a module with the kernel `run`.
pub fn kernel(seed: u64) -> String {
    let known = [
        ("x", "usize", false),
        ("y", "usize", true),
        ("t", "usize", false),
        ("lane", "usize", true),
        ("w", "u32", true),
        ("n", "usize", true),
        ("h", "i32", true),
        ("shift", "i32", false),
        ("big", "usize", false),
        ("x", "usize", false),
    ];
    let variables = known.map(|(name, ty, is_small)| (name.into(), ty, is_small)).into();
    let mut body = Body { rng: Rng::with_seed(seed), lines: Vec::new(), variables };
    STATEMENTS[seed as usize % STATEMENTS.len()](&mut body, 2);
    if body.rng.bool() {
        body.statement(1);
    }
    let (form, block) = (body.rng.usize(..3), body.pick(&[[32, 1], [16, 2], [8, 4]]));
    let block = if form == 0 { [32, 1] } else { block };
    let (sums, start, end) = [
        ("Each", "for (t, result) in sums {\nlet (x, y) = (t, 0usize);", "*result = sum;"),
        (
            "Each2d",
            "let width = sums.width();\nfor ([x, y], result) in sums {\nlet t = y * width + x;",
            "*result = sum;",
        ),
        (
            "Global",
            "let (x, y) = (global_idx().x, global_idx().y);\nif let t = y * global_dim().x + x && t < sums.len() {",
            "sums.set(t, sum);",
        ),
    ][form];
    let options = if body.rng.bool() { format!("(block = {block:?})") } else { String::new() };
    super::indent(&format!(
        "#![forbid(unsafe_code)]
        use warpsmith::device::prelude::*;
        use super::support::Shape;

        pub const SEED: u64 = {seed};
        pub const BLOCK: [usize; 2] = {block:?};
        pub const FORM: &str = {sums:?};

        #[kernel{options}]
        pub fn run({PARAMETERS}, sums: {sums}<u32>) {{
            {start}
                let (lane, Shape {{ h, shift, step, .. }}, mut sum) = (thread_idx().x, shape, 1u32);
                {}
                {end}
            }}
        }}",
        body.lines.join("\n")
    ))
}

impl Body {
    fn statement(&mut self, levels: u32) {
        if levels == 0 { self.read(0) } else { self.pick(&STATEMENTS)(self, levels) }
    }

    /// Writes `head`, a statement in which the variables are known, and `tail`.
    fn inside(&mut self, levels: u32, head: String, variables: &[(&str, &'static str, bool)], tail: &str) {
        let known = self.variables.len();
        // New variables count twice, since a formula that uses them tests the most.
        self.variables.extend(
            variables.iter().chain(variables).map(|&(name, ty, is_small)| (name.into(), ty, is_small)),
        );
        self.lines.push(head);
        match variables.first() {
            Some(&(name, ..)) if self.rng.bool() => {
                let (other, operator) = (
                    self.formula("usize", 1, false),
                    self.pick(&["wrapping_add", "wrapping_add", "wrapping_mul"]),
                );
                self.add(&format!("({name} as usize).{operator}({other})"));
            }
            _ => self.statement(levels - 1),
        }
        self.lines.push(tail.into());
        self.variables.truncate(known);
    }

    fn read(&mut self, _: u32) {
        let levels = self.rng.u32(1..4);
        let index = self.formula("usize", levels, false);
        self.add(&index);
    }

    fn add(&mut self, index: &str) {
        let buffer = self.pick(&["a", "b"]);
        self.lines.push(format!("sum = sum.wrapping_mul(31).wrapping_add({buffer}[{index}]);"));
    }

    /// Tests a new variable, so that the test bears on the indices inside.
    fn guard(&mut self, levels: u32) {
        let (ty, name) = (self.pick(&TYPES), format!("v{}", self.lines.len()));
        let value = self.formula(ty, 2, false);
        let mut test = || {
            format!(
                "{name} {} {}",
                self.pick(&["<", "<", "<=", ">", ">=", "!=", "=="]),
                self.formula(ty, 1, false)
            )
        };
        let (first, second) = (test(), test());
        let condition = match self.rng.u32(..6) {
            0 => format!("{first} && {second}"),
            1 => format!("{first} || {second}"),
            2 => format!("{name} >= 0 && {first}"),
            3 => format!("!({first})"),
            _ => first,
        };
        self.inside(
            levels,
            format!("let {name}: {ty} = {value};\nif {condition} {{"),
            &[(&name, ty, false)],
            "}",
        );
    }

    fn counted(&mut self, levels: u32) {
        let (ty, name) = (self.pick(&TYPES), format!("k{}", self.lines.len()));
        let (levels_of_start, end) = (self.rng.u32(..2), self.formula(ty, 1, true));
        let start = if self.rng.bool() { format!("0{ty}") } else { self.formula(ty, levels_of_start, true) };
        let range = self.pick(&[
            "@..#",
            "@..#",
            "@..=#",
            "(@..#).rev()",
            "(@..=#).rev()",
            "(@..#).step_by(3)",
            "(@..#).step_by(32)",
            "(@..#).step_by(step as usize + 1)",
        ]);
        let start = if ty == "i32" { format!("({start}).max(-70)") } else { format!("({start})") };
        let range = range.replace('@', &start).replace('#', &format!("({end}).min(70)"));
        let range = if self.rng.u32(..4) == 0 { "-h..=h".into() } else { range };
        let ty = if range == "-h..=h" { "i32" } else { ty };
        self.inside(levels, format!("for {name} in {range} {{"), &[(&name, ty, true)], "}");
    }

    /// Loops whose variables are no plain counters.
    fn searching(&mut self, levels: u32) {
        let (k, end) = (format!("k{}", self.lines.len()), self.formula("usize", 1, true));
        let (head, tail) = self.pick(&[
            ("let mut @ = 1usize;\nwhile @ < (#).min(99) {", "@ *= 2;\n}"),
            ("let mut @: usize = #;\nwhile @ > 0 {", "@ /= 2;\n}"),
            ("let mut @ = lane;\nwhile @ < w as usize {", "@ += step as usize + 1;\n}"),
            ("let mut @ = lane;\nwhile @ <= n {", "@ += (sum % 3) as usize + 1;\n}"),
            ("let mut @ = n;\nloop {", "if @ == 0 { break; }\n@ -= 1;\n}"),
            ("let mut @ = lane;\nloop {", "@ += 2;\nif @ >= n { break; }\n}"),
            (
                "let (mut @_low, mut @_high) = (0, n);\nwhile @_low < @_high {\nlet @ = (@_low + @_high) / 2;",
                "if sum % 2 == 0 { @_low = @ + 1 } else { @_high = @ }\n}",
            ),
            ("let mut @ = lane;\nfor _ in 0..n {", "@ = (@ + 3) % (w as usize + 1);\n}"),
        ]);
        self.inside(
            levels,
            head.replace('@', &k).replace('#', &end),
            &[(&k, "usize", true)],
            &tail.replace('@', &k),
        );
    }

    /// The ways in which stencils treat their edges.
    fn edges(&mut self, _: u32) {
        let (read, offset) = (
            |index: &str| format!("sum = sum.wrapping_mul(31).wrapping_add(a[{index}]);"),
            self.pick(&["1", "-1", "2", "shift"]),
        );
        let lines = [
            format!(
                "if x > 0 && x + 1 < w as usize {{\n{}\n{}\n}}",
                read("y * w as usize + x - 1"),
                read("y * w as usize + x + 1")
            ),
            format!("if w > 0 && t / (w as usize) + 1 < n {{\n{}\n}}", read("t + w as usize")),
            format!("if w > 0 && t % w as usize != 0 {{\n{}\n}}", read("t - 1")),
            format!("if x < w as usize {{\n{}\n}}", read("if x == 0 { w as usize - 1 } else { x - 1 }")),
            format!("if x < n {{\n{}\n}}", read("if x == n - 1 { 0 } else { x + 1 }")),
            read(&format!("(x as i32).wrapping_add({offset}).rem_euclid(h) as usize")),
            read(&format!("(x as i32).wrapping_add({offset}).clamp(0, h) as usize")),
            format!(
                "if ((x as i32).wrapping_add({offset}) as u32) < w {{\n{}\n}}",
                read(&format!("(x as i32).wrapping_add({offset}) as usize + y * n"))
            ),
        ];
        (0..2).for_each(|_| self.lines.push(lines[self.rng.usize(..lines.len())].clone()));
    }

    fn slices(&mut self, levels: u32) {
        let (k, start) = (format!("k{}", self.lines.len()), self.formula("usize", 1, false));
        let items = self.pick(&[
            "iter().copied()",
            "iter().rev().copied()",
            "windows(2).map(|own| own[0] ^ own[1])",
            "chunks_exact(3).map(|own| own[2])",
            "iter().skip(lane).step_by(4).copied()",
        ]);
        let head = format!(
            "for ({k}, item) in b[{start}..][..n].{items}.enumerate() {{\nsum = sum.rotate_left(3) ^ item;"
        );
        self.inside(levels, head, &[(&k, "usize", true)], "}");
    }

    /// Indices that are loaded. The loads in the later turns of such a loop start before the checks of the earlier ones.
    fn gather(&mut self, _: u32) {
        let range = self.pick(&[
            "0..n",
            "keys[t] as usize % 9..keys[t + 1] as usize % 40",
            "x..x + w as usize",
            "(x..x + n).rev()",
            "(lane..n).step_by(3)",
        ]);
        let index = self.pick(&[
            "keys[k] as usize",
            "keys[t * n + k] as usize * 2 + 1",
            "keys[keys[k] as usize] as usize",
            "(keys[k] % (w + 1)) as usize",
            "t.wrapping_add_signed((keys[k] as i32).wrapping_add(shift) as isize)",
            "(shift as usize).wrapping_add_signed((keys[k] as i32).wrapping_mul(shift) as isize)",
        ]);
        self.lines.push(format!("for k in {range} {{"));
        self.add(index);
        self.lines.push("}".into());
    }

    /// Each turn reads and writes the thread's own part of `state`. With a `step` of 0, all turns use one element.
    fn recurrence(&mut self, _: u32) {
        let from = self.pick(&["k * step as usize", "k * step as usize", "k", "(k + 1) * step as usize"]);
        let to = self.pick(&[from, from, from, "k * step as usize", "k"]);
        let range = self.pick(&["0..n.min(12)", "0..4", "(0..n.min(12)).rev()"]);
        self.lines.push(format!("for k in {range} {{\nsum = sum.wrapping_mul(31).wrapping_add(state.get(t * 64 + {from}));\nstate.set(t * 64 + {to}, sum);\n}}"));
    }

    /// A loop over a run whose start is loaded. Its checks stay, and are made for several turns in advance.
    fn row(&mut self, _: u32) {
        let (ty, step) = (self.pick(&TYPES), self.pick(&["1", "1", "2", "3", "(step + 1)"]));
        let start = self.pick(&["keys[t]", "keys[t].wrapping_sub(20)", "keys[t].wrapping_add(shift as u32)"]);
        let sign = self.pick(&["add", "add", "sub"]);
        let turns = self.pick(&[
            "for _ in 0..n {",
            "let end = at.wrapping_SIGN(n as TYPE * STEP as TYPE);\nwhile at != end {",
            "let mut left = n;\nwhile left > 0 && (at as usize) < big {\nleft -= 1;",
            "let mut left = n;\nwhile left > 0 && at as i32 >= shift {\nleft -= 1;",
            "let mut left = n;\nwhile left > 0 && at <= w as TYPE {\nleft -= 1;",
        ]);
        let turns = turns.replace("SIGN", sign).replace("TYPE", ty).replace("STEP", step);
        self.lines.push(format!("{{\nlet mut at = {start} as {ty};\n{turns}"));
        let index =
            self.pick(&["at as usize", "(at as usize).wrapping_mul(2)", "(at as usize).wrapping_add(x)"]);
        self.add(index);
        self.lines.push(format!("at = at.wrapping_{sign}({step} as {ty});\n}}\n}}"));
    }

    /// Loads that only some turns make. Their checks and the loads of later turns move across the branch.
    fn branching(&mut self, _: u32) {
        let condition = self.pick(&[
            "keys[k] % 3 == 0",
            "keys[k] < w",
            "(keys[k] ^ sum) % 2 == 0",
            "k == shift as usize",
        ]);
        let index = self.pick(&[
            "keys[k] as usize",
            "keys[k] as usize + t",
            "keys[k + 1] as usize",
            "big",
            "t * 3",
            "k",
        ]);
        self.lines.push(format!("for k in x..x + n {{\nif {condition} {{"));
        self.add(index);
        self.lines.push("}".into());
        if self.rng.bool() {
            self.add("keys[k] as usize / 2");
        }
        self.lines.push("}".into());
    }

    /// An index that comes from a float, which may be negative, huge or no number.
    fn converted(&mut self, _: u32) {
        let ty = self.pick(&["f32", "f64"]);
        let float = self.pick(&[
            "keys[t] as @ * 0.75 - 2.0",
            "big as @ + 0.5",
            "x as @ * 1.5 + shift as @",
            "keys[t] as @ / h as @",
        ]);
        let limit = self.pick(&["n as @", "w as @ - 1.0", "h as @ + 0.5", "big as @", "(n as @).min(9.5)"]);
        let clamped = self.pick(&[
            "(#)",
            "(#)",
            "(#).max(0.0).min(LIMIT)",
            "(#).min(LIMIT).max(2.0).floor()",
            "(#).clamp(-1.5, (LIMIT).max(0.0))",
            "(#).min(LIMIT) + 1.0",
        ]);
        let (float, cast) = (
            clamped.replace('#', float).replace("LIMIT", limit),
            self.pick(&["usize", "usize", "i32 as usize"]),
        );
        let index = self.pick(&[
            "bin",
            "bin.min(n)",
            "bin.wrapping_add(1)",
            "bin.min(big) % 50",
            "if bin < n { bin } else { 0 }",
        ]);
        self.lines.push(format!("{{\nlet place = {};\nlet bin = place as {cast};", float.replace('@', ty)));
        self.lines
            .push(format!("sum ^= (bin as {ty}).to_bits() as u32 ^ ((place - bin as {ty}) * 8.0) as u32;"));
        self.add(index);
        self.lines.push("}".into());
    }

    /// Two slices in step, or compared.
    fn zipped(&mut self, _: u32) {
        let (skip, step) =
            (self.pick(&["lane", "0", "big"]), self.pick(&["3", "32", "step as usize + 1", "big.max(1)"]));
        self.lines.push(format!(
            "for (p, q) in a[x..][..n].iter().zip(&b[..w as usize]).skip({skip}).step_by({step}) {{\nsum = sum.rotate_left(3) ^ p.wrapping_sub(*q);\n}}"
        ));
        let test = self.pick(&["==", "<"]);
        self.lines.push(format!("sum ^= u32::from(keys[x..][..n % 3] {test} keys[y..][..n % 3]);"));
    }

    fn formula(&mut self, ty: &'static str, levels: u32, is_small: bool) -> String {
        if levels == 0 || self.rng.u32(..8) == 0 {
            let known = Vec::from_iter(self.variables.iter().filter(|own| own.2 || !is_small).cloned());
            return match self.rng.u32(..5) {
                0 => format!("{}{ty}", self.pick(&[0, 1, 2, 3, 7, 32])),
                _ => format!("({} as {ty})", known[self.rng.usize(..known.len())].0),
            };
        }
        let (a, b) = (self.formula(ty, levels - 1, is_small), self.formula(ty, levels - 1, is_small));
        let other = self.pick(&TYPES);
        let form = self.pick(&[
            "@.wrapping_add(#)",
            "@.wrapping_add(#)",
            "@.wrapping_add(#)",
            "@.wrapping_mul(#)",
            "@.wrapping_mul(#)",
            "@.wrapping_sub(#)",
            "@.wrapping_sub(1)",
            "@.wrapping_add(1)",
            "@.min(#)",
            "@.max(#)",
            "@.saturating_sub(#)",
            "@.saturating_add(#)",
            "(@.abs_diff(#) as TYPE)",
            "(@ / #.max(1))",
            "(@ % #.max(1))",
            "(@ / (w as TYPE + 1))",
            "(@ % (n as TYPE + 1))",
            "@.rem_euclid(w as TYPE + 1)",
            "(@ / 3)",
            "(@ % 5)",
            "((@ as usize).div_ceil(4) as TYPE)",
            "((@ as u32).div_ceil(w + 1) as TYPE)",
            "(@ >> 2)",
            "(@ << 1)",
            "(@ >> step)",
            "(@ << (lane % 3))",
            "(@ & #)",
            "(@ | #)",
            "(@ ^ #)",
            "(@ ^ 1)",
            "(@ & 7)",
            "(@ & !3)",
            "((@ & 31) ^ 31)",
            "(if @ < # { @ } else { 1 })",
            "(if lane % 2 == 0 { @ } else { # })",
            "(if w > 4 { @ } else { # })",
            "(@ as u8 as TYPE)",
            "(@ as i16 as TYPE)",
            "(@ as OTHER as TYPE)",
            "((@ as OTHER).wrapping_mul(# as OTHER) as TYPE)",
            "@.wrapping_add((@ != #) as TYPE)",
        ]);
        form.replace("TYPE", ty).replace("OTHER", other).replace('@', &a).replace('#', &b)
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }
}
