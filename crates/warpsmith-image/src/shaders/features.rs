//! What a shader may need that not every device has.

/// One thing that a shader needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// Arithmetic on `f64`.
    F64,
    /// Atomics of 64 bits.
    WideAtomics,
    /// Fences, or atomics that acquire or release.
    Ordering,
    /// The device's own operations on 32 lanes. The width of a block must then be a multiple of that.
    Warps,
    /// An instruction that adds to an `f32` atomically.
    AtomicF32,
    /// The same for `f64`.
    AtomicF64,
}

/// A set of features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features(u8);

/// Each with its word in an image, and its description.
const ALL: [(Feature, &str, &str); 6] = [
    (Feature::F64, "f64", "arithmetic on `f64`"),
    (Feature::WideAtomics, "wide-atomics", "atomics of 64 bits"),
    (Feature::Ordering, "ordering", "fences, or atomics that acquire or release"),
    (Feature::Warps, "warps", "warps of 32 lanes"),
    (Feature::AtomicF32, "atomic-f32", "atomic addition of `f32`"),
    (Feature::AtomicF64, "atomic-f64", "atomic addition of `f64`"),
];

impl Feature {
    /// Its name in an image.
    pub fn word(self) -> &'static str {
        ALL[self as usize].1
    }

    pub(super) fn from_word(word: &str) -> Option<Self> {
        ALL.iter().find(|(_, own, _)| *own == word).map(|(feature, ..)| *feature)
    }

    /// Such as `atomics of 64 bits`.
    pub fn description(self) -> &'static str {
        ALL[self as usize].2
    }

    /// Whether it only makes a kernel faster. A shader with such a feature is followed by one that has none.
    pub fn is_for_speed(self) -> bool {
        matches!(self, Self::Warps | Self::AtomicF32 | Self::AtomicF64)
    }
}

impl Features {
    /// Whether the set has it.
    pub fn contains(self, feature: Feature) -> bool {
        self.0 >> feature as u8 & 1 != 0
    }

    /// The set with one more member.
    #[must_use]
    pub fn with(self, feature: Feature) -> Self {
        Self(self.0 | 1 << feature as u8)
    }

    /// The members of the set.
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        ALL.into_iter().map(|(feature, ..)| feature).filter(move |own| self.contains(*own))
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(members: I) -> Self {
        members.into_iter().fold(Self::default(), Self::with)
    }
}
