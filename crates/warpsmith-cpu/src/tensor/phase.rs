//! The state of a `Barrier`. As on a GPU, it lies in the barrier's own 8 bytes of shared memory.

/// The bits of a count of arrivals. A count of bytes has as many, and a sign.
const BITS: u32 = 20;
const MOST: u32 = (1 << BITS) - 1;

/// A barrier's current phase.
#[derive(Clone, Copy)]
pub(crate) struct Phase {
    /// The lowest bit of its number.
    pub parity: u32,
    /// The arrivals that each phase takes.
    arrivals: u32,
    /// The arrivals that have yet to come.
    pub pending: u32,
    /// The bytes that were announced, less those that have landed.
    pub bytes: i64,
}

impl Phase {
    #[track_caller]
    pub fn first(arrivals: u32) -> Self {
        assert!(matches!(arrivals, 1..=MOST), "a barrier takes 1 to {MOST} arrivals, and not {arrivals}");
        Self { parity: 0, arrivals, pending: arrivals, bytes: 0 }
    }

    /// A block's shared memory starts as zeros.
    pub fn is_set_up(self) -> bool {
        self.arrivals > 0
    }

    /// The state after some arrivals, and after bytes have been announced or, if they are negative, have landed.
    #[track_caller]
    pub fn after(self, arrivals: u32, bytes: i64) -> Self {
        assert!(
            arrivals <= self.pending,
            "this barrier's phase already has all its {} arrivals, and waits only for bytes",
            self.arrivals
        );
        let (pending, bytes) = (self.pending - arrivals, self.bytes + bytes);
        assert!(bytes.abs() <= MOST.into(), "a barrier's phase counts {MOST} bytes at most");
        match (pending, bytes) {
            (0, 0) => Self { parity: self.parity ^ 1, pending: self.arrivals, bytes, ..self },
            _ => Self { pending, bytes, ..self },
        }
    }

    /// # Safety
    ///
    /// `shared` is a block's shared memory, which has 8 aligned bytes at the offset `barrier`.
    pub unsafe fn read(shared: *const u8, barrier: u32) -> Self {
        // SAFETY: passed on from the caller.
        let word = unsafe { shared.add(barrier as usize).cast::<i64>().read() };
        let count = |shift: u32| (word >> shift) as u32 & MOST;
        Self {
            parity: count(0) & 1,
            arrivals: count(1),
            pending: count(1 + BITS),
            bytes: word >> (1 + 2 * BITS),
        }
    }

    /// # Safety
    ///
    /// As for [`read`](Self::read).
    pub unsafe fn write(self, shared: *mut u8, barrier: u32) {
        let counts = (self.bytes << BITS | i64::from(self.pending)) << BITS | i64::from(self.arrivals);
        // SAFETY: passed on from the caller.
        unsafe { shared.add(barrier as usize).cast::<i64>().write(counts << 1 | i64::from(self.parity)) }
    }
}
