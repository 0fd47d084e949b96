//! What Hopper's copy engine is told about a tensor, and whether it can move that tensor's tiles.

/// The width of every tile.
pub(crate) const ROW_BYTES: usize = 128;

/// A tensor of 2 to 5 dimensions and its tiles, without their type. A tile spans the last two dimensions.
#[derive(Clone, Copy)]
pub(crate) struct Tiling<'a> {
    pub address: u64,
    pub element_bytes: usize,
    /// From the outermost dimension to the columns.
    pub shape: &'a [usize],
    /// In elements, for each dimension but the columns, which lie side by side.
    pub strides: &'a [usize],
    pub tile_rows: usize,
}

impl Tiling<'_> {
    /// Whether the engine can move this tensor, and would keep to a buffer of `len` elements.
    pub fn check(&self, len: usize) -> Result<(), String> {
        let Self { address, element_bytes, shape, strides, .. } = *self;
        let sides = || Vec::from_iter(shape.iter().map(usize::to_string)).join(" by ");
        if shape.iter().any(|side| !(1..=1 << 31).contains(side)) {
            return Err(format!("the matrix is {}, and each side must be from 1 to 2^31", sides()));
        }
        let ([.., rows, columns], [.., stride]) = (shape, strides) else { unreachable!("it has rows") };
        if stride < columns {
            return Err(format!("rows of {columns} elements overlap with a stride of {stride}"));
        }
        for (dimension, stride) in strides.iter().enumerate().rev() {
            let bytes = *stride as u128 * element_bytes as u128;
            if !bytes.is_multiple_of(16) || bytes >= 1 << 40 {
                let parts = if dimension + 1 == strides.len() { "rows" } else { "matrices" };
                return Err(format!(
                    "the {parts} are {bytes} bytes apart, which must be a multiple of 16 below 2^40. Pad them"
                ));
            }
        }
        let before_last_row = shape.iter().zip(strides).map(|(side, by)| (*side as u128 - 1) * *by as u128);
        let needed = before_last_row.sum::<u128>() + *columns as u128;
        if needed > len as u128 {
            let tensor = match strides {
                [_] => format!("{rows} rows of {columns} with a stride of {stride}"),
                _ => format!("{} elements with the strides {strides:?}", sides()),
            };
            return Err(format!("{tensor} take {needed} elements, but there are {len}"));
        }
        match address % 16 {
            0 => Ok(()),
            excess => {
                Err(format!("the matrix must start at a multiple of 16 bytes, but is {excess} bytes off"))
            }
        }
    }
}
