//! The sorts beside CUB's.

use std::any::type_name;
use std::cmp::Ordering;
use std::fmt::Debug;

use warpsmith::device::f16;
use warpsmith::{Buffer, GpuBackend, Queue, Slice};
use warpsmith_kernels::{self as ours, Key};

use crate::Result;
use crate::bench::{Bench, Case, time_on_device};
use crate::cub::{Cub, address, check_equal};
use crate::data::{self, check};

/// One of our sorts, on the bytes of its keys and of its values.
type Routine = fn(&GpuBackend, &mut Slice<u8>, &mut Slice<u8>) -> warpsmith::Result<()>;

pub fn case(group: &'static str, name: String, len: usize) -> Case {
    Case { group, name, work: len as f64 / 1e9, unit: "Gkeys/s" }
}

pub fn run(bench: &mut Bench) -> Result {
    let gpu = &bench.gpu.clone();
    let random = &gpu.upload(&data::words(1 << 30, 4))?;
    // Random bits would make many NaNs and some -0.0, which CUB takes as equal to 0.0.
    let floats = data::floats(1 << 28, 5);
    let doubles = data::random(1 << 26, 6, |random| random.f64() * 2.0 - 1.0);
    let halves =
        data::random(1 << 28, 7, |random| f16::from_bits(random.u16(1..0x7c00) | random.u16(..) & 0x8000));
    let (floats, doubles, halves) = (&gpu.upload(&floats)?, &gpu.upload(&doubles)?, &gpu.upload(&halves)?);

    macro_rules! keys {
        ($($key:ty: $input:ident by $order:ident),*) => {$(
            let routine: Routine = |gpu, keys, _| ours::sort::<$key>(gpu, &mut keys.cast_mut()?);
            compare::<$key>(bench, routine, (&$input.cast()?, <$key>::$order), (random, 0))?;
        )*};
    }
    macro_rules! pairs {
        ($($key:ty: $input:ident by $order:ident with $value:ty),*) => {$(
            let routine: Routine =
                |gpu, keys, values| ours::sort_pairs::<$key, $value>(gpu, &mut keys.cast_mut()?, &mut values.cast_mut()?);
            compare::<$key>(bench, routine, (&$input.cast()?, <$key>::$order), (random, size_of::<$value>()))?;
        )*};
    }
    keys!(u8: random by cmp, f16: halves by total_cmp, u32: random by cmp, i32: random by cmp);
    keys!(f32: floats by total_cmp, u64: random by cmp, f64: doubles by total_cmp, u128: random by cmp);
    pairs!(u32: random by cmp with u8, u32: random by cmp with u32, f32: floats by total_cmp with u32);
    pairs!(u32: random by cmp with u64, u32: random by cmp with [f32; 3], u32: random by cmp with [f32; 4]);
    pairs!(u32: random by cmp with [f32; 16], u64: random by cmp with u32, u64: random by cmp with u64);
    pairs!(u16: random by cmp with u32, u8: random by cmp with u32);
    Ok(())
}

/// How the host compares two keys.
type Order<K> = fn(&K, &K) -> Ordering;

/// Checks and times a sort of keys from the start of `input`, with values of `size` bytes from the end of `random`.
fn compare<K: Key + Debug + Sync>(
    bench: &mut Bench,
    routine: Routine,
    (input, order): (&Slice<K>, Order<K>),
    (random, size): (&Slice<u32>, usize),
) -> Result {
    let (gpu, key) = (&bench.gpu.clone(), type_name::<K>().rsplit(':').next().unwrap_or_default());
    let power = if size_of::<K>() < 8 && size <= 4 { 28 } else { 26 };
    let (len, random) = (1 << power, random.cast::<u8>()?);
    let (cub, case) = match size {
        0 => (format!("sort_{key}"), case("sort", format!("2^{power} {key}"), len)),
        _ => (
            format!("sort_{key}_bytes{size}"),
            case("sort_pairs", format!("2^{power} {key} with {size} bytes"), len),
        ),
    };
    let (cub, input) = (Cub::new(bench, &cub, len)?, input.slice(..len));
    let inputs = [input.cast::<u8>()?, random.slice(random.len() - len * size..)];
    let allocate =
        || Ok::<_, warpsmith::Error>([gpu.allocate(inputs[0].len())?, gpu.allocate(inputs[1].len())?]);
    let (mut own, spare) = (allocate()?, allocate()?);
    let buffers = [&own[0], &spare[0], &own[1], &spare[1]].map(|buffer| address(buffer));
    // Both sort in place, so the untimed call restores the input.
    let queue = |side, call, [keys, values]: &mut [Buffer<u8>; 2]| match (call, side) {
        (0, _) => Ok(gpu.copy(&inputs[0], keys).and(gpu.copy(&inputs[1], values))?),
        (_, 0) => Ok(routine(gpu, keys, values)?),
        // SAFETY: these are two pairs of buffers of that length.
        _ => unsafe { cub.run(&buffers) },
    };

    (0..2).try_for_each(|call| queue(0, call, &mut own))?;
    let keys = own[0].cast::<K>()?.to_vec()?;
    check(&case.name, &keys, |index, key| index == 0 || order(&keys[index - 1], &key).is_le())?;
    let mut ours = allocate()?;
    (0..2).try_for_each(|part| gpu.copy(&own[part], &mut ours[part]))?;
    (0..2).try_for_each(|call| queue(1, call, &mut own))?;
    let theirs = if size_of::<K>() == 1 { &spare } else { &own };
    (0..2).try_for_each(|part| check_equal(&case.name, &ours[part], &theirs[part]))?;
    bench.compare(case, &["CUB"], |side| time_on_device(gpu, 1, |call| queue(side, call, &mut own)))
}
