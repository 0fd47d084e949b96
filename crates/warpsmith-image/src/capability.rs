//! What only some devices can do.

use std::fmt;

/// Something that a kernel may need, and that not every device has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Capability {
    /// Arithmetic on `f64`.
    F64,
    /// Atomic operations on 64 bits.
    WideAtomics,
    /// Recursion, and calls through pointers, which formatting uses too.
    DynamicCalls,
    /// A barrier for all the blocks of a launch.
    GridBarrier,
    /// Subnormal floats in arithmetic. A device without this may take them for zero, and refuses no kernel for that.
    Subnormals,
    /// A promise that a block which has started goes on while others wait for it in a loop. No kernel is refused for this either.
    BlockProgress,
}

/// A set of capabilities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capabilities(u8);

/// Each with its word in a signature, and its description.
const ALL: [(Capability, &str, &str); 6] = [
    (Capability::F64, "f64", "arithmetic on `f64`"),
    (Capability::WideAtomics, "wide-atomics", "atomics of 64 bits"),
    (Capability::DynamicCalls, "dynamic-calls", "recursion or calls through pointers"),
    (Capability::GridBarrier, "grid-barrier", "a `GridBarrier`"),
    (Capability::Subnormals, "subnormals", "subnormal floats"),
    (Capability::BlockProgress, "block-progress", "progress of blocks that others wait for"),
];

impl Capability {
    pub(crate) fn word(self) -> &'static str {
        ALL[self as usize].1
    }

    pub(crate) fn from_word(word: &str) -> Option<Self> {
        ALL.iter().find(|(_, own, _)| *own == word).map(|(capability, ..)| *capability)
    }
}

impl Capabilities {
    /// Every capability that there is.
    pub const ALL: Self = Self((1 << ALL.len()) - 1);

    /// Whether the set has it.
    pub fn contains(self, capability: Capability) -> bool {
        self.0 >> capability as u8 & 1 != 0
    }

    /// The members of the set.
    pub fn iter(self) -> impl Iterator<Item = Capability> {
        ALL.into_iter().map(|(capability, ..)| capability).filter(move |own| self.contains(*own))
    }
}

impl FromIterator<Capability> for Capabilities {
    fn from_iter<I: IntoIterator<Item = Capability>>(members: I) -> Self {
        Self(members.into_iter().fold(0, |set, capability| set | 1 << capability as u8))
    }
}

/// Such as ``arithmetic on `f64` ``.
impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(ALL[*self as usize].2)
    }
}
