//! Reads a list of architectures in the spellings of nvcc, CMake and PyTorch.

use std::fmt;

use super::{Arch, Gfx, Sm, Suffix};
use crate::limits::MOST_ARCHS;

/// One entry of an architecture list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArchRequest {
    /// A named architecture.
    One(Arch, Code),
    /// `native`: the GPUs of the build machine.
    Native,
    /// `all`: every architecture in common use.
    All,
}

/// Which kinds of code to embed for an architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    /// Portable code, and machine code too if an assembler is installed.
    Both,
    /// Portable code only: `90-virtual`, `compute_90`.
    Virtual,
    /// Machine code only: `90-real`.
    Real,
}

/// A token that names no usable architecture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArchError {
    token: String,
    origin: String,
    reason: String,
}

/// Reads a list separated by spaces, commas or semicolons. `origin` tells the user where it came from.
pub fn parse_archs(list: &str, origin: &str) -> Result<Vec<ArchRequest>, ArchError> {
    let mut requests = Vec::new();
    let is_separator = |c: char| c.is_whitespace() || ",;\"'“”‘’\u{feff}".contains(c);
    for token in list.split(is_separator).filter(|token| !token.is_empty()) {
        let refuse = |reason| ArchError { token: format!("{token:.200}"), origin: origin.into(), reason };
        let request = parse_one(&token.to_ascii_lowercase()).map_err(refuse)?;
        if !requests.contains(&request) {
            requests.push(request);
        }
        if requests.len() > MOST_ARCHS {
            return Err(refuse(format!(
                "a list may name {MOST_ARCHS} architectures. Name fewer, or write `all`"
            )));
        }
    }
    Ok(requests)
}

fn parse_one(token: &str) -> Result<ArchRequest, String> {
    match token {
        "native" => return Ok(ArchRequest::Native),
        "all" => return Ok(ArchRequest::All),
        "vulkan" => return Ok(ArchRequest::One(Arch::Vulkan, Code::Both)),
        "metal" => return Ok(ArchRequest::One(Arch::Metal, Code::Both)),
        _ => {}
    }
    if let Some(gfx) = Gfx::parse(token) {
        return Ok(ArchRequest::One(Arch::Gfx(gfx), Code::Both));
    }
    let bare = if token.starts_with("compute_") { Code::Virtual } else { Code::Both };
    let (name, code) = [("-real", Code::Real), ("-virtual", Code::Virtual), ("+ptx", Code::Both)]
        .into_iter()
        .find_map(|(ending, code)| Some((token.strip_suffix(ending)?, code)))
        .unwrap_or((token, bare));
    let sm = Sm::parse(name).ok_or(
        "this is not a GPU architecture. Write sm_90, 9.0 or 90a for NVIDIA's nvptx64, gfx942 for AMD's amdgpu, or one \
         of `vulkan`, `metal`, `native` and `all`. The CPU needs no entry",
    )?;
    let plain = Sm::new(sm.major, sm.minor);
    match sm.suffix {
        _ if sm < Sm::FLOOR => Err(format!(
            "{plain} is below the floor of sm_70 and PTX 7.0. Either name sm_70 or later, or leave it out \
             and such a machine runs the kernels on its CPU"
        )),
        Suffix::Exact if sm.major < 9 => Err(format!("the `a` suffix starts at sm_90a. Write {plain}")),
        Suffix::Family if sm.major < 10 => Err(format!("the `f` suffix starts at sm_100f. Write {plain}")),
        _ => Ok(ArchRequest::One(Arch::Sm(sm), code)),
    }
}

impl fmt::Display for ArchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` in {}: {}", self.token, self.origin, self.reason)
    }
}

impl std::error::Error for ArchError {}
