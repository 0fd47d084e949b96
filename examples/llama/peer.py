"""Measures PyTorch's decoding with random weights, as `llama --random SHAPE` measures Warpsmith's.

The model follows gpt-fast: stacked matrices, a cache of fixed size, and the likeliest token. On a GPU, each
layer is compiled, and one CUDA graph holds the whole step, so Python's own time does not count. This tries
several ways to run the model, and the fastest is the peer.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

PROMPT = 16


class Shape(NamedTuple):
    vocabulary: int
    width: int
    inner: int
    layers: int
    query_heads: int
    key_heads: int


SHAPES = {
    "llama-3-8b": Shape(128256, 4096, 14336, 32, 32, 8),
    "llama-3.2-1b": Shape(128256, 2048, 8192, 16, 32, 8),
    "smollm2-135m": Shape(49152, 576, 1536, 30, 9, 3),
}


class Way(NamedTuple):
    device: str
    dtype: torch.dtype = torch.bfloat16
    is_compiled: bool = True
    # Inductor then writes and tunes the products itself, as in gpt-fast, and does not call cuBLAS.
    is_tuned: bool = False
    # Otherwise attention is written out, for Inductor to fuse.
    has_sdpa: bool = True


WAYS = {
    "cublas-sdpa": Way("cuda"),
    "cublas-inductor": Way("cuda", has_sdpa=False),
    "tuned-sdpa": Way("cuda", is_tuned=True),
    "tuned-inductor": Way("cuda", is_tuned=True, has_sdpa=False),
    "eager-bf16": Way("cpu", is_compiled=False),
    "eager-f32": Way("cpu", torch.float32, is_compiled=False),
    "compiled-bf16": Way("cpu"),
}


def norm(x: Tensor, gains: Tensor) -> Tensor:
    return functional.rms_norm(x, gains.shape, gains, 1e-5)


def turn(heads: Tensor, turns: Tensor) -> Tensor:
    (a, b), (cos, sin) = heads.float().chunk(2, -1), turns.chunk(2, -1)
    return torch.cat([a * cos - b * sin, b * cos + a * sin], -1).to(heads.dtype)


def attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, way: Way) -> Tensor:
    """The queries that share keys are the rows of one matrix, so no key is repeated."""
    if way.has_sdpa:
        return functional.scaled_dot_product_attention(
            queries[None], keys[None], values[None], mask[None, None]
        )
    scores = (queries[:, :, None].float() * keys[:, None]).sum(-1) * keys.shape[-1] ** -0.5 + mask
    return (scores.softmax(-1)[..., None] * values[:, None]).sum(2).to(queries.dtype)


def begin(token: Tensor, position: Tensor, embeddings: Tensor, turns: Tensor) -> tuple[Tensor, ...]:
    x, is_future = embeddings[token], torch.arange(len(turns), device=token.device) > position[:, None]
    return x, torch.zeros_like(x), turns[position], torch.where(is_future, -torch.inf, 0.0).to(x.dtype)


def layer(
    x: Tensor, delta: Tensor, place: list[Tensor], own: list[Tensor], way: Way
) -> tuple[Tensor, Tensor]:
    """The row is `x + delta`. Leaving that sum to the next layer lets it fuse with that layer's norm."""
    attention_gains, to_heads, output, inner_gains, gate_and_up, down, keys, values = own
    (position, turns, mask), (key_heads, _, head) = place, keys.shape
    x = x + delta
    heads = functional.linear(norm(x, attention_gains), to_heads).view(-1, head)
    turned = turn(heads[:-key_heads], turns)
    keys[:, position] = turned[-key_heads:, None]
    values[:, position] = heads[-key_heads:, None]
    attended = attend(turned[:-key_heads].view(key_heads, -1, head), keys, values, mask, way)
    x = x + functional.linear(attended.reshape(1, -1), output)
    normed = norm(x, inner_gains)
    if way.is_tuned:
        gate, up = (functional.linear(normed, half) for half in gate_and_up.chunk(2))
    else:
        gate, up = functional.linear(normed, gate_and_up).chunk(2, -1)
    return x, functional.linear(functional.silu(gate) * up, down)


def finish(x: Tensor, delta: Tensor, gains: Tensor, matrix: Tensor, token: Tensor, position: Tensor) -> None:
    logits = functional.linear(norm(x + delta, gains), matrix)
    # Two steps, because a single `argmax` would be the work of one block.
    peaks, columns = logits.view(-1, 256).max(-1)
    row = peaks.argmax(0, keepdim=True)
    token.copy_(row * 256 + columns[row])
    position.add_(1)


class Model:
    def __init__(self, shape: Shape, way: Way, room: int) -> None:
        vocabulary, width, inner, layers, query_heads, key_heads = shape
        head = width // query_heads

        def empty(*sides: int) -> Tensor:
            return torch.empty(sides, dtype=way.dtype, device=way.device)

        def matrix(rows: int, columns: int) -> Tensor:
            return empty(rows, columns).uniform_(-((3 / columns) ** 0.5), (3 / columns) ** 0.5)

        def gains() -> Tensor:
            return empty(width).uniform_(0.9, 1.1)

        def prepare(function: Callable[..., Any]) -> Any:
            options = {"coordinate_descent_tuning": way.is_tuned}
            if not way.is_compiled:
                return function
            return torch.compile(function, dynamic=False, fullgraph=True, options=options)

        self.layers = [
            [gains(), matrix(width + 2 * key_heads * head, width), matrix(width, width)]
            + [gains(), matrix(2 * inner, width), matrix(width, inner)]
            + [empty(key_heads, room, head).zero_() for _ in range(2)]
            for _ in range(layers)
        ]
        self.embeddings, self.gains, self.head = matrix(vocabulary, width), gains(), matrix(vocabulary, width)
        angles = torch.arange(room)[:, None] * 500000.0 ** (-torch.arange(0, head, 2) / head)
        self.turns = torch.cat([angles.cos(), angles.sin()], -1).to(way.device)
        self.token, self.position = (torch.zeros(1, dtype=torch.long, device=way.device) for _ in range(2))
        self.way, self.begin, self.layer, self.finish = way, prepare(begin), prepare(layer), prepare(finish)

    def step(self) -> None:
        x, delta, turns, mask = self.begin(self.token, self.position, self.embeddings, self.turns)
        for own in self.layers:
            x, delta = self.layer(x, delta, [self.position, turns, mask], own, self.way)
        self.finish(x, delta, self.gains, self.head, self.token, self.position)


def tokens_a_second(shape: Shape, way: Way, tokens: int) -> float:
    model = Model(shape, way, PROMPT + tokens)
    step = model.step
    step()
    if way.device == "cuda":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            step()
        step = graph.replay
    for _ in range(PROMPT - 1):
        step()
    # Reading the position waits for the GPU.
    assert model.position.item() == PROMPT
    start = time.perf_counter()
    for _ in range(tokens - 1):
        step()
    assert model.position.item() == PROMPT + tokens - 1
    return (tokens - 1) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--way", choices=WAYS, help="only this way, on its own device")
    parser.add_argument("--tokens", type=int, default=256)
    arguments = parser.parse_args()
    torch.set_grad_enabled(False)
    for name, way in WAYS.items():
        if name == arguments.way or (not arguments.way and way.device == arguments.device):
            rate = tokens_a_second(SHAPES[arguments.shape], way, arguments.tokens)
            print(f"PyTorch {torch.__version__}, {name}: {rate:.1f} tokens a second", flush=True)


if __name__ == "__main__":
    main()
