"""Times the cuDNN and flash back ends of PyTorch's attention, when the benchmark asks.

Each argument is a case, `BATCHES:HEADS:KEY_HEADS:QUERIES:KEYS:WIDTH:CAUSAL:COPIES`. This prints PyTorch's version, and then
answers each line `CASE SIDE REPLAYS` with the seconds that one call takes. A replay is a graph with one call for each copy.
"""

import sys
from functools import lru_cache

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

SIDES = {"cudnn": SDPBackend.CUDNN_ATTENTION, "flash": SDPBackend.FLASH_ATTENTION}

Inputs = list[list[torch.Tensor]]


def record(copies: Inputs, side: str, is_causal: bool) -> torch.cuda.CUDAGraph:
    def attend(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        return scaled_dot_product_attention(q, k, v, is_causal=is_causal, enable_gqa=q.shape[1] != k.shape[1])

    q, k, v = copies[0]
    with sdpa_kernel(SDPBackend.MATH):
        # The first queries of a causal case see only the first keys, as they do in the whole.
        expected = attend(q[:1, :1, :64].float(), k[:1, :1].float(), v[:1, :1].float())
    graph = torch.cuda.CUDAGraph()
    with sdpa_kernel(SIDES[side]):
        torch.testing.assert_close(attend(q, k, v)[:1, :1, :64].float(), expected, rtol=2e-2, atol=4e-3)
        with torch.cuda.graph(graph):
            for copy in copies:
                attend(*copy)
    return graph


def seconds(graph: torch.cuda.CUDAGraph, replays: int) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    graph.replay()
    start.record()
    for _ in range(replays):
        graph.replay()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1000 / replays


@lru_cache(maxsize=1)
def prepare(case: str) -> tuple[Inputs, dict[str, torch.cuda.CUDAGraph]]:
    batches, heads, key_heads, queries, keys, width, is_causal, count = map(int, case.split(":"))
    shapes = [(batches, heads, queries, width), *[(batches, key_heads, keys, width)] * 2]
    copies = [
        [torch.empty(shape, dtype=torch.bfloat16, device="cuda").uniform_(-1, 1) for shape in shapes]
        for _ in range(count)
    ]
    forms = [copies]
    if queries == 1:
        # The heads that share keys can also be the queries of one head. Each back end gets the faster form.
        forms.append([[q.view(batches, key_heads, -1, width), k, v] for q, k, v in copies])
    graphs = {side: [record(form, side, bool(is_causal)) for form in forms] for side in SIDES}
    return copies, {side: min(own, key=lambda graph: seconds(graph, 5)) for side, own in graphs.items()}


def main() -> None:
    print(torch.__version__, flush=True)
    for line in sys.stdin:
        case, side, replays = line.split()
        copies, graphs = prepare(case)
        print(seconds(graphs[side], int(replays)) / len(copies), flush=True)


if __name__ == "__main__":
    main()
