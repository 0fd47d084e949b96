//! Reads tensors from one or several safetensors files.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use safetensors::{Dtype, SafeTensors};
use warpsmith::Slice;
use warpsmith::device::{bf16, f16};

use crate::Result;
use crate::files::{Files, damaged, read_json};

const WHOLE: &str = "model.safetensors";
const INDEX: &str = "model.safetensors.index.json";

pub struct Checkpoint {
    shards: Vec<Mmap>,
    tensors: HashMap<String, Tensor>,
}

struct Tensor {
    shard: usize,
    bytes: Range<usize>,
    dtype: Dtype,
    shape: Vec<usize>,
}

impl Checkpoint {
    pub fn open(files: &Files) -> Result<Self> {
        let mut checkpoint = Self { shards: Vec::new(), tensors: HashMap::new() };
        for path in shards(files)? {
            let map = map(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
            let (header, metadata) =
                SafeTensors::read_metadata(&map).map_err(|error| damaged(&path, error))?;
            // The data follow the header, and the header follows its length.
            let (start, shard) = (size_of::<u64>() + header, checkpoint.shards.len());
            for (name, info) in metadata.tensors() {
                let bytes = start + info.data_offsets.0..start + info.data_offsets.1;
                checkpoint
                    .tensors
                    .insert(name, Tensor { shard, bytes, dtype: info.dtype, shape: info.shape.clone() });
            }
            checkpoint.shards.push(map);
        }
        Ok(checkpoint)
    }

    /// Copies the tensor `name`, which must have this shape, to the device.
    pub fn read(&self, name: &str, shape: &[usize], to: &mut Slice<bf16>) -> Result<()> {
        let advice = "Check that config.json and the weights belong to one model";
        let tensor = self.tensors.get(name).ok_or(format!("the weights lack `{name}`. {advice}"))?;
        if tensor.shape != shape {
            return Err(format!(
                "`{name}` has the shape {:?}, but must have {shape:?}. {advice}",
                tensor.shape
            )
            .into());
        }
        let bytes = &self.shards[tensor.shard][tensor.bytes.clone()];
        let rounded: Vec<bf16> = match tensor.dtype {
            Dtype::BF16 => return Ok(to.cast_mut()?.copy_from(bytes)?),
            Dtype::F16 => {
                bytes.as_chunks().0.iter().map(|&x| bf16::from_f32(f16::from_le_bytes(x).into())).collect()
            }
            Dtype::F32 => {
                bytes.as_chunks().0.iter().map(|&x| bf16::from_f32(f32::from_le_bytes(x))).collect()
            }
            other => return Err(format!("`{name}` holds {other}. Choose a model of BF16, F16 or F32").into()),
        };
        Ok(to.copy_from(&rounded)?)
    }
}

fn shards(files: &Files) -> Result<Vec<PathBuf>> {
    let Some(index) = files.first_of([WHOLE, INDEX])?.filter(|path| path.ends_with(INDEX)) else {
        return Ok(vec![files.get(WHOLE)?]);
    };
    let json = read_json(&index)?;
    let table = json["weight_map"].as_object().ok_or_else(|| damaged(&index, "it has no `weight_map`"))?;
    let names = table.values().map(|name| name.as_str().filter(|name| !name.contains(['/', '\\'])));
    let names: Option<BTreeSet<_>> = names.collect();
    names
        .ok_or_else(|| damaged(&index, "a shard's name is not that of a file"))?
        .into_iter()
        .map(|name| files.get(name))
        .collect()
}

#[allow(unsafe_code, reason = "no program can keep others from changing a file")]
fn map(path: &Path) -> std::io::Result<Mmap> {
    // SAFETY: the file must not change while the model loads. The hub's client never changes a file that it has finished.
    unsafe { Mmap::map(&File::open(path)?) }
}
