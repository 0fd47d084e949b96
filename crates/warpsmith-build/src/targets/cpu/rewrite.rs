//! Turns the parts of CUDA C++ that no macro can express into plain C++.
//!
//! It works on preprocessed text, and keeps every line where it is.

use std::collections::{BTreeMap, HashSet};

use warpsmith_image::limits::Budget;

use super::tokens::{self, Token};

/// With a number after it, the undefined function that stands for a statement of inline PTX.
///
/// The linker then refuses a file only if a kernel reaches that statement. Left to the assembler, some PTX would
/// pass for the host's own instructions.
pub const PTX_CALL: &str = "warpsmith_inline_ptx_";

/// A file that a host compiler can read.
pub struct Rewritten {
    pub text: Vec<u8>,
    /// The place of each statement of inline PTX, by its number.
    pub inline_ptx: Vec<String>,
    /// The first use of the tensor cores' namespace.
    pub wmma: Option<String>,
}

/// The tokens take up to 100 times the room of their text.
const MOST_BYTES: usize = 128 << 20;

/// The error says why the CPU cannot have the file.
pub fn rewrite(text: &[u8]) -> Result<Rewritten, String> {
    if text.len() > MOST_BYTES {
        return Err(format!("its file has more than {} MiB with its headers. Split it", MOST_BYTES >> 20));
    }
    let tokens = tokens::split(text);
    let mut file = File {
        tokens: &tokens,
        edits: BTreeMap::new(),
        dynamic_arrays: HashSet::new(),
        budget: Budget::for_input(tokens.len()),
    };
    let (mut inline_ptx, mut wmma, mut scopes) = (Vec::new(), None, Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        match token.text {
            b"{" => scopes.push(at),
            b"}" => drop(scopes.pop()),
            b"__shared__" => file.shared(at, scopes.last().copied()),
            b"<" => file.launch(at),
            b"asm" | b"__asm" | b"__asm__" => file.assembly(at, &mut inline_ptx),
            b"wmma" if file.text(at + 1) == b":" => drop(wmma.get_or_insert_with(|| token.place())),
            _ => {}
        }
        if file.budget.is_spent() {
            return Err(format!("its file has statements without an end near {:.200}", token.place()));
        }
    }

    let declarations =
        (0..inline_ptx.len()).map(|number| format!("extern \"C\" void {PTX_CALL}{number}();\n"));
    let (mut new, mut copied) = (String::from_iter(declarations).into_bytes(), 0);
    for (&at, replacement) in &file.edits {
        new.extend_from_slice(&text[copied..tokens[at].start]);
        new.extend_from_slice(replacement.as_bytes());
        new.extend(tokens[at].text.iter().filter(|&&byte| byte == b'\n'));
        copied = tokens[at].end();
    }
    new.extend_from_slice(&text[copied..]);
    Ok(Rewritten { text: new, inline_ptx, wmma })
}

struct File<'a> {
    tokens: &'a [Token<'a>],
    /// What replaces a token, by its index.
    edits: BTreeMap<usize, String>,
    /// The names that `extern __shared__` has declared, each with the brace that opens its scope.
    dynamic_arrays: HashSet<(Option<usize>, &'a [u8])>,
    /// Each keyword leads to a look at its whole statement.
    budget: Budget,
}

impl<'a> File<'a> {
    /// Empty outside the file.
    fn text(&self, at: usize) -> &'a [u8] {
        self.budget.spend(1);
        self.tokens.get(at).map_or(&[], |token| token.text)
    }

    fn remove(&mut self, range: std::ops::Range<usize>) {
        self.edits.extend(range.map(|at| (at, String::new())));
    }

    fn surround(&mut self, at: usize, before: &str, after: &str) {
        let own = String::from_utf8_lossy(self.text(at)).into_owned();
        let text = self.edits.entry(at).or_insert(own);
        *text = format!("{before}{text}{after}");
    }

    /// The index after a token, or after the whole bracket that it opens.
    fn skip(&self, mut at: usize) -> usize {
        let mut depth = 0usize;
        loop {
            match self.text(at) {
                b"(" | b"[" | b"{" => depth += 1,
                b")" | b"]" | b"}" => depth = depth.saturating_sub(1),
                b"" => return at,
                _ => {}
            }
            at += 1;
            if depth == 0 {
                return at;
            }
        }
    }

    /// The tokens from `at` to the next `;` or the end of the scope, with a bracket as its opening token alone.
    fn statement_from(&self, at: usize) -> Vec<usize> {
        let all = std::iter::successors(Some(at), |&at| Some(self.skip(at)));
        all.take_while(|&at| !matches!(self.text(at), b";" | b"}" | b"")).collect()
    }

    /// A worker runs one block at a time, so a block's variable is the worker's.
    fn shared(&mut self, at: usize, scope: Option<usize>) {
        let is_boundary = |at: &usize| matches!(self.text(*at), b";" | b"{" | b"}");
        let start = (0..at).rev().find(is_boundary).map_or(0, |boundary| boundary + 1);
        let declaration = self.statement_from(start);
        let find = |word: &[u8]| declaration.iter().copied().find(|&at| self.text(at) == word);
        let (is_static, external) = (find(b"static").is_some(), find(b"extern"));
        self.edits.insert(at, if is_static { "thread_local" } else { "static thread_local" }.into());
        if let Some(external) = external {
            let has_linkage = self.text(external + 1).starts_with(b"\"");
            self.remove(external..external + 1 + usize::from(has_linkage));
            self.dynamic_shared(&declaration, scope);
        }
    }

    /// Makes each array of an `extern` declaration a reference to the memory that the launch provides.
    fn dynamic_shared(&mut self, declaration: &[usize], scope: Option<usize>) {
        let (mut arrays, mut repeats) = (0, 0);
        for &at in declaration {
            if matches!(self.text(at), b"alignas" | b"__attribute__") {
                // The alignment would be the reference's. The memory has the largest that a GPU gives.
                self.remove(at..self.skip(at + 1));
            } else if self.tokens[at].is_word() && [self.text(at + 1), self.text(at + 2)] == [b"[", b"]"] {
                let mut end = at + 1;
                while self.text(end) == b"[" {
                    end = self.skip(end);
                }
                // A bracket that never closes is left for the compiler to explain.
                if self.text(end - 1) != b"]" {
                    return;
                }
                self.surround(at, "(&", ")");
                self.surround(end - 1, "", " = ::warpsmith::DynamicShared()");
                arrays += 1;
                repeats += usize::from(!self.dynamic_arrays.insert((scope, self.text(at))));
            }
        }
        // An `extern` declaration may be repeated, and a definition may not.
        if let ([first, .., last], true) = (declaration, arrays > 0 && repeats == arrays) {
            self.remove(*first..self.skip(*last));
        }
    }

    /// Drops the `<<<..>>>` of a host function, which only has to compile.
    fn launch(&mut self, at: usize) {
        let is_triple = |at: usize, text: &[u8]| {
            (0..3)
                .all(|n| self.text(at + n) == text && self.tokens[at + n].start == self.tokens[at].start + n)
        };
        if !is_triple(at, b"<") || self.text(at.wrapping_sub(1)) == b"operator" {
            return;
        }
        let is_end = |&at: &usize| is_triple(at, b">") && self.text(at + 3) == b"(";
        if let Some(end) = self.statement_from(at).into_iter().find(is_end) {
            self.remove(at..end + 3);
        }
    }

    fn assembly(&mut self, at: usize, places: &mut Vec<String>) {
        // After a declarator it names a symbol, as the C library's headers do.
        let is_statement = matches!(self.text(at.wrapping_sub(1)), b";" | b"{" | b"}" | b"else" | b":");
        let open =
            (at + 1..self.tokens.len()).find(|&at| self.text(at) == b"(" || !self.tokens[at].is_word());
        let Some(open) = open.filter(|&open| self.text(open) == b"(") else { return };
        if self.tokens[at].is_in_system_header && !is_statement && open == at + 1 {
            return;
        }
        let end = self.skip(open);
        let is_empty = self.text(open + 1) == b"\"\"" && matches!(self.text(open + 2), b":" | b")");
        let has_output = (open..end).any(|at| self.text(at).starts_with(b"\"="));
        let replacement = if is_empty && !has_output {
            // It only restrains the optimiser.
            "__asm__ __volatile__(\"\" ::: \"memory\")".into()
        } else {
            places.push(self.tokens[at].place());
            format!("::{PTX_CALL}{}()", places.len() - 1)
        };
        self.remove(at..end);
        self.edits.insert(at, format!(" {replacement}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_becomes(before: &str, after: &str) {
        let text = String::from_utf8(rewrite(before.as_bytes()).unwrap().text).unwrap();
        assert_eq!(text.replace(' ', ""), after.replace(' ', ""));
    }

    #[test]
    fn static_shared_memory_is_thread_local() {
        assert_becomes(
            "{ volatile __shared__ int a[2], b; }",
            "{ volatile static thread_local int a[2], b; }",
        );
        assert_becomes("__shared__ static int a; static int b;", "thread_local static int a; static int b;");
        assert_becomes("f(\"__shared__\");", "f(\"__shared__\");");
    }

    #[test]
    fn dynamic_shared_memory_is_a_reference_that_is_defined_once_in_a_scope() {
        let bound = "= ::warpsmith::DynamicShared()";
        assert_becomes(
            "extern __shared__ alignas(16) P<A, B> a[], *b[][N[1]];",
            &format!("static thread_local P<A, B> (&a)[] {bound}, *(&b)[][N[1]] {bound};"),
        );
        let (before, after) =
            ("extern __shared__ int a[];", format!("static thread_local int (&a)[] {bound};"));
        assert_becomes(&format!("{before} {{ {before} }} {before}"), &format!("{after} {{ {after} }} ;"));
    }

    #[test]
    fn a_launch_becomes_a_call() {
        assert_becomes("k<T><<<f(n >> 1), size<A<B>>>>>(x);", "k<T>(x);");
        assert_becomes("operator<<<A<B<C>>>(x);", "operator<<<A<B<C>>>(x);");
    }

    #[test]
    fn inline_ptx_becomes_an_undefined_call_on_its_own_line() {
        let text = "# 1 \"c.h\" 3\nint f() __asm__(\"g\");\n# 4 \"k.cu\"\nif (x) asm volatile(\"ret;\"\n: \"=r\"(y));\n";
        let expected = "extern \"C\" void warpsmith_inline_ptx_0();\n\
                        # 1 \"c.h\" 3\nint f() __asm__(\"g\");\n# 4 \"k.cu\"\nif (x) ::warpsmith_inline_ptx_0()\n;\n";
        assert_becomes(text, expected);
        assert_eq!(rewrite(text.as_bytes()).unwrap().inline_ptx, ["k.cu:4"]);
        assert_becomes("asm(\"\" : \"+f\"(x));", "__asm__ __volatile__(\"\" ::: \"memory\");");
    }
}
