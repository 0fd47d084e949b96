//! What an entry point needs to take its arguments and to tell Warpsmith's compiler about them.

/// A by-value argument. `IS_SMALL` is what [`is_small`] says of its type.
pub type Value<T, const IS_SMALL: bool> = <Size<IS_SMALL> as Passing>::Of<T>;

/// Whether rustc passes the value itself. Each thread would copy a large one to its stack before it could index it. For AMD
/// rustc cannot pass a struct at all.
pub const fn is_small<T>() -> bool {
    cfg!(target_arch = "nvptx64") && size_of::<T>() <= 64
}

pub struct Size<const IS_SMALL: bool>;

pub trait Passing {
    type Of<T>;
}

impl Passing for Size<true> {
    type Of<T> = Bytes<T>;
}

impl Passing for Size<false> {
    type Of<T> = InPlace<T>;
}

/// rustc passes a struct as plain bytes, and cannot align those to more than 16.
#[repr(C, packed(16))]
pub struct Bytes<T>(T);

/// The value's address. Warpsmith's compiler makes that the place where the launch has put the value.
#[repr(transparent)]
pub struct InPlace<T>(*mut T);

impl<T> Bytes<T> {
    /// Where the value lies, which may not be aligned.
    #[inline(always)]
    pub fn address(&self) -> *mut u8 {
        core::ptr::from_ref(self).cast_mut().cast()
    }
}

impl<T> InPlace<T> {
    #[inline(always)]
    pub fn address(&self) -> *mut u8 {
        self.0.cast()
    }
}

/// Writes a signature in its text form: `template` with `numbers` in place of each `#`, `end`, and blanks.
pub const fn describe<const LEN: usize>(template: &str, numbers: &[usize], end: &str) -> [u8; LEN] {
    let (template, mut text) = (template.as_bytes(), [b' '; LEN]);
    let (mut read, mut written, mut used) = (0, 0, 0);
    while read < template.len() {
        if template[read] == b'#' {
            let mut number = numbers[used];
            used += 1;
            written += if number == 0 { 1 } else { number.ilog10() as usize + 1 };
            let mut at = written;
            loop {
                at -= 1;
                text[at] = b'0' + (number % 10) as u8;
                number /= 10;
                if number == 0 {
                    break;
                }
            }
        } else {
            text[written] = template[read];
            written += 1;
        }
        read += 1;
    }
    text.split_at_mut(written).1.split_at_mut(end.len()).0.copy_from_slice(end.as_bytes());
    text
}
