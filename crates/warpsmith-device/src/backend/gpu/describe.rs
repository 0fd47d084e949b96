//! What an entry point needs to take its arguments and to tell the link stage about them.

/// A by-value argument. rustc passes a struct as plain bytes, and cannot align those to more than 16.
#[repr(C, packed(16))]
pub struct Value<T>(T);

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
