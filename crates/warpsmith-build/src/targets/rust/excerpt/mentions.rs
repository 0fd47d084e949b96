//! Finds the names that a stretch of code uses.
//!
//! Tokens alone cannot always tell a variable from an item, so some mentions are *uncertain*. What they name goes to
//! the GPU build if it can, but does not make the code that mentions it host code.

use std::collections::BTreeSet;

use super::syntax::{self, Import, KEYWORDS, is_among, is_capitalised};
use super::tokens::{File, Span};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mention {
    pub path: Vec<String>,
    pub role: Role,
    pub is_certain: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// It stands in a `use`, so it may be a module too.
    Import,
    /// A `!` follows it.
    Macro,
    /// It stands where a trait would, as in `T: Shape`.
    Bound,
    Other,
}

#[derive(Default)]
pub struct Mentions {
    pub paths: BTreeSet<Mention>,
    /// The names that may be those of methods, or of other members of an `impl`.
    pub members: BTreeSet<String>,
    /// Whether the code has a `#[kernel]`.
    pub has_kernel: bool,
}

struct Scan<'a> {
    file: &'a File,
    found: Mentions,
    /// The variables, generic parameters and items that the code declares for itself.
    locals: BTreeSet<&'a str>,
    imports: Vec<Import>,
    /// The tokens before these are under a `cfg` or in an attribute, and in the arguments of a macro.
    end_of_doubt: usize,
    end_of_macro: usize,
}

impl Mentions {
    /// Those in `span`. The parameters that `signatures` declare are in scope there.
    pub fn of(file: &File, span: Span, signatures: &[Span]) -> Self {
        let scan_of = || Scan {
            file,
            found: Self::default(),
            locals: BTreeSet::new(),
            imports: Vec::new(),
            end_of_doubt: 0,
            end_of_macro: 0,
        };
        let (mut scan, mut outer) = (scan_of(), scan_of());
        signatures.iter().for_each(|signature| outer.read(signature.clone()));
        scan.locals = outer.locals;
        scan.read(span);
        scan.finish()
    }
}

impl<'a> Scan<'a> {
    fn read(&mut self, span: Span) {
        let (file, mut at, mut variants) = (self.file, span.start, BTreeSet::new());
        while at < span.end {
            at = match file.at(at) {
                "#" if file.at(at + 1) == "[" => self.attribute(at + 1, span.end),
                "use" if file.at(at + 1) != "<" => self.import(at + 1..span.end),
                "pub" if file.at(at + 1) == "(" && is_among(file.at(at + 2), "crate super self in") => at + 4,
                keyword @ ("fn" | "struct" | "enum" | "union" | "trait" | "type" | "impl") => {
                    let body = || file.siblings(at..span.end).find(|&own| file.at(own) == "{");
                    let list =
                        (keyword == "enum").then(body).flatten().map(|body| file.list(file.inside(body)));
                    let starts = list.into_iter().flatten().map(|variant| variant.start);
                    variants.extend(starts.map(|start| syntax::attributes(file, start, "#").1));
                    self.declaration(at, span.end)
                }
                "macro_rules" => at + 3,
                "." => {
                    let is_call = matches!(file.at(at + 2), "(" | "::");
                    self.found.members.extend(file.word(at + 1).filter(|_| is_call).map(String::from));
                    at + 1 + usize::from(file.word(at + 1).is_some())
                }
                "$" if file.word(at + 1).is_some_and(|word| word != "crate") => at + 2,
                "::" if file.word(at + 1).is_some() => self.path(at),
                text if file.word(at).is_some() && !variants.contains(&at) && !is_among(text, KEYWORDS) => {
                    self.path(at)
                }
                _ => {
                    file.string(at).into_iter().for_each(|text| self.format_string(text));
                    at + 1
                }
            };
        }
    }

    /// Notes the name and the generic parameters that follow a keyword such as `fn`.
    fn declaration(&mut self, keyword: usize, end: usize) -> usize {
        let file = self.file;
        let name = file.word(keyword + 1).filter(|_| file.at(keyword) != "impl");
        let next = keyword + 1 + usize::from(name.is_some());
        self.locals.extend(name.filter(|name| file.at(keyword) != "type" || is_capitalised(name)));
        if file.at(next) == "<" {
            let end = file.outside_angles(next..end).next().unwrap_or(end);
            let commas = file.outside_angles(next + 1..end).filter(|&at| file.at(at) == ",");
            self.locals.extend(commas.chain([next]).filter_map(|at| file.word(at + 1)));
        }
        next
    }

    fn attribute(&mut self, bracket: usize, end: usize) -> usize {
        let (file, content) = (self.file, self.file.inside(bracket));
        let is_kernel =
            |span: Span| syntax::path_at(file, span.start).0.last().is_some_and(|name| name == "kernel");
        if syntax::unwrapped(file, content.clone()).into_iter().any(is_kernel) {
            self.found.has_kernel = true;
            return content.start;
        }
        // The `cfg`s of the item itself decide whether all of it is there, and so put none of it in doubt.
        let next = syntax::attributes(file, file.after(bracket), "#").1;
        let is_on_item =
            self.found.paths.iter().all(|mention| !mention.is_certain || mention.role == Role::Bound)
                && is_among(file.at(next), "pub fn const static struct enum union type trait impl unsafe");
        if file.at(content.start) == "cfg" {
            if !is_on_item && syntax::is_enabled(file, &[content]) != Some(true) {
                let is_last = |&at: &usize| {
                    matches!(file.at(at), ";" | "," | "}") || file.at(at) == "{" && file.at(next) != "let"
                };
                let last = file.siblings(next..end).find(is_last);
                self.end_of_doubt = self.end_of_doubt.max(last.map_or(end, |last| file.after(last)));
            }
            return file.after(bracket);
        }
        // A path such as `tokio::main` is certain. The arguments can be anything.
        let (path, arguments) = syntax::path_at(file, content.start);
        self.add(path, Role::Bound, content.start, true);
        self.end_of_doubt = self.end_of_doubt.max(content.end);
        arguments.max(content.start)
    }

    fn import(&mut self, span: Span) -> usize {
        let end = self.file.siblings(span.clone()).find(|&at| self.file.at(at) == ";").unwrap_or(span.end);
        for import in syntax::imports(self.file, span.start..end) {
            self.add(import.path.clone(), Role::Import, span.start, true);
            self.imports.push(import);
        }
        end
    }

    fn path(&mut self, start: usize) -> usize {
        let file = self.file;
        let (path, end) = syntax::path_at(file, start);
        let (before, after, first) = (file.before(start), file.at(end), file.word(start).unwrap_or_default());
        let is_macro = after == "!" && matches!(file.at(end + 1), "(" | "[" | "{");
        let is_in_macro = start < self.end_of_macro;
        self.found.members.extend(path.iter().skip(usize::from(!is_in_macro)).cloned());
        if is_macro {
            self.end_of_macro = self.end_of_macro.max(file.after(end + 1));
        }

        let is_lone = path.len() == 1 && !is_macro;
        let is_like_a_variable = is_lone && !is_capitalised(first) && !matches!(after, "(" | "::");
        if is_lone
            && (after == ":" || is_like_a_variable && matches!(before, "let" | "mut" | "ref" | "|" | "for"))
        {
            self.locals.insert(first);
        }
        // That is a field, a parameter, `self`, or an associated type as in `Add<Output = T>`.
        let names_nothing = after == ":" && !is_in_macro || first == "self" || after == "=" && before == "<";
        // In `<T>::new`, `Self::new` and `$t::new` the path goes on from a type.
        let follows_a_type =
            first.is_empty() && (matches!(before, ">" | "Self") || file.before(start.wrapping_sub(1)) == "$");
        let is_bound = matches!(before, "impl" | "dyn" | "+" | "as" | ">")
            || before == ":" && is_capitalised(file.before(start - 1));
        if !(is_lone && names_nothing) {
            let role = if is_macro {
                Role::Macro
            } else if is_bound {
                Role::Bound
            } else {
                Role::Other
            };
            self.add(path, role, start, !is_like_a_variable && !follows_a_type);
        }
        end
    }

    /// A format string may name constants, as in `"{LIMIT}"`.
    fn format_string(&mut self, text: &str) {
        let names = text.split('{').skip(1).filter_map(|rest| rest.split([':', '}']).next());
        for name in names.filter(|name| is_capitalised(name)) {
            self.add(vec![name.into()], Role::Other, 0, false);
        }
    }

    fn add(&mut self, path: Vec<String>, role: Role, at: usize, is_certain: bool) {
        self.found.paths.insert(Mention { path, role, is_certain: is_certain && at >= self.end_of_doubt });
    }

    /// Applies the code's own declarations and imports to what it mentions.
    fn finish(mut self) -> Mentions {
        let has_globs = self.imports.iter().any(Import::is_glob);
        for mention in std::mem::take(&mut self.found.paths) {
            let (first, mut is_hidden) = (&*mention.path[0], has_globs && mention.role != Role::Import);
            for import in self.imports.iter().filter(|import| import.path != mention.path) {
                if import.is_glob() || import.name == first {
                    let path = [&import.path[..], &mention.path[usize::from(!import.is_glob())..]].concat();
                    let is_certain = mention.is_certain && !import.is_glob();
                    self.found.paths.insert(Mention { path, role: mention.role, is_certain });
                    is_hidden |= !import.is_glob();
                }
            }
            is_hidden &= !is_among(first, "crate super self std");
            is_hidden |= mention.role != Role::Macro
                && self.locals.contains(first)
                && (mention.path.len() == 1 || is_capitalised(first));
            self.found.paths.insert(Mention { is_certain: mention.is_certain && !is_hidden, ..mention });
        }
        self.found
    }
}
