//! The model as its paper has it, in `f64`, with nothing fused.

use std::collections::BTreeMap;

use crate::config::Config;

/// Each tensor's shape and values, by its name.
pub type Tensors = BTreeMap<String, (Vec<usize>, Vec<f64>)>;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The logits after each of the `tokens`.
pub fn logits(config: &Config, tensors: &Tensors, tokens: &[u32]) -> Vec<Vec<f64>> {
    let tensor = |name: &str| &tensors[&format!("{name}.weight")].1;
    let linear = |name: &str, x: &[f64]| Vec::from_iter(tensor(name).chunks(x.len()).map(|row| dot(row, x)));
    let norm = |name: &str, x: &[f64]| {
        let root = (dot(x, x) / x.len() as f64 + f64::from(config.epsilon)).sqrt();
        Vec::from_iter(x.iter().zip(tensor(name)).map(|(x, gain)| x / root * gain))
    };
    let add = |x: &mut [f64], delta: Vec<f64>| x.iter_mut().zip(delta).for_each(|(x, delta)| *x += delta);

    let mut caches = vec![Vec::new(); config.layers];
    let next = |(position, &token): (usize, &u32)| {
        let mut x = tensor("model.embed_tokens")[token as usize * config.width..][..config.width].to_vec();
        for (layer, cache) in caches.iter_mut().enumerate() {
            let own = |name: &str| format!("model.layers.{layer}.{name}");
            let normed = norm(&own("input_layernorm"), &x);
            let [queries, keys, values] =
                ["q", "k", "v"].map(|name| linear(&own(&format!("self_attn.{name}_proj")), &normed));
            cache.push([turn(config, keys, position), values]);
            let attended = attend(config, &turn(config, queries, position), cache);
            add(&mut x, linear(&own("self_attn.o_proj"), &attended));

            let normed = norm(&own("post_attention_layernorm"), &x);
            let [gate, up] = ["mlp.gate_proj", "mlp.up_proj"].map(|name| linear(&own(name), &normed));
            let inner =
                Vec::from_iter(gate.iter().zip(up).map(|(gate, up)| gate / (1.0 + (-gate).exp()) * up));
            add(&mut x, linear(&own("mlp.down_proj"), &inner));
        }
        linear("lm_head", &norm("model.norm", &x))
    };
    tokens.iter().enumerate().map(next).collect()
}

fn turn(config: &Config, mut heads: Vec<f64>, position: usize) -> Vec<f64> {
    for (first, second) in heads.chunks_mut(config.head).map(|head| head.split_at_mut(config.head / 2)) {
        for ((a, b), &frequency) in first.iter_mut().zip(second).zip(&config.frequencies) {
            let (sin, cos) = (position as f64 * f64::from(frequency)).sin_cos();
            (*a, *b) = (*a * cos - *b * sin, *b * cos + *a * sin);
        }
    }
    heads
}

fn attend(config: &Config, queries: &[f64], cache: &[[Vec<f64>; 2]]) -> Vec<f64> {
    let (head, sharing) = (config.head, config.query_heads / config.key_heads);
    let mut attended = Vec::new();
    for (index, query) in queries.chunks(head).enumerate() {
        let start = index / sharing * head;
        let scores = cache.iter().map(|[keys, _]| dot(query, &keys[start..]) / (head as f64).sqrt());
        let shares = Vec::from_iter(scores.map(f64::exp));
        let sum =
            |column| shares.iter().zip(cache).map(|(share, [_, values])| share * values[column]).sum::<f64>();
        attended.extend((start..start + head).map(|column: usize| sum(column) / shares.iter().sum::<f64>()));
    }
    attended
}
