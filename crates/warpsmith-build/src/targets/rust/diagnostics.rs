//! Reads rustc's messages from the GPU build, and makes its errors read like the user's own.
//!
//! They come as JSON. What they mean is taken from their codes and from the Rust that they quote, and not from their words.

use jzon::JsonValue;

use super::excerpt::{STD_METHODS, STD_PRELUDE, cause_in_placeholder};

pub const AS_JSON: &str = "--error-format=json";

const HINT: &str = "hint: ";

const NO_STD: &str = "what a kernel uses is compiled again for the GPU, with `core` and `warpsmith::device` only. \
    It has no allocation, of `std` only what `core` has too, and another crate only through `.device_dependency(..)` in \
    build.rs. Keep host code out of it, or mark that code `#[cfg(not(warpsmith_gpu))]`";

const NOT_THERE: &str = "the GPU build gets only the device code of the crate and of its libraries. If this name \
    exists on the host, it is host code, or a macro has made it out of other names. Pass its value as a parameter, or \
    define it plainly";

const HOST_PLATFORM: &str = "a kernel's module sees the host's `target_arch` on the GPU too, so that both sides \
    take the same branches. Mark code for the host's processor `#[cfg(not(warpsmith_gpu))]`";

const FLOAT: &str = "on the GPU, floats have this method through `use warpsmith::device::prelude::*`";

const FUNCTION_POINTER: &str =
    "a type that holds a function pointer is not `Pod`. Pass a number, and choose the function by that";

/// The errors for a path that leads nowhere.
const UNKNOWN_PATH: [&str; 3] = ["E0432", "E0433", "E0463"];
/// Those for a name that is not found.
const UNKNOWN_NAME: [&str; 7] = ["E0405", "E0412", "E0422", "E0425", "E0531", "E0574", UNKNOWN_METHOD];
const UNKNOWN_METHOD: &str = "E0599";
const INVALID_CONSTANT: &str = "E0080";

/// One error or warning.
struct Message(JsonValue);

impl Message {
    fn code(&self) -> &str {
        self.0["code"]["code"].as_str().unwrap_or_default()
    }

    /// The Rust that stands between backticks in its first line.
    fn quoted(&self) -> impl Iterator<Item = &str> {
        quoted(&self.0)
    }

    /// The same in its notes and suggestions.
    fn quoted_in_notes(&self) -> impl Iterator<Item = &str> {
        self.0["children"].members().flat_map(quoted)
    }

    fn place(&self) -> &JsonValue {
        self.0["spans"].members().find(|span| span["is_primary"] == true).unwrap_or(&JsonValue::Null)
    }

    /// The first name of the path at that place, such as `crate` for `crate::shapes::area`.
    fn path_start(&self) -> Option<String> {
        let line = &self.place()["text"][0];
        let (letters, at) =
            (Vec::from_iter(line["text"].as_str()?.chars()), line["highlight_start"].as_usize()?);
        let is_in_path = |letter: &&char| letter.is_alphanumeric() || ['_', ':'].contains(letter);
        let before = letters.get(..at.checked_sub(1)?)?;
        let start = before.len() - before.iter().rev().take_while(is_in_path).count();
        let path = String::from_iter(letters[start..].iter().take_while(is_in_path));
        path.trim_start_matches(':').split(':').next().map(String::from)
    }

    /// Whether the place is just the name in a macro's call, such as `vec` in `vec![1]`.
    fn is_at_a_macro_name(&self) -> bool {
        let line = &self.place()["text"][0];
        let next = || line["text"].as_str()?.chars().nth(line["highlight_end"].as_usize()?.checked_sub(1)?);
        next() == Some('!')
    }

    /// Why the function is host code, if this is the call of a placeholder. A note quotes the line of that.
    fn host_code(&self) -> Option<&str> {
        let places = self.0["children"].members().flat_map(|note| note["spans"].members());
        places.filter_map(|place| place["text"][0]["text"].as_str()).find_map(cause_in_placeholder)
    }

    /// The fix, if only the GPU build can have this error.
    fn hint(&self) -> Option<&'static str> {
        let (code, start) = (self.code(), self.path_start().unwrap_or_default());
        let heads = Vec::from_iter(self.quoted().filter_map(|path| path.split("::").next()));
        let starts_with = |names: &[&str]| heads.iter().chain([&&*start]).any(|head| names.contains(head));
        // The error for an unknown macro has no code. Neither have those that macros and the parser give.
        let is_unknown_macro = code.is_empty() && self.is_at_a_macro_name();
        let is_lookup = is_unknown_macro || UNKNOWN_PATH.contains(&code) || UNKNOWN_NAME.contains(&code);
        let is_a_crate = UNKNOWN_PATH.contains(&code)
            && heads.first() == Some(&&*start)
            && start.starts_with(char::is_lowercase);
        if code == INVALID_CONSTANT {
            self.place()["file_name"].as_str()?.ends_with("gpu/pod.rs").then_some(FUNCTION_POINTER)
        } else if !is_lookup || self.0["level"] != "error" {
            None
        } else if code == UNKNOWN_METHOD && self.quoted_in_notes().any(|name| name == "Float") {
            Some(FLOAT)
        } else if starts_with(&["crate", "super"]) {
            Some(NOT_THERE)
        } else if starts_with(&["core"]) {
            self.quoted().any(|path| path.split("::").any(|name| name == "arch")).then_some(HOST_PLATFORM)
        } else {
            let from_std = Vec::from_iter(
                ["std alloc", STD_PRELUDE, STD_METHODS].into_iter().flat_map(str::split_whitespace),
            );
            (is_a_crate || starts_with(&["warpsmith"]) || starts_with(&from_std)).then_some(NO_STD)
        }
    }
}

fn quoted(message: &JsonValue) -> impl Iterator<Item = &str> {
    message["message"].as_str().unwrap_or_default().split('`').skip(1).step_by(2)
}

/// Each line of what rustc printed, as a message if it is one.
fn messages(printed: &str) -> impl Iterator<Item = Result<Message, &str>> {
    printed.lines().map(|line| jzon::parse(line).ok().filter(JsonValue::is_object).map(Message).ok_or(line))
}

/// The errors as rustc would show them, without its summary, and with a hint for one that only the GPU build can meet.
pub fn explain(printed: &str) -> String {
    let (mut text, mut hint) = (String::new(), None);
    let mut messages = Vec::from_iter(messages(printed));
    // A placeholder has not the type of its function, which causes further errors.
    if messages.iter().flatten().any(|message| message.host_code().is_some()) {
        messages.retain(|message| message.as_ref().is_ok_and(|message| message.host_code().is_some()));
    }
    let has_place = |message: &Message| !message.0["spans"].is_empty();
    let has_any_place = messages.iter().flatten().any(has_place);
    for message in &messages {
        match message {
            Ok(message) if message.code() == "unexpected_cfgs" => {}
            // The summary has neither a place nor a code.
            Ok(message) if has_any_place && !has_place(message) && message.code().is_empty() => {}
            Ok(message) if message.host_code().is_some() => {
                // The notes are about the placeholder, which the user never wrote.
                let lines = message.0["rendered"].as_str().unwrap_or_default().lines();
                let is_note =
                    |line: &&str| ["note", "help", "="].iter().any(|start| line.trim().starts_with(start));
                text.extend(
                    lines.take_while(|line| !is_note(line)).flat_map(|line| [line, "\n"]).chain(["\n"]),
                );
                hint = hint.or(message
                    .host_code()
                    .map(|cause| format!("{cause}. {}", warpsmith_compiler::HOST_CODE_FIX)));
            }
            Ok(message) => {
                text += message.0["rendered"].as_str().unwrap_or_default();
                hint = hint.or(message.hint().map(String::from));
            }
            Err(line) => text.extend([line, "\n"]),
        }
    }
    // On the GPU the device library is the whole crate, and rustc suggests paths accordingly.
    let text = text.trim_end().replace("crate::warpsmith::", "warpsmith::device::");
    hint.map_or(text.clone(), |hint| format!("{text}\n\n{HINT}{hint}"))
}

/// An error at one place of the source. Lines and columns count from 1.
pub struct Located {
    pub message: String,
    pub file: String,
    pub line: usize,
    pub column: usize,
    /// What stands there, as far as the line goes.
    pub text: String,
}

/// Each place that has an error. For code that a macro has made, that is the macro's call.
pub fn errors(printed: &str) -> Vec<Located> {
    let mut found = Vec::new();
    for Message(message) in messages(printed).flatten().filter(|message| message.0["level"] == "error") {
        for mut place in message["spans"].members().filter(|span| span["is_primary"] == true) {
            while place["expansion"].is_object() {
                place = &place["expansion"]["span"];
            }
            let number = |value: &JsonValue| value.as_usize().unwrap_or_default();
            let (column, quoted) = (number(&place["column_start"]), &place["text"][0]);
            let letters = quoted["text"].as_str().unwrap_or_default().chars();
            let letters = letters.take(number(&quoted["highlight_end"]).saturating_sub(1));
            found.push(Located {
                message: message["message"].to_string(),
                file: place["file_name"].to_string(),
                line: number(&place["line_start"]),
                column,
                text: letters.skip(column.saturating_sub(1)).collect(),
            });
        }
    }
    found
}

/// The declarations, such as `cfg(wide)`, that rustc suggests for each `cfg` that it was not told of.
pub fn undeclared_cfgs(printed: &str) -> Vec<String> {
    let warnings = messages(printed).flatten().filter(|message| message.code() == "unexpected_cfgs");
    let declarations = |message: Message| {
        Vec::from_iter(
            message.quoted_in_notes().filter_map(|flag| Some(flag.strip_prefix("--check-cfg=")?.into())),
        )
    };
    warnings.flat_map(declarations).collect()
}

/// Whether a failure is an ordinary Rust mistake, which the host build will probably report too.
pub fn host_fails_too(failure: &str) -> bool {
    let has_line = |start| failure.lines().any(|line| line.trim_start().starts_with(start));
    failure.lines().nth(1).is_some_and(|line| line.starts_with("error"))
        && has_line("--> ")
        && !has_line(HINT)
}
