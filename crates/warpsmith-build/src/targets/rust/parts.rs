//! Runs Warpsmith's compiler on a module, and takes from the cache those parts of it that have not changed.

use std::fs;
use std::path::{Path, PathBuf};

use warpsmith_compiler::{Error, ErrorKind, Goal, Job, NOTES, Processor, SIGNATURES, parts_beside};

use super::libraries;
use super::module::Bitcode;
use super::toolchain::Toolchain;
use crate::cache::{Cache, Inputs, room};
use crate::error::IoContext;
use crate::parallel;

/// What the compiler has made of a part, or of a whole module.
pub struct Part {
    pub number: usize,
    pub image: Vec<u8>,
    pub signatures: String,
    pub notes: String,
}

/// The job that takes `bitcode` to this goal.
pub fn job(bitcode: &Bitcode, processor: &Processor, goal: Goal, input: PathBuf, output: PathBuf) -> Job {
    let (processor, library) = (processor.clone(), bitcode.library.clone());
    Job::Module { goal, output, processor, depth: bitcode.depth, input, library }
}

/// Compiles the module, with `folder` for its work. A small module is one part.
pub fn compile(
    toolchain: &Toolchain,
    bitcode: &Bitcode,
    processor: &Processor,
    folder: &Path,
) -> Result<Vec<Part>, Error> {
    let system = |message| Error { kind: ErrorKind::System, message };
    let whole = folder.join("whole.image");
    job(bitcode, processor, Goal::ImageOrParts, bitcode.file(), whole.clone()).run(&toolchain.llvm)?;
    let parts = parts_beside(&whole);
    if parts.is_empty() {
        return Ok(vec![Part::read(0, &whole).map_err(system)?]);
    }
    let key = libraries::device_key(toolchain).with(format!("part {processor:?}"));
    let compile = |(number, text): &(usize, PathBuf)| {
        let key =
            key.clone().with(number.to_le_bytes()).with(fs::read(text).cannot("read", text).map_err(system)?);
        let mut kind = ErrorKind::System;
        let entry = Cache::get().and_then(|cache| {
            cache.get_or_create(&key, |folder| {
                let job =
                    job(bitcode, processor, Goal::Part(*number), text.clone(), folder.join("part.image"));
                job.run(&toolchain.llvm)
                    .inspect_err(|error| kind = error.kind)
                    .map_err(|error| error.message)?;
                room::check(folder).map(|()| Some(Inputs::default()))
            })
        });
        let entry = entry.map_err(|message| Error { kind, message })?;
        Part::read(*number, &entry.folder.join("part.image")).map_err(system)
    };
    parallel::map(&parts, compile).into_iter().collect()
}

impl Part {
    fn read(number: usize, path: &Path) -> Result<Self, String> {
        let beside =
            |extension| fs::read_to_string(path.with_extension(extension)).cannot("read beside", path);
        let image = fs::read(path).cannot("read", path)?;
        Ok(Self { number, image, signatures: beside(SIGNATURES)?, notes: beside(NOTES)? })
    }
}
