//! Talking to the compiler: which GPU it is building for, which loops it must unroll, and inline PTX.

#[cfg(warpsmith_gpu)]
unsafe extern "C" {
    #[link_name = "warpsmith.has_arch"]
    safe fn link_has_arch(number: u32, suffix: u32) -> u32;
    #[link_name = "warpsmith.unroll"]
    safe fn link_unroll(turn: usize, at: &core::panic::Location);
    /// A constant, which is 1 if the code is for an NVIDIA GPU.
    #[link_name = "warpsmith.takes_ptx"]
    pub safe fn takes_ptx() -> u32;
}

/// An NVIDIA architecture as [`has_arch!`](crate::has_arch) passes it on: its number, and its suffix as a byte or 0.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct ArchName(u32, u32);

impl ArchName {
    #[track_caller]
    pub const fn parse(name: &str) -> Self {
        let (digits, suffix) = match name.as_bytes() {
            [b's', b'm', b'_', digits @ .., suffix @ (b'a' | b'f')] => (digits, *suffix),
            [b's', b'm', b'_', digits @ ..] => (digits, 0),
            _ => (&[] as &[u8], 0),
        };
        let number = match *digits {
            [a @ b'7'..=b'9', b @ b'0'..=b'9'] => (a - b'0') as u32 * 10 + (b - b'0') as u32,
            [a @ b'1'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9'] => {
                (a - b'0') as u32 * 100 + (b - b'0') as u32 * 10 + (c - b'0') as u32
            }
            _ => panic!("write an architecture from sm_70 on, such as \"sm_80\" or \"sm_90a\""),
        };
        Self(number, suffix as u32)
    }

    #[inline(always)]
    pub fn is_provided(self) -> bool {
        #[cfg(warpsmith_gpu)]
        return link_has_arch(self.0, self.1) != 0;
        #[cfg(not(warpsmith_gpu))]
        {
            let _ = (self.0, self.1);
            false
        }
    }
}

/// Whether the image that is being built may use the instructions of an architecture, such as `"sm_80"`.
///
/// It is a constant in each image, and the other branch is removed before anything checks its instructions. It is
/// about the image and not the device: PTX for sm_80 answers for sm_80 on any GPU. On the CPU it is false.
#[macro_export]
macro_rules! has_arch {
    ($name:literal) => {
        const { $crate::__private::ArchName::parse($name) }.is_provided()
    };
}

/// Inline PTX on an NVIDIA GPU, and a block with the same effect everywhere else.
///
/// The parentheses hold the arguments of [`core::arch::asm!`], with the register classes `reg16`, `reg32` and `reg64`.
/// It needs an `unsafe` block on both sides.
///
/// ```
/// # use warpsmith_device::ptx;
/// # let (a, b) = (0x1122_3344u32, 0u32);
/// let swapped: u32;
/// // SAFETY: the instruction touches only its operands.
/// unsafe {
///     ptx!(("prmt.b32 {}, {}, 0, 0x0123;", out(reg32) swapped, in(reg32) a, options(pure, nomem)) else {
///         swapped = a.swap_bytes();
///     });
/// }
/// # assert_eq!(swapped, 0x4433_2211);
/// ```
#[macro_export]
macro_rules! ptx {
    (($($assembly:tt)*) else $elsewhere:block) => {{
        // The code for Vulkan, Metal and the CPU is made from NVIDIA's module too, so that has both sides.
        #[cfg(target_arch = "nvptx64")]
        if $crate::__private::takes_ptx() != 0 {
            ::core::arch::asm!($($assembly)*);
        } else $elsewhere
        #[cfg(not(target_arch = "nvptx64"))]
        {
            $crate::__private::stands_for_assembly();
            $elsewhere
        }
    }};
}

/// Makes the CPU's side of [`ptx!`] as `unsafe` as the GPU's.
///
/// # Safety
///
/// That of the assembly.
#[doc(hidden)]
#[inline(always)]
pub unsafe fn stands_for_assembly() {}

/// Marks a loop that a GPU must unroll completely: `for i in unrolled(0..128)`.
///
/// An array stays in registers only if every loop that indexes it is unrolled. Small loops are unrolled anyway. For this
/// one the build fails, with its line, unless its number of turns is a constant.
#[inline(always)]
#[track_caller]
pub fn unrolled<I: IntoIterator>(items: I) -> impl Iterator<Item = I::Item> {
    #[cfg(warpsmith_gpu)]
    {
        // `enumerate` would be refused on an `Each`.
        let (at, mut turns) = (core::panic::Location::caller(), 0);
        items.into_iter().map(
            #[inline(always)]
            move |item| {
                link_unroll(turns, at);
                turns += 1;
                item
            },
        )
    }
    #[cfg(not(warpsmith_gpu))]
    items.into_iter()
}
