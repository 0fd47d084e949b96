//! Continues a prompt, token by token.

use std::ops::ControlFlow;

use warpsmith::{GpuBackend, Queue};

use crate::Result;
use crate::cache::Cache;
use crate::model::Model;
use crate::step::Step;

pub struct Sequence<'a> {
    gpu: &'a GpuBackend,
    pub step: Step,
    /// The tokens that may still be made.
    room: usize,
}

impl<'a> Sequence<'a> {
    /// Reads the `prompt`, and leaves room for `tokens` more, or for as many as the model's context has.
    pub fn new(gpu: &'a GpuBackend, model: &Model, prompt: &[u32], tokens: usize) -> Result<Self> {
        let (config, len) = (&model.config, prompt.len());
        let (&last, earlier) = prompt.split_last().ok_or("the prompt is empty. Write some text")?;
        if len >= config.context {
            return Err(format!(
                "the prompt has {len} tokens, but the model's context has {}. Shorten it",
                config.context
            )
            .into());
        }
        if let Some(token) = prompt.iter().find(|&&token| token as usize >= config.vocabulary) {
            return Err(format!(
                "the model lacks the token {token}. Check that tokenizer.json belongs to it"
            )
            .into());
        }
        let room = tokens.min(config.context - len);
        let mut cache = Cache::new(gpu, config, len + room)?;
        let mut step = Step::record(gpu, model, &mut cache)?;
        for &token in earlier {
            gpu.fill(&mut step.token, token)?;
            gpu.replay(&step.graph)?;
        }
        gpu.fill(&mut step.token, last)?;
        Ok(Self { gpu, step, room })
    }

    /// Gives `take` the likeliest next token again and again, until it breaks off or there is no more room.
    pub fn generate(&mut self, mut take: impl FnMut(u32) -> Result<ControlFlow<()>>) -> Result<()> {
        let (gpu, step, room) = (self.gpu, &self.step, std::mem::take(&mut self.room));
        // A GPU works on the next token while the host takes this one.
        let (ahead, mut slots) = (usize::from(gpu.is_gpu()), [gpu.pinned(1)?, gpu.pinned(1)?]);
        for turn in 0..room + ahead {
            if turn < room {
                gpu.replay(&step.graph)?;
                gpu.copy(&step.token, &mut slots[turn % 2])?;
            }
            if turn >= ahead && take(slots[(turn - ahead) % 2].read()?[0])?.is_break() {
                break;
            }
        }
        Ok(gpu.synchronize()?)
    }
}
