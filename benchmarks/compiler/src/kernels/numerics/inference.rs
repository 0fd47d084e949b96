//! Steps of language models and object detectors.
#![allow(clippy::too_many_arguments, reason = "a layer has many tensors")]

use warpsmith::device::prelude::*;

const HEAD: usize = 128;
const PAGE: usize = 16;
const CONTEXT: usize = 1024;

/// Attention for one new token over a paged cache, with a block for each head of each sequence.
#[kernel(block = 128, fma)]
pub fn paged_attention(
    queries: &[f32],
    keys: &[f32],
    values: &[f32],
    pages: &[u32],
    lengths: &[u32],
    cached_heads: u32,
    output: Global<f32>,
    scores: Shared<f32, 1024>,
    scratch: Shared<f32, 4>,
) {
    let (head, heads, sequence, t) = (block_idx().x, grid_dim().x, block_idx().y, thread_idx().x);
    let (len, cached_heads) = (lengths[sequence] as usize, cached_heads as usize);
    let cached_head = head / (heads / cached_heads);
    let pages = &pages[sequence * (CONTEXT / PAGE)..][..CONTEXT / PAGE];
    let place = |token: usize| {
        let slot = pages[token / PAGE] as usize * PAGE + token % PAGE;
        (slot * cached_heads + cached_head) * HEAD
    };
    let start = (sequence * heads + head) * HEAD;
    let query = &queries[start..start + HEAD];

    let (warp, lane, mut most) = (t / 32, t % 32, f32::NEG_INFINITY);
    for token in (warp..len).step_by(4) {
        let key = &keys[place(token)..][..HEAD];
        let part: f32 = (lane..HEAD).step_by(32).map(|d| query[d] * key[d]).sum();
        let score = warp_reduce(part, |a, b| a + b) * (HEAD as f32).sqrt().recip();
        most = most.max(score);
        if lane == 0 {
            scores.set(token, score);
        }
    }
    sync_block();
    let most = block_reduce(most, &scratch, f32::max);

    let mut total = 0.0;
    for token in (t..len).step_by(HEAD) {
        let weight = (scores.get(token) - most).exp();
        scores.set(token, weight);
        total += weight;
    }
    sync_block();
    let total = block_reduce(total, &scratch, |a, b| a + b);

    let sum: f32 = (0..len).map(|token| scores.get(token) * values[place(token) + t]).sum();
    output.set(start + t, sum / total);
}

/// Rotates the two halves of every head by its token's position, with a block for each token.
#[kernel(block = 256, fma)]
pub fn rotary_embedding(positions: &[u32], frequencies: &[f32], heads: u32, x: Global<f32>) {
    let (token, heads, half) = (block_idx().x, heads as usize, frequencies.len());
    let (position, row) = (positions[token] as f32, x.part(token * heads * 2 * half, heads * 2 * half));
    for pair in (thread_idx().x..heads * half).step_by(block_dim().x) {
        let (head, k) = (pair / half, pair % half);
        let (sin, cos) = (position * frequencies[k]).sin_cos();
        let low = head * 2 * half + k;
        let (a, b) = (row.get(low), row.get(low + half));
        row.set(low, a * cos - b * sin);
        row.set(low + half, a * sin + b * cos);
    }
}

/// Gives each token's four best experts the softmax of their logits. The other gates stay as they are.
#[kernel(block = 128)]
pub fn route_experts(logits: &[f32], experts: u32, tokens: u32, gates: Global<f32>) {
    const CHOSEN: usize = 4;
    let (token, experts) = (global_idx().x, experts as usize);
    if token >= tokens as usize {
        return;
    }
    let mut best = [(f32::NEG_INFINITY, 0); CHOSEN];
    for (expert, &logit) in logits[token * experts..(token + 1) * experts].iter().enumerate() {
        let mut entry = (logit, expert);
        for slot in &mut best {
            if entry.0 > slot.0 {
                core::mem::swap(slot, &mut entry);
            }
        }
    }
    let weights = best.map(|(logit, _)| (logit - best[0].0).exp());
    let total: f32 = weights.iter().sum();
    for ((_, expert), weight) in best.into_iter().zip(weights) {
        gates.set(token * experts + expert, weight / total);
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Quantised {
    scale: f32,
    values: [i8; 32],
}

/// Rounds each 32 activations to bytes that share a scale.
#[kernel(block = 128)]
pub fn quantise_activations(x: &[f32], groups: Each<Quantised>) {
    for (i, group) in groups {
        let x = &x[32 * i..32 * (i + 1)];
        let scale = x.iter().fold(0.0f32, |most, x| most.max(x.abs())) / 127.0;
        let inverse = if scale > 0.0 { 1.0 / scale } else { 0.0 };
        group.scale = scale;
        for (value, x) in group.values.iter_mut().zip(x) {
            *value = (x * inverse).round() as i8;
        }
    }
}

/// The recurrence of a selective state-space layer, with a thread for each channel of each sequence.
#[kernel(block = 128, fma)]
pub fn selective_scan(
    x: &[f32],
    deltas: &[f32],
    decays: &[f32],
    b: &[f32],
    c: &[f32],
    len: u32,
    channels: u32,
    y: Global<f32>,
) {
    const STATE: usize = 16;
    let (channel, sequence) = (global_idx().x, block_idx().y);
    let (len, channels) = (len as usize, channels as usize);
    if channel >= channels {
        return;
    }
    let mut decay = [0.0; STATE];
    decay.copy_from_slice(&decays[channel * STATE..][..STATE]);
    let mut state = [0.0f32; STATE];
    for token in sequence * len..(sequence + 1) * len {
        let i = token * channels + channel;
        let delta = if deltas[i] > 20.0 { deltas[i] } else { deltas[i].exp().ln_1p() };
        let (input, mut sum) = (delta * x[i], 0.0);
        for n in 0..STATE {
            state[n] = (delta * decay[n]).exp() * state[n] + input * b[token * STATE + n];
            sum += state[n] * c[token * STATE + n];
        }
        y.set(i, sum);
    }
}

fn area([left, top, right, bottom]: [f32; 4]) -> f32 {
    (right - left).max(0.0) * (bottom - top).max(0.0)
}

fn overlap(a: [f32; 4], b: [f32; 4]) -> f32 {
    let common = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
    common / (area(a) + area(b) - common)
}

/// For non-maximum suppression, gives each box a bit for every later box that overlaps it too much.
#[kernel(block = 64, fma)]
pub fn suppression_masks(boxes: &[[f32; 4]], threshold: f32, masks: Global<u64>, tile: Shared<f32, 256>) {
    let (t, tile) = (thread_idx().x, tile.vectors::<4>());
    let (own, first) = (block_idx().y * 64 + t, block_idx().x * 64);
    let count = (boxes.len() - first).min(64);
    if t < count {
        tile.set(t, boxes[first + t]);
    }
    sync_block();
    if let Some(&corners) = boxes.get(own) {
        let mask = ((own + 1).saturating_sub(first)..count)
            .filter(|&j| overlap(corners, tile.get(j)) > threshold)
            .fold(0, |mask, j| mask | 1 << j);
        masks.set(own * grid_dim().x + block_idx().x, mask);
    }
}
