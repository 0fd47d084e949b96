//! Reads from a cubin what it is for and what its kernels use.
//!
//! NVIDIA does not document this. The names are those that nvdisasm prints, and the tests compare with `ptxas -v`.

use std::collections::HashMap;

use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolIndex};
use warpsmith_image::{CudaVersion, Sm};

use super::resources::Resources;

const EM_CUDA: u16 = 190;
const EIATTR_MIN_STACK_SIZE: u8 = 0x12;
const EIATTR_REGCOUNT: u8 = 0x2f;
const EIATTR_ANNOTATIONS: u8 = 0x55;
/// From sm_90 on, a kernel's shared section starts with what the system keeps for itself.
const RESERVED_SHARED: u64 = 1024;
/// The first that is known to mark each spill.
const MARKS_SPILLS: CudaVersion = CudaVersion(13, 0);

pub struct Cubin<'a> {
    pub arch: Sm,
    pub toolkit: CudaVersion,
    file: ElfFile64<'a, LittleEndian>,
}

impl<'a> Cubin<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let file = ElfFile64::<LittleEndian>::parse(bytes).ok()?;
        let header = Some(file.elf_header()).filter(|header| header.e_machine(LittleEndian) == EM_CUDA)?;
        // Newer files note the assembler's banner and arguments. Only those tell sm_100f from sm_100a.
        let note = file.section_by_name(".note.nv.tkinfo").and_then(|section| section.data().ok());
        let note = String::from_utf8_lossy(note.unwrap_or_default());
        let after = |start: &str| note.split_once(start)?.1.split([' ', ',', '\0']).next();
        let flags = header.e_flags(LittleEndian);
        let number = if header.e_ident().abi_version >= 8 { flags >> 8 & 0xff } else { flags & 0xff };
        let older = Some(header.e_version(LittleEndian)).filter(|version| (100..200).contains(version));
        Some(Self {
            arch: after("-arch ").and_then(Sm::parse).unwrap_or(Sm::new(number / 10, number % 10)),
            toolkit: after("release ").and_then(CudaVersion::parse).unwrap_or(
                older.map_or(CudaVersion(11, 0), |version| CudaVersion(version / 10, version % 10)),
            ),
            file,
        })
    }

    /// By each kernel's symbol.
    pub fn resources(&self) -> HashMap<String, Resources> {
        let sections = HashMap::<_, _>::from_iter(
            self.file.sections().filter_map(|section| Some((section.name().ok()?, section))),
        );
        let data =
            |name: &str| sections.get(name).and_then(|section| section.data().ok()).unwrap_or_default();
        let mut kernels = HashMap::<String, Resources>::new();
        for (tag, value) in attributes(data(".nv.info")) {
            let Some(&[symbol, number]) = words(value).get(..2) else { continue };
            let Ok(name) =
                self.file.symbol_by_index(SymbolIndex(symbol as usize)).and_then(|symbol| symbol.name())
            else {
                continue;
            };
            match tag {
                EIATTR_REGCOUNT => kernels.entry(name.into()).or_default().registers = Some(number.into()),
                // Recursion makes it unknown.
                EIATTR_MIN_STACK_SIZE if number != u32::MAX => {
                    kernels.entry(name.into()).or_default().stack_bytes = Some(number.into())
                }
                _ => {}
            }
        }
        for (name, own) in &mut kernels {
            let shared = sections.get(&*format!(".nv.shared.{name}")).map_or(0, ObjectSection::size);
            let reserved =
                if self.arch.major >= 9 && shared >= RESERVED_SHARED { RESERVED_SHARED } else { 0 };
            own.shared_bytes = Some(shared - reserved);
            let spills = spills(data(&format!(".nv.info.{name}")), data(&format!(".text.{name}")));
            if spills != [0; 2] || self.toolkit >= MARKS_SPILLS || own.stack_bytes == Some(0) {
                [own.spill_store_bytes, own.spill_load_bytes] = spills.map(Some);
            }
        }
        kernels
    }
}

/// The bytes that the marked instructions store and load.
fn spills(info: &[u8], code: &[u8]) -> [u64; 2] {
    const SPILL_OR_REFILL: u32 = 1;
    const OPCODES: [u128; 2] = [0x387, 0x983];
    const WIDTHS: [u64; 8] = [1, 1, 2, 2, 4, 8, 16, 32];
    let marks =
        attributes(info).filter(|(tag, _)| *tag == EIATTR_ANNOTATIONS).flat_map(|(_, value)| words(value));
    let mut bytes = [0; 2];
    for &[_, offset] in
        Vec::from_iter(marks).as_chunks().0.iter().filter(|[kind, _]| *kind == SPILL_OR_REFILL)
    {
        let Some(&instruction) = code.get(offset as usize..).and_then(<[u8]>::first_chunk) else { continue };
        let instruction = u128::from_le_bytes(instruction);
        if let Some(side) = OPCODES.iter().position(|&opcode| instruction & 0xfff == opcode) {
            bytes[side] += WIDTHS[(instruction >> 73 & 7) as usize];
        }
    }
    bytes
}

/// Each is a format, a tag and two bytes, which in format 4 are the length of the value that follows.
fn attributes(mut bytes: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let (&[format, tag, low, high], rest) = bytes.split_first_chunk()?;
        let value;
        (value, bytes) =
            rest.split_at_checked(if format == 4 { u16::from_le_bytes([low, high]).into() } else { 0 })?;
        Some((tag, value))
    })
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}
