//! A real model against transformers. `smollm2.py` prints the expected values.

use std::io::Write;

use serde_json::Value;
use warpsmith::GpuBackend;

use super::{continuation, output};
use crate::Result;
use crate::chat::Chat;
use crate::checkpoint::Checkpoint;
use crate::config::Config;
use crate::files::{Files, read_json};
use crate::model::Model;

#[test]
fn it_answers_as_transformers_does() -> Result<()> {
    let expected: Value = serde_json::from_str(include_str!("smollm2.json"))?;
    let [name, prompt, answer] = ["model", "prompt", "answer"].map(|key| expected[key].as_str().unwrap());
    let files = Files::open(name)?;
    let needed = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];
    if let Err(error) = needed.into_iter().try_for_each(|file| files.get(file).map(drop)) {
        // The test harness would hide what `eprintln!` prints.
        return Ok(writeln!(std::io::stderr(), "SKIPPED: the test with {name}, because of this: {error}")?);
    }

    let tokens = Chat::open(&files)?.ask(prompt)?;
    assert_eq!(Value::from(&*tokens), expected["tokens"]);
    let (gpu, config) =
        (GpuBackend::new(crate::MODULES)?, Config::new(&read_json(&files.get("config.json")?)?)?);
    let model = Model::load(&gpu, config, &Checkpoint::open(&files)?, 16)?;
    let (_, logits) = continuation(&gpu, &model, &tokens, 1)?;
    // The logits span about 40, and each layer's results are rounded to 8 bits.
    for (token, logit) in serde_json::from_value::<Vec<(usize, f32)>>(expected["logits"].clone())? {
        assert!((logits[token] - logit).abs() < 0.3, "token {token} has {}, and not {logit}", logits[token]);
    }
    assert_eq!(output(&["--model", name, "--tokens", "7", prompt])?, format!("{answer}\n"));
    Ok(())
}
