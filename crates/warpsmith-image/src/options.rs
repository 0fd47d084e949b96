//! What `#[kernel]` tells the compiler besides a kernel's signature.

use std::fmt;

use crate::Signature;

/// The options of a Rust kernel that shape its code, and that no launch needs to know.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelOptions {
    /// The line of the kernel in its file.
    pub line: u32,
    /// How many blocks must fit a multiprocessor, or 0.
    pub min_blocks: u32,
    /// How many blocks form a cluster, or 0.
    pub cluster: u32,
    /// Whether multiplies and adds may be fused.
    pub fuses: bool,
    /// The places of the tensor maps among the parameters.
    pub tensor_maps: Vec<usize>,
}

const START: &str = "options";

impl KernelOptions {
    /// Reads any number of kernels, each as what [`Display`](fmt::Display) writes and then its signature.
    ///
    /// ```text
    /// options line 12 min_blocks 2 cluster 1 fuses 1 tensor_map 0    (any pair may be left out)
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
        let Self { line, min_blocks, cluster, fuses, tensor_maps } = self;
        write!(
            f,
            "{START} line {line} min_blocks {min_blocks} cluster {cluster} fuses {}",
            u8::from(*fuses)
        )?;
        tensor_maps.iter().try_for_each(|index| write!(f, " tensor_map {index}"))?;
        writeln!(f)
    }
}
