//! What a kernel expects from its launch, and the text form in which compilers report that.

use std::borrow::Cow;
use std::fmt;

use crate::limits::is_size;
use crate::{Capabilities, Capability, Sm, Team};

/// A kernel's name, parameters and launch requirements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The path of the kernel below its module.
    pub name: Cow<'static, str>,
    /// The symbol in the image.
    pub entry: Cow<'static, str>,
    /// The source file, as its compiler named it, or empty.
    pub file: Cow<'static, str>,
    /// The block shape that every launch must have, if the kernel declares one.
    pub block: Option<[u32; 3]>,
    /// The most threads in a block, if the kernel declares a bound and no shape.
    pub most_threads: Option<usize>,
    /// The shared memory that a launch must provide besides what it asks for itself.
    pub shared_bytes: usize,
    /// The stack that a thread needs besides what its GPU compiler can work out, or 0 for the driver's default.
    pub stack_bytes: usize,
    /// The architecture below which the kernel is left out.
    pub min_arch: Option<Sm>,
    /// Whether it may start before the launch ahead of it has ended, because it waits for that itself. That holds only in
    /// images from [`OVERLAPS_FROM`](Self::OVERLAPS_FROM) on.
    pub overlaps: bool,
    /// For a kernel on tiles, its team on each [path](crate::tile_path).
    pub teams: Vec<Team>,
    /// For a kernel on tiles, the rows that Hopper's copy engine loads at once of each input, and then zeros.
    pub request_rows: Vec<u32>,
    /// What a device must be able to do for it, as far as its compiler tells.
    pub needs: Capabilities,
    /// Its [fast entries](crate::fast), as text. A launch takes the first that it can. An image may hold only some of them.
    pub fast_entries: Vec<String>,
    /// What its compiler has decided for it, in sentences.
    pub remarks: Vec<String>,
    /// The parameters, in order.
    pub params: Cow<'static, [Param]>,
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    /// The name in the source. That of a struct's field is a path, such as `fields.density`.
    pub name: Cow<'static, str>,
    /// How the argument is passed.
    pub kind: ParamKind,
    /// The size of the value, or of one element. It is 0 for a pointer to anything.
    pub size: usize,
    /// The alignment of the value, or of one element.
    pub align: usize,
    /// For another language than Rust, the type of the value or of one element, such as `f32` or `[u8;4]`.
    pub ty: Cow<'static, str>,
}

/// How an argument reaches a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    /// A copy of a value.
    Value,
    /// The address and length of a buffer that is only read.
    Slice,
    /// The address and length of a buffer that is written.
    SliceMut,
    /// The address, width and height of a buffer that is written.
    RowsMut,
    /// The address of a buffer that is only read.
    Pointer,
    /// The address of a buffer that is written.
    PointerMut,
    /// The length of the shared memory that the launch asks for. The caller passes no argument.
    SharedSlice,
    /// Bytes of unknown type: a value or an address.
    Opaque,
    /// The height or the depth of the `RowsMut` before it, which is then in layers. It comes with that argument.
    Side,
    /// 1 if the buffer before it was given, and 0 if it was left out. It comes with that argument.
    Presence,
    /// The address of a zeroed `u32`, in which the blocks meet. They must all run at once. The caller passes no argument.
    GridBarrier,
    /// One of the two values that tell a kernel on tiles about the tensor in the buffer before it. It comes with that argument.
    Layout,
}

/// One entry of an image's own parameter list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// The size in bytes.
    pub size: usize,
    /// The alignment in bytes.
    pub align: usize,
}

/// What one [`Slot`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The bytes of a value.
    Value,
    /// The address of a buffer's first element.
    Start,
    /// The number of elements in a row.
    Width,
    /// The number of elements, or of rows.
    Len,
}

impl ParamKind {
    /// What an argument of this kind puts in an image's parameter list. The macro, the compiler and the drivers all
    /// follow this.
    pub fn parts(self) -> &'static [Part] {
        match self {
            Self::Value | Self::Opaque | Self::Layout => &[Part::Value],
            Self::Pointer | Self::PointerMut | Self::GridBarrier => &[Part::Start],
            Self::Slice | Self::SliceMut => &[Part::Start, Part::Len],
            Self::RowsMut => &[Part::Start, Part::Width, Part::Len],
            Self::SharedSlice | Self::Side | Self::Presence => &[Part::Len],
        }
    }

    /// Whether a launch by name has an argument for it. The launch works out the others by itself.
    pub fn takes_argument(self) -> bool {
        !matches!(self, Self::SharedSlice | Self::Side | Self::Presence | Self::GridBarrier | Self::Layout)
    }

    /// Prebuilt folders hold these words.
    const WORDS: [(Self, &'static str); 12] = [
        (Self::Value, "Value"),
        (Self::Slice, "Slice"),
        (Self::SliceMut, "SliceMut"),
        (Self::RowsMut, "RowsMut"),
        (Self::Pointer, "Pointer"),
        (Self::PointerMut, "PointerMut"),
        (Self::SharedSlice, "SharedSlice"),
        (Self::Opaque, "Opaque"),
        (Self::Side, "Side"),
        (Self::Presence, "Presence"),
        (Self::GridBarrier, "GridBarrier"),
        (Self::Layout, "Layout"),
    ];

    /// The kind that has this word in a signature's text.
    pub fn from_word(word: &str) -> Option<Self> {
        Self::WORDS.into_iter().find(|(_, own)| *own == word).map(|(kind, _)| kind)
    }

    fn word(self) -> &'static str {
        Self::WORDS[self as usize].1
    }
}

impl Param {
    /// What this parameter puts in the image's parameter list. A value of no size puts nothing there.
    pub fn parts(&self) -> &'static [Part] {
        if self.size == 0 && self.kind.parts() == [Part::Value] { &[] } else { self.kind.parts() }
    }

    /// The size and the alignment of each of its [`parts`](Self::parts).
    pub fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        // rustc cannot pass anything aligned to more than 16, so the entry point copies such values.
        let value = Slot { size: self.size, align: self.align.min(16) };
        self.parts()
            .iter()
            .map(move |part| if *part == Part::Value { value } else { Slot { size: 8, align: 8 } })
    }
}

impl Signature {
    /// The first architecture on which a launch can start early.
    pub const OVERLAPS_FROM: Sm = Sm::new(9, 0);

    /// The place of its parameter for the grid's barrier, if it has one.
    pub fn grid_barrier(&self) -> Option<usize> {
        self.params.iter().position(|param| param.kind == ParamKind::GridBarrier)
    }

    /// Whether it is a kernel on tiles.
    pub fn has_tiles(&self) -> bool {
        !self.teams.is_empty() || self.params.iter().any(|param| param.kind == ParamKind::Layout)
    }

    /// That of a kernel of which only the image is known.
    pub fn untyped(entry: &str, slots: impl Iterator<Item = Slot>) -> Self {
        let param = |(index, Slot { size, align }): (usize, Slot)| Param {
            name: index.to_string().into(),
            kind: ParamKind::Opaque,
            size,
            align,
            ty: "".into(),
        };
        Self {
            name: entry.to_owned().into(),
            entry: entry.to_owned().into(),
            file: "".into(),
            block: None,
            most_threads: None,
            shared_bytes: 0,
            stack_bytes: 0,
            min_arch: None,
            overlaps: false,
            teams: Vec::new(),
            request_rows: Vec::new(),
            needs: Capabilities::default(),
            fast_entries: Vec::new(),
            remarks: Vec::new(),
            params: slots.enumerate().map(param).collect(),
        }
    }

    /// The image's own parameter list.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.params.iter().flat_map(Param::slots)
    }

    /// What each entry of that list holds, after the place of its parameter.
    pub fn parts(&self) -> impl Iterator<Item = (usize, Part)> {
        let params = self.params.iter().enumerate();
        params.flat_map(|(place, param)| param.parts().iter().map(move |part| (place, *part)))
    }

    /// A hash of the name, by which a panic on a GPU says which kernel it is in.
    pub fn id(&self) -> u64 {
        hash(&self.name)
    }

    /// Reads what [`Display`](fmt::Display) writes for any number of signatures:
    ///
    /// ```text
    /// kernel NAME ENTRY X Y Z SHARED_BYTES STACK_BYTES MIN_ARCH    (X is 0 and MIN_ARCH is - for none)
    /// param NAME KIND SIZE ALIGN [TYPE]
    /// threads MOST                                                  (if it has a bound)
    /// overlaps                                                      (if it does)
    /// team BLOCKS THREADS SHARED_BYTES                              (for each path of a kernel on tiles)
    /// requests ROWS..                                               (for a kernel on tiles)
    /// needs CAPABILITY..                                            (if it needs any)
    /// fast STATEMENT;..                                             (for each fast entry)
    /// remark TEXT                                                   (for each remark)
    /// file PATH                                                     (if it is known)
    /// ```
    pub fn parse_list(text: &str) -> Result<Vec<Self>, String> {
        let mut list = Vec::new();
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            parse_line(line, &mut list).ok_or_else(|| format!("`{line:.200}` is not part of a signature"))?;
        }
        Ok(list)
    }
}

/// 64-bit FNV-1a.
pub(crate) fn hash(text: &str) -> u64 {
    text.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

fn parse_line(line: &str, list: &mut Vec<Signature>) -> Option<()> {
    if let (word @ ("file" | "fast" | "remark"), text) = line.split_once(' ').unwrap_or((line, "")) {
        let (kernel, text) = (list.last_mut()?, text.to_owned());
        match word {
            "file" => kernel.file = text.into(),
            "fast" => kernel.fast_entries.push(text),
            _ => kernel.remarks.push(text),
        }
        return Some(());
    }
    match line.split(' ').take(10).collect::<Vec<_>>()[..] {
        ["kernel", name, entry, x, y, z, shared_bytes, stack_bytes, min_arch] => {
            let block = [x.parse().ok()?, y.parse().ok()?, z.parse().ok()?];
            list.push(Signature {
                name: name.to_owned().into(),
                entry: entry.to_owned().into(),
                file: "".into(),
                block: (block[0] != 0).then_some(block),
                most_threads: None,
                shared_bytes: shared_bytes.parse().ok().filter(is_size)?,
                stack_bytes: stack_bytes.parse().ok().filter(is_size)?,
                min_arch: if min_arch == "-" { None } else { Some(Sm::parse(min_arch)?) },
                overlaps: false,
                teams: Vec::new(),
                request_rows: Vec::new(),
                needs: Capabilities::default(),
                fast_entries: Vec::new(),
                remarks: Vec::new(),
                params: Vec::new().into(),
            });
        }
        ["param", name, kind, size, align, ref ty @ ..] if ty.len() < 2 => {
            list.last_mut()?.params.to_mut().push(Param {
                name: name.to_owned().into(),
                kind: ParamKind::from_word(kind)?,
                size: size.parse().ok().filter(is_size)?,
                align: align
                    .parse()
                    .ok()
                    .filter(|align: &usize| align.is_power_of_two() && is_size(align))?,
                ty: ty.concat().into(),
            });
        }
        ["threads", most] => list.last_mut()?.most_threads = Some(most.parse().ok()?),
        ["team", blocks, threads, bytes] => list.last_mut()?.teams.push(Team {
            blocks: blocks.parse().ok().filter(|blocks| *blocks > 0)?,
            threads: threads.parse().ok()?,
            shared_bytes: bytes.parse().ok()?,
        }),
        ["requests", ref rows @ ..] => {
            list.last_mut()?.request_rows = rows.iter().map(|own| own.parse().ok()).collect::<Option<_>>()?;
        }
        ["overlaps"] => list.last_mut()?.overlaps = true,
        ["needs", ref words @ ..] => {
            list.last_mut()?.needs =
                words.iter().map(|word| Capability::from_word(word)).collect::<Option<_>>()?;
        }
        // Prebuilt format 1 allowed fewer blocks than a launch asks for, which can change a result.
        ["folds"] => {}
        _ => return None,
    }
    Some(())
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, entry, shared_bytes, stack_bytes, .. } = self;
        let [x, y, z] = self.block.unwrap_or_default();
        let min_arch = self.min_arch.map_or("-".into(), |sm| sm.to_string());
        writeln!(f, "kernel {name} {entry} {x} {y} {z} {shared_bytes} {stack_bytes} {min_arch}")?;
        for Param { name, kind, size, align, ty } in self.params.iter() {
            let (kind, space) = (kind.word(), if ty.is_empty() { "" } else { " " });
            writeln!(f, "param {name} {kind} {size} {align}{space}{ty}")?;
        }
        self.most_threads.map_or(Ok(()), |most| writeln!(f, "threads {most}"))?;
        if self.overlaps {
            writeln!(f, "overlaps")?;
        }
        for Team { blocks, threads, shared_bytes } in &self.teams {
            writeln!(f, "team {blocks} {threads} {shared_bytes}")?;
        }
        if !self.request_rows.is_empty() {
            writeln!(
                f,
                "requests {}",
                Vec::from_iter(self.request_rows.iter().map(u32::to_string)).join(" ")
            )?;
        }
        if self.needs != Capabilities::default() {
            writeln!(f, "needs {}", Vec::from_iter(self.needs.iter().map(Capability::word)).join(" "))?;
        }
        self.fast_entries.iter().try_for_each(|entry| writeln!(f, "fast {entry}"))?;
        self.remarks.iter().try_for_each(|remark| writeln!(f, "remark {remark}"))?;
        if self.file.is_empty() { Ok(()) } else { writeln!(f, "file {}", self.file) }
    }
}
