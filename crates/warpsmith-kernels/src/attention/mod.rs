//! Attention, on tiles.

mod decoding;
mod kernels;
mod paged;
mod softmax;
#[cfg(test)]
mod tests;

pub use decoding::{PagedCache, decode_attention};
use warpsmith::device::{bf16, f16};
use warpsmith::{Launch, Pod, Queue, Result, Slice, Tensor, TensorMut};

use crate::arguments::{check_len, refuse};

/// The types that attention takes: `f16` and `bf16`.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait AttentionElement: Kernels {}

/// The arguments of `kernels::attention` that follow its tensors.
type Rest<'a> = (Option<&'a Slice<u32>>, &'a Slice<u32>, u32, f32, bool);

/// The same for `paged::attend_to_parts`.
type Paging<'a> = (&'a Slice<u32>, &'a Slice<u32>, [u32; 2], f32);

/// Where decoding leaves the weighted means of the values.
pub(crate) enum Means<'a, T> {
    Whole(TensorMut<'a, T>),
    Parts(TensorMut<'a, f32>),
}

pub(crate) trait Kernels: Pod {
    fn attention(on: &impl Queue, inputs: [Tensor<Self>; 3], out: TensorMut<Self>, rest: Rest) -> Result<()>;
    fn attend_to_parts(
        on: &impl Queue,
        inputs: [Tensor<Self>; 3],
        means: Means<Self>,
        logs: TensorMut<f32>,
        paging: Paging,
    ) -> Result<()>;
    fn join_parts(
        on: &impl Queue,
        launch: Launch,
        parts: [&Slice<f32>; 2],
        out: &mut Slice<Self>,
        sizes: [u32; 2],
    ) -> Result<()>;
}

macro_rules! elements {
    ($($type:ty)*) => {$(
        impl AttentionElement for $type {}

        impl Kernels for $type {
            fn attention(on: &impl Queue, [q, k, v]: [Tensor<Self>; 3], out: TensorMut<Self>, rest: Rest) -> Result<()> {
                let kernel = match q.shape()[3] {
                    64 => kernels::attention::<Self, 192, 64>,
                    _ => kernels::attention::<Self, 128, 128>,
                };
                kernel(on, q, k, v, out, rest.0, rest.1, rest.2, rest.3, rest.4)
            }

            fn attend_to_parts(
                on: &impl Queue,
                [q, k, v]: [Tensor<Self>; 3],
                means: Means<Self>,
                logs: TensorMut<f32>,
                (table, lengths, sizes, scale): Paging,
            ) -> Result<()> {
                use paged::attend_to_parts as kernel;
                match (means, q.shape()[3]) {
                    (Means::Whole(out), 64) => kernel::<Self, Self, 64>(on, q, k, v, out, logs, table, lengths, sizes, scale),
                    (Means::Whole(out), _) => kernel::<Self, Self, 128>(on, q, k, v, out, logs, table, lengths, sizes, scale),
                    (Means::Parts(own), 64) => kernel::<Self, f32, 64>(on, q, k, v, own, logs, table, lengths, sizes, scale),
                    (Means::Parts(own), _) => kernel::<Self, f32, 128>(on, q, k, v, own, logs, table, lengths, sizes, scale),
                }
            }

            fn join_parts(
                on: &impl Queue,
                launch: Launch,
                [means, logs]: [&Slice<f32>; 2],
                out: &mut Slice<Self>,
                sizes: [u32; 2],
            ) -> Result<()> {
                paged::join_parts::<Self>(on, launch, means, logs, out, sizes)
            }
        }
    )*};
}

elements!(f16 bf16);

/// The options of [`attention`]. By default every query sees every key of its batch.
#[derive(Clone, Copy, Default)]
pub struct AttentionOptions<'a> {
    /// Whether a query sees only the keys up to its own place. The last query of a sequence has the place of its last key.
    pub is_causal: bool,
    /// The factor of the scores, which is positive. `None` is one over the square root of a head's width.
    pub scale: Option<f32>,
    /// For sequences of different lengths that lie end to end: the rows at which the queries of each end, and then those at
    /// which its keys end. Both are in ascending order. Rows after the last sequence are left as they are.
    pub sequence_ends: Option<[&'a Slice<u32>; 2]>,
}

/// Sets `out` to the mean of the values `v`, weighted by the softmax of each query's scaled products with the keys `k`.
///
/// The tensors are `[batches, heads, tokens, width]`, with any strides and a width of 64 or 128. `k` and `v` may have fewer
/// heads than `q`, and then neighbouring heads of `q` share one of theirs. A query that sees no key gets zeros. Sums are in `f32`,
/// and the weights are rounded to `T`.
///
/// # Errors
///
/// If the shapes and the options do not fit together. Ends that decrease or lie beyond a tensor make the kernel panic.
pub fn attention<T: AttentionElement>(
    on: &impl Queue,
    [q, k, v]: [Tensor<T>; 3],
    out: TensorMut<T>,
    AttentionOptions { is_causal, scale, sequence_ends }: AttentionOptions,
) -> Result<()> {
    const NAME: &str = "attention";
    let (of_q, of_k) = (q.shape(), k.shape());
    if of_q != out.shape() || of_k != v.shape() || of_q[0] != of_k[0] || of_q[3] != of_k[3] {
        let (of_v, of_out) = (v.shape(), out.shape());
        return Err(refuse(
            NAME,
            format!(
                "`q` is {of_q:?}, `k` {of_k:?}, `v` {of_v:?} and `out` {of_out:?}. `out` must have the shape of `q` and `v` that \
                 of `k`, and all need the same batches and width"
            ),
        ));
    }
    let (group, scale) = check_heads(NAME, [of_q[1], of_k[1], of_q[3]], scale)?;
    let none = on.allocate(0)?;
    let [query_ends, key_ends] = sequence_ends.unwrap_or([&none; 2].map(|own| &**own));
    check_len(NAME, "sequence_ends[1]", key_ends.len(), query_ends.len())?;
    T::attention(on, [q, k, v], out, (sequence_ends.map(|_| query_ends), key_ends, group, scale, is_causal))
}

/// The heads of queries for each head of keys, and the factor that makes a score a power of two.
fn check_heads(
    routine: &str,
    [heads, key_heads, width]: [usize; 3],
    scale: Option<f32>,
) -> Result<(u32, f32)> {
    let factor = scale.unwrap_or(1.0 / (width as f32).sqrt()) * std::f32::consts::LOG2_E;
    let why = if !matches!(width, 64 | 128) {
        format!(
            "a head has the width {width}, but must have 64 or 128. Pad it with zeros, and give the `scale`"
        )
    } else if key_heads == 0 || !heads.is_multiple_of(key_heads) {
        format!("the {heads} heads of the queries cannot share {key_heads} heads of keys evenly")
    } else if !(factor.is_normal() && factor > 0.0) {
        format!("the scale is {}, but must be a positive number", scale.unwrap_or_default())
    } else {
        return Ok(((heads / key_heads) as u32, factor));
    };
    Err(refuse(routine, why))
}
