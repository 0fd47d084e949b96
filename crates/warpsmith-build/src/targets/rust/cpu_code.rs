//! Compiles modules of Rust kernels for the CPU, into libraries that the program links.
//!
//! The compiler reads the bitcode that it read for NVIDIA's GPUs, so this takes no further run of rustc.

use std::fs;

use warpsmith_compiler::{CpuArch, Effort, Processor};
use warpsmith_image::Vendor;

use super::{RustTarget, parts};
use crate::cache::{Cache, Key};
use crate::error::IoContext;
use crate::pipeline::Outcome;
use crate::units::Unit;
use crate::{ComputeTarget, cargo, parallel};

const VARIABLE: &str = "WARPSMITH_CPU_CODE";

/// A module's code for the CPU.
pub struct CpuCode {
    /// That of the library. It is a hash, so no other code in a program has it.
    pub name: String,
    /// The object of each part of the module, with the name of its one function.
    objects: Vec<(String, Vec<u8>)>,
}

/// Gives each module of Rust its code, or a reason why it has none. `target` is the one for NVIDIA.
pub fn add(target: &RustTarget, units: &[Unit], outcomes: &mut [Outcome]) -> Result<(), String> {
    let is_wanted = |&index: &usize| {
        let (unit, outcome) = (&units[index], &outcomes[index]);
        unit.is_rust()
            && unit.target.vendor() == Vendor::Nvidia
            && outcome.failure.is_none()
            && !outcome.images.is_empty()
    };
    let mut wanted = Vec::from_iter((0..units.len()).filter(is_wanted));
    let choice = match (effort()?, arch()) {
        _ if wanted.is_empty() => return Ok(()),
        (None, _) => Err(format!("{VARIABLE} is `none`")),
        _ if target.find_compiler().is_none() => Err("the build had no compiler for Rust kernels".into()),
        (_, None) => Err("the compiler makes CPU code only for Linux on x86-64 and AArch64".into()),
        (Some(effort), Some(arch)) => Ok((arch, effort)),
    };
    let (arch, effort) = match choice {
        Ok(choice) => choice,
        Err(why) => {
            for index in wanted {
                let kernels = outcomes[index].interface().unwrap_or_default().kernels;
                let note = format!("On the CPU it runs the host's compile, because {why}");
                outcomes[index]
                    .notes
                    .extend(kernels.iter().map(|kernel| (kernel.name.to_string(), note.clone())));
            }
            return Ok(());
        }
    };
    // The largest file takes longest, so it starts first.
    wanted.sort_by_key(|&index| std::cmp::Reverse(outcomes[index].images[0].bytes.len()));
    let results = parallel::map(&wanted, |&index| build(target, &units[index], arch, effort));
    for (index, result) in wanted.into_iter().zip(results) {
        let outcome = &mut outcomes[index];
        match result {
            Ok((code, notes)) => {
                // Part 0 has notes on its own symbols.
                let code_name = outcome.cpu_code.insert(code).name.clone();
                let notes = notes
                    .lines()
                    .filter_map(|line| line.split_once('\t'))
                    .filter(|(name, _)| !name.starts_with(&code_name));
                outcome
                    .notes
                    .extend(notes.map(|(kernel, note)| (kernel.into(), format!("On the CPU it {note}"))));
            }
            Err(why) => outcome.miss_cpu_code(why),
        }
    }
    Ok(())
}

/// What the variable asks for, or else what suits the profile.
fn effort() -> Result<Option<Effort>, String> {
    let Some(name) = cargo::env(VARIABLE).filter(|name| !name.is_empty()) else {
        let is_optimised = cargo::unwatched_env("OPT_LEVEL").is_some_and(|level| level != "0");
        return Ok(Some(if is_optimised { Effort::Fast } else { Effort::Quick }));
    };
    match Effort::ALL.into_iter().find(|(_, own)| name == *own) {
        None if name != "none" => Err(format!(
            "{VARIABLE} is `{}`. Set it to `quick`, `fast` or `none`, or unset it",
            name.display()
        )),
        found => Ok(found.map(|(effort, _)| effort)),
    }
}

fn arch() -> Option<CpuArch> {
    let is = |name: &str, value| {
        cargo::unwatched_env(&format!("CARGO_CFG_TARGET_{name}")).is_some_and(|own| own == value)
    };
    // The compiler takes the layout of what it shares with the driver from its own build.
    let is_alike = is("POINTER_WIDTH", "64") && is("ENDIAN", "little") && cfg!(target_pointer_width = "64");
    CpuArch::ALL
        .into_iter()
        .find(|(_, name)| is("ARCH", name) && is("OS", "linux") && is_alike)
        .map(|(arch, _)| arch)
}

/// Returns the code with the compiler's notes.
fn build(
    target: &RustTarget,
    unit: &Unit,
    arch: CpuArch,
    effort: Effort,
) -> Result<(CpuCode, String), String> {
    let toolchain = target.toolchain()?;
    // The name stays the same through edits, since the parts that the cache holds have it in them.
    let key = Key::new("cpu").with(target.identity().unwrap_or_default()).with([arch as u8, effort as u8]);
    let key = key.with_all(&unit.flags).with(unit.path.as_os_str().as_encoded_bytes());
    let key = key.with(cargo::unwatched_env("CARGO_MANIFEST_DIR").unwrap_or_default().as_encoded_bytes());
    let name = format!("warpsmith_{}", key.hex());
    // The key is of the source, as an image's is. Bitcode is not shared between builds of the libraries.
    let digest = unit.digest()?;
    let key =
        digest.as_ref().map_or_else(|| key.clone().with_file(&unit.path), |digest| key.clone().with(digest));
    let entry = Cache::get()?.get_or_create(&key, |folder| {
        let (bitcode, work) = (target.bitcode(toolchain, &unit.path, &unit.flags)?, folder.join("work"));
        fs::create_dir(&work).cannot("create", &work)?;
        let processor = Processor::Cpu { arch, effort, symbol: name.clone() };
        let parts = parts::compile(toolchain, &bitcode, &processor, &work).map_err(|error| error.message)?;
        let numbers = String::from_iter(parts.iter().map(|part| format!("{}\n", part.number)));
        (parts.iter().try_for_each(|part| fs::write(folder.join(format!("{}.o", part.number)), &part.image)))
            .and_then(|()| {
                fs::write(folder.join("notes"), String::from_iter(parts.iter().map(|part| &*part.notes)))
            })
            .and_then(|()| fs::write(folder.join("parts"), numbers))
            .and_then(|()| fs::remove_dir_all(&work))
            .cannot("write in", folder)?;
        let mut inputs = bitcode.entry.inputs.clone();
        inputs.iter_mut().for_each(|inputs| inputs.files.extend(digest.is_none().then(|| unit.path.clone())));
        Ok(inputs)
    })?;
    let text = |file| fs::read_to_string(entry.folder.join(file)).cannot("read in", &entry.folder);
    let object = |number| {
        let bytes = fs::read(entry.folder.join(format!("{number}.o"))).cannot("read in", &entry.folder)?;
        Ok((format!("{name}_{number}"), bytes))
    };
    let objects = text("parts")?.lines().map(object).collect::<Result<_, String>>()?;
    Ok((CpuCode { name, objects }, text("notes")?))
}

impl CpuCode {
    /// The names of the functions that lead to the kernels.
    pub fn functions(&self) -> impl Iterator<Item = &str> {
        self.objects.iter().map(|(name, _)| &**name)
    }

    /// The static library. GNU ld needs the index of symbols that comes first.
    pub fn archive(&self) -> Vec<u8> {
        const START: &[u8] = b"!<arch>\n";
        let member = |name: &str, content: &[u8]| {
            let header = format!("{name:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 644, content.len());
            [header.as_bytes(), content, &b"\n"[..content.len() % 2]].concat()
        };
        let members = Vec::from_iter(
            self.objects
                .iter()
                .enumerate()
                .map(|(place, (_, object))| member(&format!("kernels{place}.o/"), object)),
        );
        let index = |first: usize| {
            let places = members.iter().scan(first, |at, own| Some(std::mem::replace(at, *at + own.len())));
            let numbers =
                [members.len()].into_iter().chain(places).flat_map(|number| (number as u32).to_be_bytes());
            let names = self.functions().flat_map(|name| name.bytes().chain([0]));
            member("/", &Vec::from_iter(numbers.chain(names)))
        };
        [START, &index(START.len() + index(0).len()), &members.concat()].concat()
    }
}
