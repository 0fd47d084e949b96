//! Wrong arguments, and models that are missing, damaged or of another kind.

use std::fs;

use serde_json::json;

use super::{output, tiny};
use crate::Result;

#[track_caller]
fn assert_fails(arguments: &[&str], part: &str) {
    let error = output(arguments).unwrap_err().to_string();
    assert!(error.contains(part), "{error}");
}

#[test]
fn wrong_arguments() {
    assert_fails(&["hello"], "give either `--model` and a prompt, or `--random` alone");
    assert_fails(&["--model"], "`--model` needs a value");
    assert_fails(&["--bits", "3"], "`--bits` is `3`, but must be 16, 8 or 4");
    assert_fails(&["--tokens", "0"], "`--tokens` is `0`, but must be a number from 1 on");
    assert_fails(&["--fast"], "there is no option `--fast`");
    assert_fails(&["--random", "llama-9"], "there is no shape `llama-9`");
    assert_fails(&["--model", "./nowhere", "hello"], "`./nowhere` is no folder");
}

#[test]
fn each_file_missing_or_cut_short() -> Result<()> {
    let folder = tiny::folder(64)?;
    let arguments = ["--model", &folder.path().to_string_lossy(), "abc"];
    for (file, missing) in [
        ("config.json", "config.json"),
        ("tokenizer.json", "tokenizer.json"),
        ("tokenizer_config.json", "tokenizer_config.json"),
        ("model.safetensors.index.json", "model.safetensors"),
        ("1.safetensors", "1.safetensors"),
    ] {
        let path = folder.path().join(file);
        let whole = fs::read(&path)?;
        for len in [0, whole.len() - 1] {
            fs::write(&path, &whole[..len])?;
            assert_fails(&arguments, &format!("{file} is damaged"));
        }
        fs::remove_file(&path)?;
        assert_fails(&arguments, &format!("has no {missing}."));
        fs::write(&path, whole)?;
    }
    Ok(())
}

#[test]
fn a_configuration_that_does_not_fit() -> Result<()> {
    let folder = tiny::folder(64)?;
    for (key, value, message) in [
        ("model_type", json!("gpt2"), "has \"gpt2\" as `model_type`"),
        ("hidden_size", json!(null), "has null as `hidden_size`"),
        ("head_dim", json!(80), "heads of 80 columns"),
        ("num_key_value_heads", json!(3), "must be a multiple of the 3 of keys"),
        ("rope_scaling", json!({ "rope_type": "yarn" }), "the rope scaling `yarn`"),
        ("intermediate_size", json!(256), "has the shape [192, 128], but must have [256, 128]"),
        ("num_hidden_layers", json!(3), "the weights lack `model.layers.2."),
        ("max_position_embeddings", json!(4), "the prompt has 4 tokens, but the model's context has 4"),
    ] {
        let mut config = tiny::config(64);
        config[key] = value;
        tiny::write(folder.path(), "config.json", &config)?;
        assert_fails(&["--model", &folder.path().to_string_lossy(), "abc"], message);
    }
    Ok(())
}
