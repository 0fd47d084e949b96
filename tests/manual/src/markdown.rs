//! Reads the pages, and says what each code block is. CONTRIBUTING.md lists the marks.

use std::fs;
use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

pub const TUTORIAL: &str = "docs/tutorial.md";
/// Only Apple's compiler could read this snippet.
const METAL: &str = "native/ops.metal";

pub struct Page {
    /// From the repository's root.
    pub path: String,
    pub text: String,
}

pub struct Block {
    /// As in `docs/math.md:7`.
    pub place: String,
    pub kind: Kind,
    pub code: String,
}

#[derive(Debug, PartialEq)]
pub enum Kind {
    Kernel,
    Host,
    BuildScript,
    /// A file in another language, and its path.
    Native(String),
    Manifest,
    /// A part of a file of the repository, and that file's path.
    Quote(String),
    Step(Step),
    /// A command, an output or the Metal file.
    Shown,
}

/// What a reader of the tutorial does.
#[derive(Debug, PartialEq)]
pub enum Step {
    Write(String),
    Edit(String),
    Run { succeeds: bool },
    See,
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The pages at the root, and all below `docs`.
pub fn pages() -> Vec<Page> {
    let (mut folders, mut pages) = (vec![root().to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        for file in folder.read_dir().unwrap().map(|item| item.unwrap().path()) {
            if file.is_dir() && file.starts_with(root().join("docs")) {
                folders.push(file);
            } else if file.extension().is_some_and(|extension| extension == "md") {
                let path = file.strip_prefix(root()).unwrap().to_str().unwrap().into();
                pages.push(Page { path, text: fs::read_to_string(file).unwrap() });
            }
        }
    }
    pages.sort_by(|a, b| a.path.cmp(&b.path));
    pages
}

impl Page {
    pub fn parser(&self) -> Parser<'_> {
        Parser::new_ext(&self.text, Options::ENABLE_TABLES)
    }

    /// Fails on a block that no test would cover.
    pub fn blocks(&self) -> Result<Vec<Block>, String> {
        let (mut events, mut blocks) = (self.parser().into_offset_iter(), Vec::new());
        while let Some((event, range)) = events.next() {
            let Event::Start(Tag::CodeBlock(fence)) = event else { continue };
            let marks = if let CodeBlockKind::Fenced(marks) = &fence { marks.as_ref() } else { "" };
            let mut code = String::new();
            while let Some((Event::Text(text), _)) = events.next() {
                code += &text;
            }
            let place = format!("{}:{}", self.path, self.text[..range.start].matches('\n').count() + 1);
            let kind = self.kind(marks, &code).ok_or_else(|| {
                format!(
                    "{place}: no test covers this block, marked `{marks}`. CONTRIBUTING.md lists the marks"
                )
            })?;
            blocks.push(Block { place, kind, code });
        }
        Ok(blocks)
    }

    fn kind(&self, marks: &str, code: &str) -> Option<Kind> {
        let file = |extension| {
            let name = code.lines().next()?.strip_prefix("// ")?;
            name.ends_with(extension).then(|| name.to_owned())
        };
        let is_tutorial = self.path == TUTORIAL;
        Some(match Vec::from_iter(marks.split_whitespace())[..] {
            ["rust", "kernel"] => Kind::Kernel,
            ["rust", "host"] => Kind::Host,
            ["rust", "build"] => Kind::BuildScript,
            ["cuda"] => Kind::Native(file(".cu")?),
            ["hip"] => Kind::Native(file(".hip")?),
            ["opencl"] => Kind::Native(file(".cl")?),
            ["metal"] if file(".metal")? == METAL => Kind::Shown,
            ["toml"] => Kind::Manifest,
            ["rust" | "toml", "from", file] => Kind::Quote(file.into()),
            ["rust", "file"] if is_tutorial => Kind::Step(Step::Write(file(".rs")?)),
            ["diff", file] if is_tutorial => Kind::Step(Step::Edit(file.into())),
            ["sh", how @ ("run" | "fails")] if is_tutorial => {
                Kind::Step(Step::Run { succeeds: how == "run" })
            }
            ["text"] if is_tutorial => Kind::Step(Step::See),
            ["sh" | "text" | "json"] => Kind::Shown,
            _ => return None,
        })
    }
}
