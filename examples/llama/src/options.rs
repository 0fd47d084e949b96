//! The command line.

use crate::Result;

pub const USAGE: &str = "usage: llama --model NAME [--tokens N] [--bits 16|8|4] PROMPT
       llama --random SHAPE [--tokens N] [--bits 16|8|4]

  --model NAME    a folder, or a name on huggingface.co such as HuggingFaceTB/SmolLM2-135M-Instruct
  --random SHAPE  measures the speed with random weights: llama-3-8b, llama-3.2-1b or smollm2-135m
  --tokens N      the most tokens of the answer, 256 by default
  --bits BITS     the size of a weight on the device, 16 by default";

#[derive(Debug, PartialEq)]
pub enum Task {
    Answer { model: String, prompt: String },
    Measure { shape: String },
    Help,
}

#[derive(Debug, PartialEq)]
pub struct Options {
    pub task: Task,
    pub tokens: usize,
    pub bits: usize,
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let (mut model, mut shape, mut words, mut tokens, mut bits) = (None, None, Vec::new(), 256, 16);
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().ok_or_else(|| format!("`{argument}` needs a value\n{USAGE}"));
            match argument.as_str() {
                "--help" | "-h" => return Ok(Self { task: Task::Help, tokens, bits }),
                "--model" => model = Some(value()?),
                "--random" => shape = Some(value()?),
                "--tokens" => {
                    let text = value()?;
                    let number = text.parse::<u32>().ok().filter(|&number| number > 0);
                    tokens = number
                        .ok_or(format!("`--tokens` is `{text}`, but must be a number from 1 on"))?
                        as usize;
                }
                "--bits" => {
                    let text = value()?;
                    let number = text.parse().ok().filter(|number| matches!(number, 16 | 8 | 4));
                    bits = number.ok_or(format!("`--bits` is `{text}`, but must be 16, 8 or 4"))?;
                }
                "--" => words.extend(&mut arguments),
                option if option.starts_with("--") => {
                    return Err(format!(
                        "there is no option `{option}`. Put `--` before a prompt that starts so\n{USAGE}"
                    )
                    .into());
                }
                _ => words.push(argument),
            }
        }
        let task = match (model, shape, words.is_empty()) {
            (Some(model), None, false) => Task::Answer { model, prompt: words.join(" ") },
            (None, Some(shape), true) => Task::Measure { shape },
            _ => {
                return Err(
                    format!("give either `--model` and a prompt, or `--random` alone\n{USAGE}").into()
                );
            }
        };
        Ok(Self { task, tokens, bits })
    }
}
