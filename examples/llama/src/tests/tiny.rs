//! A tiny model with random weights, which needs no download.

use std::path::Path;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};
use tempfile::TempDir;
use warpsmith::GpuBackend;
use warpsmith::device::{bf16, f16};

use super::reference::{self, Tensors};
use super::{continuation, output};
use crate::Result;
use crate::checkpoint::Checkpoint;
use crate::config::Config;
use crate::files::Files;
use crate::matrix::GROUP;
use crate::model::Model;

/// Each token is one of these letters. Their number is no multiple of a block's rows.
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyz?";

pub fn config(head: usize) -> Value {
    json!({
        "vocab_size": LETTERS.len(), "hidden_size": 128, "intermediate_size": 192, "num_hidden_layers": 2,
        "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": head, "max_position_embeddings": 300,
    })
}

/// The matrices have only weights that 4 bits hold exactly, so one reference serves every size of weight.
fn tensors(config: &Config) -> Tensors {
    let (mut tensors, mut random) = (Tensors::new(), fastrand::Rng::with_seed(1));
    let mut add = |name: &str, shape: &[usize]| {
        let mut values = Vec::new();
        for _ in 0..shape.iter().product::<usize>() / GROUP {
            let scale = [1.0, -1.0, 0.5][random.usize(..3)] / 32.0;
            values.extend((0..GROUP).map(|index| match (shape.len(), index) {
                (1, _) => f64::from(random.u8(8..24)) / 16.0,
                (_, 0) => -8.0 * scale,
                _ => f64::from(random.i8(-7..8)) * scale,
            }));
        }
        tensors.insert(format!("{name}.weight"), (shape.to_vec(), values));
    };
    let Config { vocabulary, width, inner, .. } = *config;
    let (queries, keys) = (config.query_heads * config.head, config.key_heads * config.head);
    add("model.embed_tokens", &[vocabulary, width]);
    add("model.norm", &[width]);
    add("lm_head", &[vocabulary, width]);
    for layer in 0..config.layers {
        for (name, shape) in [
            ("input_layernorm", &[width][..]),
            ("self_attn.q_proj", &[queries, width]),
            ("self_attn.k_proj", &[keys, width]),
            ("self_attn.v_proj", &[keys, width]),
            ("self_attn.o_proj", &[width, queries]),
            ("post_attention_layernorm", &[width]),
            ("mlp.gate_proj", &[inner, width]),
            ("mlp.up_proj", &[inner, width]),
            ("mlp.down_proj", &[width, inner]),
        ] {
            add(&format!("model.layers.{layer}.{name}"), shape);
        }
    }
    tensors
}

pub fn write(folder: &Path, file: &str, json: &Value) -> Result<()> {
    Ok(std::fs::write(folder.join(file), json.to_string())?)
}

/// A folder with the whole model. Its weights are in three shards, one for each type.
pub fn folder(head: usize) -> Result<TempDir> {
    let (folder, tensors) = (TempDir::new()?, tensors(&Config::new(&config(head))?));
    let mut table = json!({});
    for (shard, dtype) in [Dtype::BF16, Dtype::F16, Dtype::F32].into_iter().enumerate() {
        let encode = |&value: &f64| match dtype {
            Dtype::BF16 => bf16::from_f64(value).to_le_bytes().to_vec(),
            Dtype::F16 => f16::from_f64(value).to_le_bytes().to_vec(),
            _ => (value as f32).to_le_bytes().to_vec(),
        };
        let (file, own) = (format!("{shard}.safetensors"), tensors.iter().skip(shard).step_by(3));
        let bytes =
            Vec::from_iter(own.clone().map(|(_, (_, all))| Vec::from_iter(all.iter().flat_map(encode))));
        let mut views = Vec::new();
        for ((name, (shape, _)), bytes) in own.zip(&bytes) {
            table[name] = json!(file);
            views.push((name, TensorView::new(dtype, shape.clone(), bytes)?));
        }
        std::fs::write(folder.path().join(file), safetensors::serialize(views, None)?)?;
    }
    let vocabulary = Value::from_iter(LETTERS.chars().map(String::from).zip(0..));
    let model = json!({ "type": "BPE", "vocab": vocabulary, "merges": [] });
    let tokenizer =
        json!({ "version": "1.0", "added_tokens": [], "model": model, "decoder": { "type": "Fuse" } });
    let template = "{% for message in messages %}\n{{ message['content'] | trim }}{% endfor %}?";
    write(folder.path(), "model.safetensors.index.json", &json!({ "weight_map": table }))?;
    write(folder.path(), "config.json", &config(head))?;
    write(folder.path(), "tokenizer.json", &tokenizer)?;
    write(folder.path(), "tokenizer_config.json", &json!({ "chat_template": template }))?;
    Ok(folder)
}

#[test]
fn the_logits_are_those_of_the_reference() -> Result<()> {
    let gpu = GpuBackend::new(crate::MODULES)?;
    // A GPU's block attends to 128 tokens at a time, and the CPU's to 8.
    let prompt = Vec::from_iter((0..if gpu.is_gpu() { 140 } else { 11 }).map(|index| index * index % 23));
    for head in [64, 128] {
        let (folder, config) = (folder(head)?, Config::new(&config(head))?);
        let checkpoint = Checkpoint::open(&Files::open(&folder.path().to_string_lossy())?)?;
        for bits in [16, 8, 4] {
            let model = Model::load(&gpu, config.clone(), &checkpoint, bits)?;
            let (tokens, logits) = continuation(&gpu, &model, &prompt, 3)?;
            let all = reference::logits(&config, &tensors(&config), &[&prompt, &tokens[..2]].concat());
            let expected = &all[prompt.len() - 1..];
            for (&token, expected) in tokens.iter().zip(expected) {
                assert!(
                    expected.iter().all(|other| other - expected[token as usize] < 0.1),
                    "{token} is unlikely"
                );
            }
            for (&got, expected) in logits.iter().zip(&expected[2]) {
                assert!((f64::from(got) - expected).abs() < 0.05, "{got} is not {expected} at {bits} bits");
            }
        }
    }
    Ok(())
}

#[test]
fn the_answer_follows_the_template_and_stops_at_an_end() -> Result<()> {
    let (folder, gpu, mut config) = (folder(64)?, GpuBackend::new(crate::MODULES)?, config(64));
    let name = folder.path().to_string_lossy();
    let model = Model::load(&gpu, Config::new(&config)?, &Checkpoint::open(&Files::open(&name)?)?, 16)?;
    let (tokens, _) = continuation(&gpu, &model, &[2, 0, 1, 26], 6)?;
    let text = String::from_iter(tokens.iter().map(|&token| &LETTERS[token as usize..][..1]));
    assert_eq!(output(&["--model", &name, "--tokens", "6", " cab "])?, format!("{text}\n"));

    config["eos_token_id"] = json!([99, tokens[3]]);
    write(folder.path(), "config.json", &config)?;
    let end = tokens.iter().position(|&token| token == tokens[3]).unwrap();
    assert_eq!(output(&["--model", &name, "cab"])?, format!("{}\n", &text[..end]));
    Ok(())
}

#[test]
fn random_weights_give_logits_of_a_usual_size() -> Result<()> {
    let gpu = GpuBackend::new(crate::MODULES)?;
    let (_, logits) = continuation(&gpu, &Model::random(&gpu, Config::new(&config(64))?, 16)?, &[1, 2], 1)?;
    let mean_square = logits.iter().map(|logit| logit * logit).sum::<f32>() / logits.len() as f32;
    assert!((0.3..3.0).contains(&mean_square), "{logits:?}");
    Ok(())
}
