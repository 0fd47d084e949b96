//! What `#[kernel]` tells the compiler besides a kernel's signature.

use std::fmt;

use crate::{Signature, Sm, Suffix};

/// The options of a Rust kernel that shape its code, and that no launch needs to know.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelOptions {
    /// The line of the kernel in its file.
    pub line: u32,
    /// How many blocks must fit a multiprocessor, or 0.
    pub min_blocks: u32,
    /// How many blocks form a cluster, or 0.
    pub cluster: u32,
    /// For a kernel on tiles, the threads of a block on each [path](tile_path). Other kernels have zeros.
    pub team_threads: [u32; 3],
    /// Whether multiplies and adds may be fused.
    pub fuses: bool,
    /// The places of the tensor maps among the parameters.
    pub tensor_maps: Vec<usize>,
}

const START: &str = "options";

/// The architectures from which a kernel on tiles has code of their own, the newest first.
pub const TILE_ARCHS: [Sm; 2] = [Sm { major: 9, minor: 0, suffix: Suffix::Exact }, Sm::new(8, 0)];

/// The path that a kernel on tiles takes in an image: the place of the first of [`TILE_ARCHS`] that it provides, or else 2.
pub fn tile_path(provides: impl Fn(Sm) -> bool) -> usize {
    TILE_ARCHS.into_iter().take_while(|arch| !provides(*arch)).count()
}

impl KernelOptions {
    /// Whether it is a `#[kernel(tiles)]`.
    pub fn has_tiles(&self) -> bool {
        self.team_threads != [0; 3]
    }

    /// Reads any number of kernels, each as what [`Display`](fmt::Display) writes and then its signature.
    ///
    /// ```text
    /// options line 12 min_blocks 2 cluster 1 fuses 1 hopper 384 ampere 384 portable 128 tensor_map 0    (any pair may be left out)
    /// ```
    pub fn parse_with_signatures(text: &str) -> Result<Vec<(Self, Signature)>, String> {
        let (own, others): (Vec<_>, Vec<_>) = text.lines().partition(|line| line.starts_with(START));
        let signatures = Signature::parse_list(&others.join("\n"))?;
        let options = own.iter().map(|line| Self::parse(line)).collect::<Option<Vec<_>>>();
        let options = options.filter(|options| options.len() == signatures.len());
        Ok(options.ok_or("each kernel needs one line of options")?.into_iter().zip(signatures).collect())
    }

    fn parse(line: &str) -> Option<Self> {
        let (mut options, mut words) = (Self::default(), line.split_whitespace().skip(1));
        while let Some(name) = words.next() {
            match (name, words.next()?.parse().ok()?) {
                ("line", line) => options.line = line,
                ("min_blocks", blocks) => options.min_blocks = blocks,
                ("cluster", blocks) => options.cluster = blocks,
                ("hopper", threads) => options.team_threads[0] = threads,
                ("ampere", threads) => options.team_threads[1] = threads,
                ("portable", threads) => options.team_threads[2] = threads,
                ("fuses", flag) => options.fuses = flag != 0,
                ("tensor_map", index) => options.tensor_maps.push(index as usize),
                _ => return None,
            }
        }
        Some(options)
    }
}

impl fmt::Display for KernelOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, min_blocks, cluster, team_threads: [hopper, ampere, portable], fuses, tensor_maps } =
            self;
        write!(
            f,
            "{START} line {line} min_blocks {min_blocks} cluster {cluster} fuses {}",
            u8::from(*fuses)
        )?;
        if self.has_tiles() {
            write!(f, " hopper {hopper} ampere {ampere} portable {portable}")?;
        }
        tensor_maps.iter().try_for_each(|index| write!(f, " tensor_map {index}"))?;
        writeln!(f)
    }
}
