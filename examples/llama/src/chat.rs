//! Turns a user's text into the tokens of a chat, and tokens back into text.

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, context};
use serde_json::Value;
use tokenizers::{DecodeOptions, DecodeStream, EncodeOptions, Tokenizer};

use crate::Result;
use crate::files::{Files, read_json, read_text};

pub struct Chat {
    tokenizer: Tokenizer,
    /// The chat format. A model without one just continues the user's text.
    template: Option<String>,
    /// What `tokenizer_config.json` holds.
    settings: Value,
    /// The token that ends the model's turn.
    pub end: Option<u32>,
}

impl Chat {
    pub fn open(files: &Files) -> Result<Self> {
        let path = files.get("tokenizer.json")?;
        let tokenizer = tokenizers::from_file(&path).or_else(|error| -> Result<_> {
            // This fails if the file is and not just of another kind.
            read_json(&path)?;
            Err(format!("cannot use {}: {error}. Choose a model whose tokenizer is BPE", path.display())
                .into())
        })?;
        let settings = read_json(&files.get("tokenizer_config.json")?)?;
        let template = match settings["chat_template"].as_str() {
            Some(template) => Some(template.to_owned()),
            None => files.find("chat_template.jinja")?.map(|path| read_text(&path)).transpose()?,
        };
        Ok(Self {
            end: tokenizer.token_to_id(special(&settings, "eos_token")),
            tokenizer,
            template,
            settings,
        })
    }

    /// The tokens that ask for an answer to `text`.
    pub fn ask(&self, text: &str) -> Result<Vec<u32>> {
        let text = match &self.template {
            Some(template) => render(template, &self.settings, text).map_err(|why| {
                format!("cannot apply the model's chat template: {why}. Choose another model")
            })?,
            None => text.into(),
        };
        // A template writes the token that starts a text itself.
        let options = EncodeOptions::default()
            .with_add_special_tokens(self.template.is_none())
            .without_padding()
            .without_truncation();
        Ok(self
            .tokenizer
            .encode(&*text, &options)
            .wait()?
            .iter()
            .flat_map(|own| own.ids())
            .copied()
            .collect())
    }

    /// Gives the text of the tokens that follow `prompt`, in whole characters.
    pub fn decoder(&self, prompt: &[u32]) -> DecodeStream {
        self.tokenizer.decode_stream(prompt.to_vec(), DecodeOptions::default())
    }
}

fn special<'a>(settings: &'a Value, name: &str) -> &'a str {
    settings[name].as_str().or(settings[name]["content"].as_str()).unwrap_or_default()
}

fn render(template: &str, settings: &Value, text: &str) -> Result<String> {
    let mut jinja = Environment::new();
    jinja.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    let values = context! {
        messages => vec![context! { role => "user", content => text }],
        add_generation_prompt => true,
        bos_token => special(settings, "bos_token"),
        eos_token => special(settings, "eos_token"),
    };
    Ok(jinja.render_str(template, values)?)
}
