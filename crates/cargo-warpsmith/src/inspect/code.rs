//! Prints PTX or SASS.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use warpsmith_build::{ComputeTarget, PtxasTarget, tooling};
use warpsmith_image::{Format, Image};

use super::gpu::Gpu;
use super::{Kernel, resources};
use crate::failure::{Exit, IoContext, Result};
use crate::output;

/// With `only_kernels`, the rest of each image is left out.
pub fn print(kernels: &[Kernel], gpu: Option<Gpu>, as_sass: bool, only_kernels: bool) -> Result {
    let mut images = Vec::<(&str, &Image, HashSet<&str>)>::new();
    for kernel in kernels {
        for (image, entry) in wanted(kernel, as_sass) {
            let place =
                images.iter().rposition(|(_, other, _)| std::ptr::eq(*other, image)).unwrap_or(images.len());
            if place == images.len() {
                images.push((kernel.found.whole.name(), image, HashSet::new()));
            }
            images[place].2.insert(entry);
        }
    }
    let refusal =
        kernels.iter().find_map(|kernel| kernel.choice.clone()?.err()).map(|why| Exit::Finding.because(why));
    if images.is_empty() {
        let why = if as_sass {
            "there is no code for NVIDIA GPUs"
        } else {
            "there is no PTX. For a cubin, use `--sass`"
        };
        return Err(refusal.unwrap_or(why.to_owned().into()));
    }

    let ptxas = PtxasTarget::new();
    for (module, image, entries) in &images {
        let (note, text) = match as_sass {
            true => sass(image, gpu, &ptxas)?,
            false => (String::new(), String::from_utf8_lossy(image.bytes()).into()),
        };
        let text = match (only_kernels, as_sass) {
            (false, _) => text,
            (true, true) => sections(&text, entries),
            (true, false) => entries_of(&text, entries),
        };
        output::print(&format!(
            "// {module}, {image}{note}\n{}\n",
            text.trim_start_matches('\u{feff}').trim_end_matches(['\0', '\n'])
        ))?;
    }
    refusal.map_or(Ok(()), Err)
}

/// The images whose code is shown, each with the kernel's symbol there.
fn wanted<'a>(
    kernel: &'a Kernel,
    as_sass: bool,
) -> impl Iterator<Item = (&'static Image, &'static str)> + 'a {
    let is_ptx = |image: &Image| matches!(image.format(), Format::Ptx(_));
    let is_cubin = |image: &Image| matches!(image.format(), Format::Cubin(_));
    let has_cubin = move |image: &Image| {
        kernel.images.iter().any(|(other, _)| is_cubin(other) && other.arch() == image.arch())
    };
    let is_wanted = move |image: &Image| match (&kernel.choice, as_sass) {
        (Some(Err(_)), _) => false,
        (Some(Ok(_)), true) => kernel.is_chosen(image) && (is_ptx(image) || is_cubin(image)),
        // A chosen cubin was made of the PTX of its architecture.
        (Some(Ok(chosen)), false) => is_ptx(image) && image.arch() == chosen.arch(),
        (None, true) => is_cubin(image) || is_ptx(image) && !has_cubin(image),
        (None, false) => is_ptx(image),
    };
    kernel
        .images
        .iter()
        .filter(move |(image, _)| is_wanted(image))
        .map(|&(image, signature)| (image, &*signature.entry))
}

/// Returns a note on how it was made, too.
fn sass(image: &Image, gpu: Option<Gpu>, ptxas: &PtxasTarget) -> Result<(String, String)> {
    let (is_ptx, missing) = (matches!(image.format(), Format::Ptx(_)), |why| Exit::MissingTool.because(why));
    let nvdisasm = tooling::cuda_tool("nvdisasm").map_err(missing)?;
    if is_ptx && ptxas.find_compiler().is_none() {
        return Err(missing(ptxas.why_missing()));
    }
    let cubin = resources::machine_code(image, gpu.and_then(Gpu::sm), ptxas)?;
    let output = Command::new(&nvdisasm)
        .arg("--print-code")
        .arg(&cubin.path)
        .output()
        .cannot("run", Path::new(&nvdisasm))?;
    if !output.status.success() {
        return Err(format!(
            "nvdisasm cannot read {image}: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        )
        .into());
    }
    let note = if is_ptx { format!(", assembled for {}", cubin.arch) } else { String::new() };
    Ok((note, String::from_utf8_lossy(&output.stdout).into()))
}

/// nvdisasm starts each section with a line of dashes around its name.
fn sections(sass: &str, entries: &HashSet<&str>) -> String {
    let mut is_inside = false;
    let lines = sass.split_inclusive('\n').filter(|line| {
        if line.starts_with("//-----") {
            is_inside = line
                .split_whitespace()
                .any(|word| word.strip_prefix(".text.").is_some_and(|name| entries.contains(name)));
        }
        is_inside
    });
    lines.collect()
}

/// An entry ends where its outermost braces close. Inline PTX can put a brace of its own at the start of a line.
fn entries_of(ptx: &str, entries: &HashSet<&str>) -> String {
    let (mut kept, mut depth) = (String::new(), None);
    for line in ptx.split_inclusive('\n') {
        let code = line.split("//").next().unwrap_or(line);
        let name = code
            .split_once(".entry")
            .and_then(|(_, rest)| rest.trim_start().split(['(', ' ', '\r', '\n']).next());
        depth = depth.or(name.filter(|name| entries.contains(name)).map(|_| 0));
        let Some(before) = depth else { continue };
        kept += line;
        let (opened, closed) = (code.matches('{').count(), code.matches('}').count());
        depth = Some((before + opened).saturating_sub(closed)).filter(|&now| now > 0 || closed == 0);
    }
    kept
}
