//! Decoders for compressed columns.

use warpsmith::device::prelude::*;

/// The header of 256 packed differences: the value before them, their first word, and the bits of each.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Frame {
    pub base: i32,
    pub start: u32,
    pub bits: u32,
}

/// Unpacks zigzag differences of 1 to 31 bits and sums them. A block takes a frame.
#[kernel(block = 256)]
pub fn unpack_deltas(frames: &[Frame], words: &[u32], values: Global<i32>, scratch: Shared<i32, 8>) {
    let Frame { base, start, bits } = frames[block_idx().x];
    let words = &words[start as usize..];
    let position = thread_idx().x * bits as usize;
    let (word, shift) = (position / 32, (position % 32) as u32);
    let mut packed = words[word] >> shift;
    if shift + bits > 32 {
        packed |= words[word + 1] << (32 - shift);
    }
    packed &= (1 << bits) - 1;
    let delta = (packed >> 1) as i32 ^ -((packed & 1) as i32);
    let sum = block_inclusive_scan(delta, &scratch, |a, b| a + b);
    if global_idx().x < values.len() {
        values.set(global_idx().x, base + sum);
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn byte(&mut self) -> u8 {
        self.at += 1;
        self.bytes[self.at - 1]
    }

    /// A length of 15 goes on in the following bytes, up to the first that is not 255.
    fn length(&mut self, nibble: u8) -> usize {
        let mut length = usize::from(nibble);
        if nibble == 15 {
            loop {
                let more = self.byte();
                length += usize::from(more);
                if more != 255 {
                    break;
                }
            }
        }
        length
    }
}

/// Decompresses LZ4 blocks of `page_size` bytes each. A thread takes a block.
#[kernel(block = 64)]
pub fn decompress_pages(packed: &[u8], starts: &[u32], page_size: u32, pages: Global<u8>) {
    let (index, page_size) = (global_idx().x, page_size as usize);
    if index + 1 >= starts.len() {
        return;
    }
    let mut reader = Reader { bytes: &packed[starts[index] as usize..starts[index + 1] as usize], at: 0 };
    let (page, mut end) = (pages.part(index * page_size, page_size), 0);
    loop {
        let token = reader.byte();
        for _ in 0..reader.length(token >> 4) {
            page.set(end, reader.byte());
            end += 1;
        }
        if reader.at == reader.bytes.len() {
            break;
        }
        let distance = usize::from(u16::from_le_bytes([reader.byte(), reader.byte()]));
        for _ in 0..reader.length(token & 15) + 4 {
            page.set(end, page.get(end - distance));
            end += 1;
        }
    }
}
