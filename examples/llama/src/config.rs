//! A model's shape, and its other constants.

use std::f64::consts::TAU;

use serde_json::{Value, json};

use crate::Result;
use crate::matrix::GROUP;

#[derive(Clone, Debug)]
pub struct Config {
    pub vocabulary: usize,
    pub width: usize,
    /// The width between the two products of a layer's second half.
    pub inner: usize,
    pub layers: usize,
    pub query_heads: usize,
    pub key_heads: usize,
    /// The columns of a head.
    pub head: usize,
    /// The most tokens of a sequence.
    pub context: usize,
    pub epsilon: f32,
    /// Whether the embeddings also give the logits.
    pub is_tied: bool,
    /// For each pair of a head, the angle by which it turns from one position to the next.
    pub frequencies: Vec<f32>,
    /// The tokens that end an answer.
    pub ends: Vec<u32>,
}

impl Config {
    /// Reads what a `config.json` holds.
    pub fn new(json: &Value) -> Result<Self> {
        for (key, known) in [("model_type", json!("llama")), ("hidden_act", json!("silu"))]
            .into_iter()
            .chain(["attention_bias", "mlp_bias"].map(|key| (key, json!(false))))
        {
            if !json[key].is_null() && json[key] != known {
                return Err(format!(
                    "config.json has {} as `{key}`. Choose a model that has {known}",
                    json[key]
                )
                .into());
            }
        }
        let size = |key: &str, default: Option<usize>| {
            let given =
                json[key].as_u64().filter(|size| (1..1 << 24).contains(size)).map(|size| size as usize);
            let size = if json[key].is_null() { default } else { given };
            size.ok_or(format!(
                "config.json has {} as `{key}`, which must be a size from 1 to 2^24",
                json[key]
            ))
        };
        let (width, query_heads) = (size("hidden_size", None)?, size("num_attention_heads", None)?);
        let head = size("head_dim", Some(width / query_heads))?;
        let config = Self {
            vocabulary: size("vocab_size", None)?,
            width,
            inner: size("intermediate_size", None)?,
            layers: size("num_hidden_layers", None)?,
            query_heads,
            key_heads: size("num_key_value_heads", Some(query_heads))?,
            head,
            context: size("max_position_embeddings", Some(2048))?,
            epsilon: json["rms_norm_eps"].as_f64().unwrap_or(1e-6) as f32,
            is_tied: json["tie_word_embeddings"] == true,
            frequencies: frequencies(json, head)?,
            ends: tokens(&json["eos_token_id"]),
        };
        let Self { inner, key_heads, .. } = config;
        let why = if !matches!(head, 64 | 128) {
            format!("heads of {head} columns. Choose a model with 64 or 128")
        } else if !width.is_multiple_of(GROUP) || !inner.is_multiple_of(GROUP) {
            format!("the widths {width} and {inner}. Choose a model with multiples of {GROUP}")
        } else if !query_heads.is_multiple_of(key_heads) {
            format!("{query_heads} heads of queries, which must be a multiple of the {key_heads} of keys")
        } else {
            return Ok(config);
        };
        Err(format!("config.json has {why}").into())
    }

    /// The shape of a well-known model.
    pub fn named(name: &str) -> Result<Self> {
        let ([vocabulary, width, inner, layers, query_heads, key_heads], is_tied) = match name {
            "llama-3-8b" => ([128_256, 4096, 14336, 32, 32, 8], false),
            "llama-3.2-1b" => ([128_256, 2048, 8192, 16, 32, 8], true),
            "smollm2-135m" => ([49152, 576, 1536, 30, 9, 3], true),
            _ => {
                return Err(format!(
                    "there is no shape `{name}`. Choose llama-3-8b, llama-3.2-1b or smollm2-135m"
                )
                .into());
            }
        };
        Self::new(&json!({
            "vocab_size": vocabulary, "hidden_size": width, "intermediate_size": inner, "num_hidden_layers": layers,
            "num_attention_heads": query_heads, "num_key_value_heads": key_heads, "tie_word_embeddings": is_tied,
            "max_position_embeddings": 8192, "rms_norm_eps": 1e-5, "rope_theta": 500_000,
        }))
    }
}

/// One token, or a list of them.
fn tokens(json: &Value) -> Vec<u32> {
    let all = json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice);
    all.iter().filter_map(|token| token.as_u64()?.try_into().ok()).collect()
}

fn frequencies(json: &Value, head: usize) -> Result<Vec<f32>> {
    // From version 5 on, transformers writes the base and the scaling into one table.
    let rope =
        if json["rope_parameters"].is_object() { &json["rope_parameters"] } else { &json["rope_scaling"] };
    let base = rope["rope_theta"].as_f64().or(json["rope_theta"].as_f64()).unwrap_or(10_000.0);
    let plain = (0..head / 2).map(|pair| base.powf(-2.0 * pair as f64 / head as f64));
    let number = |key: &str| {
        rope[key].as_f64().ok_or(format!("config.json lacks the number `{key}` for its rope scaling"))
    };
    match rope["rope_type"].as_str().or(rope["type"].as_str()).unwrap_or("default") {
        "default" => Ok(plain.map(|frequency| frequency as f32).collect()),
        "llama3" => {
            let (factor, context) = (number("factor")?, number("original_max_position_embeddings")?);
            let (low, high) = (number("low_freq_factor")?, number("high_freq_factor")?);
            // Pairs that turned few times within the original context are slowed down, and those between are blended.
            let scaled = |frequency: f64| {
                let kept = ((context * frequency / TAU - low) / (high - low)).clamp(0.0, 1.0);
                (frequency * (kept + (1.0 - kept) / factor)) as f32
            };
            Ok(plain.map(scaled).collect())
        }
        kind => Err(format!(
            "config.json has the rope scaling `{kind}`. Choose a model with none, or with `llama3`"
        )
        .into()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    /// The expected values are those of transformers for Llama 3.2 1B.
    #[test]
    fn llama_3_slows_its_low_frequencies_down() {
        let scaling = json!({
            "rope_type": "llama3", "factor": 32, "low_freq_factor": 1, "high_freq_factor": 4,
            "original_max_position_embeddings": 8192,
        });
        let got = super::frequencies(&json!({ "rope_theta": 500_000, "rope_scaling": scaling }), 64).unwrap();
        for (pair, expected) in [(1, 0.663_601), (14, 3.211_446e-3), (16, 4.295_567e-4), (31, 9.418_306e-8)] {
            assert!((got[pair] / expected - 1.0).abs() < 1e-5, "pair {pair} has {}", got[pair]);
        }
    }
}
