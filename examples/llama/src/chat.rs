//! Turns a user's text into the tokens of a chat, and tokens back into text.

use minijinja::{Environment, context};
use serde_json::Value;
use tokenizers::{DecodeOptions, DecodeStream, EncodeOptions, Tokenizer};

use crate::Result;
use crate::files::{Files, damaged, read_json, read_text};

/// Stands for the user's text while the template is filled in.
const PLACE: &str = "\u{e000}";

pub struct Chat {
    tokenizer: Tokenizer,
    /// What goes before and after the user's text. A model without a chat format has neither.
    frame: Option<[String; 2]>,
    /// The token that ends the model's turn.
    pub end: Option<u32>,
}

impl Chat {
    pub fn open(files: &Files) -> Result<Self> {
        let path = files.get("tokenizer.json")?;
        let tokenizer = tokenizers::from_file(&path).map_err(|error| damaged(&path, error))?;
        let settings = read_json(&files.get("tokenizer_config.json")?)?;
        let template = match settings["chat_template"].as_str() {
            Some(template) => Some(template.to_owned()),
            None => files.find("chat_template.jinja")?.map(|path| read_text(&path)).transpose()?,
        };
        let frame = template.map(|template| frame(&template, &settings)).transpose();
        let frame = frame.map_err(|why| format!("cannot apply the model's chat template: {why}. Choose another model"))?;
        Ok(Self { end: tokenizer.token_to_id(special(&settings, "eos_token")), tokenizer, frame })
    }

    /// The tokens that ask for an answer to `text`. Whatever `text` spells, none of it becomes a special token.
    pub fn ask(&self, text: &str) -> Result<Vec<u32>> {
        let encode = |text: &str, is_users: bool| -> Result<Vec<u32>> {
            let add_special_tokens = self.frame.is_none();
            let options = EncodeOptions { add_special_tokens, encode_special_tokens: is_users, ..Default::default() };
            Ok(self.tokenizer.encode(text, &options).wait()?.iter().flat_map(|own| own.ids()).copied().collect())
        };
        match &self.frame {
            Some([before, after]) => Ok([encode(before, false)?, encode(text, true)?, encode(after, false)?].concat()),
            None => encode(text, true),
        }
    }

    /// Gives the text of the tokens that follow `prompt`, in whole characters.
    pub fn decoder(&self, prompt: &[u32]) -> DecodeStream {
        self.tokenizer.decode_stream(prompt.to_vec(), DecodeOptions::default())
    }
}

fn special<'a>(settings: &'a Value, name: &str) -> &'a str {
    settings[name].as_str().or(settings[name]["content"].as_str()).unwrap_or_default()
}

fn frame(template: &str, settings: &Value) -> Result<[String; 2]> {
    let mut jinja = Environment::new();
    jinja.set_trim_blocks(true);
    jinja.set_lstrip_blocks(true);
    let values = context! {
        messages => vec![context! { role => "user", content => PLACE }],
        add_generation_prompt => true,
        bos_token => special(settings, "bos_token"),
        eos_token => special(settings, "eos_token"),
    };
    let text = jinja.render_str(template, values)?;
    Ok(<[&str; 2]>::from(text.split_once(PLACE).ok_or("it leaves out the user's text")?).map(String::from))
}
