use warpsmith::device::Pod;

/// What a stretch of days has earned. A *streak* is any number of neighbouring days.
#[derive(Clone, Copy, Debug, PartialEq, Pod)]
#[repr(C)]
pub struct Period {
    pub total: i32,
    /// The most that a streak has earned which starts on the first day.
    pub opening: i32,
    /// The most that a streak has earned which ends on the last day.
    pub closing: i32,
    /// The most that any streak has earned.
    pub best: i32,
}

impl Period {
    pub const EMPTY: Self = Self::day(0);

    pub const fn day(gain: i32) -> Self {
        let best = if gain > 0 { gain } else { 0 };
        Self { total: gain, opening: best, closing: best, best }
    }

    /// This period followed by the `next`. The operator is associative, and is not commutative.
    pub fn then(self, next: Self) -> Self {
        Self {
            total: self.total + next.total,
            opening: self.opening.max(self.total + next.opening),
            closing: next.closing.max(self.closing + next.total),
            best: self.best.max(next.best).max(self.closing + next.opening),
        }
    }
}
