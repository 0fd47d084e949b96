"""Prints `smollm2.json`: what transformers computes in `f32`, for the test to compare with."""

import json

import torch
import transformers

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT = "What is the capital of France?"


def main() -> None:
    torch.set_grad_enabled(False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    chat = [{"role": "user", "content": PROMPT}]
    inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
    tokens, logits = inputs["input_ids"][0].tolist(), model(**inputs).logits[0, -1]
    answer = model.generate(**inputs, do_sample=False, max_new_tokens=7)[0, len(tokens) :]
    sample = logits.topk(16).indices.tolist() + list(range(0, len(logits), 1024))
    reference = {
        "model": MODEL,
        "prompt": PROMPT,
        "tokens": tokens,
        "logits": [[token, round(logits[token].item(), 3)] for token in sample],
        "answer": tokenizer.decode(answer),
    }
    print(json.dumps(reference))


if __name__ == "__main__":
    main()
