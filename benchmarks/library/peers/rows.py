"""Times PyTorch's softmax and RMS norm, eager and compiled, when the benchmark asks.

The arguments are the number of elements, and then cases such as `softmax:f32:128`. Once all are compiled and checked,
this prints PyTorch's version. It then answers each line `CASE SIDE CALLS` with the seconds that one call takes.
"""

import sys
from collections.abc import Callable
from functools import cache, partial

import torch

TYPES = {"f32": (torch.float32, 1e-5), "bf16": (torch.bfloat16, 2e-2)}


def softmax(x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    return torch.softmax(x, dim=-1)


def rms_norm(x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.rms_norm(x, weights.shape, weights, 1e-5)


@cache
def random(elements: int, kind: str) -> torch.Tensor:
    return torch.empty(elements, dtype=TYPES[kind][0], device="cuda").uniform_(-4, 4)


def prepare(case: str, elements: int) -> dict[str, Callable[[], torch.Tensor]]:
    name, kind, columns = case.split(":")
    eager = {"softmax": softmax, "rms_norm": rms_norm}[name]
    x, weights = random(elements, kind).view(-1, int(columns)), random(int(columns), kind)
    sample = slice(None, None, len(x) // 64)
    expected = eager(x[sample].double(), weights.double())
    sides: dict[str, Callable[[], torch.Tensor]] = {
        "eager": partial(eager, x, weights),
        "compiled": partial(torch.compile(eager, dynamic=False, fullgraph=True), x, weights),
    }
    for call in sides.values():
        torch.testing.assert_close(call()[sample].double(), expected, rtol=TYPES[kind][1], atol=1e-12)
    return sides


def seconds(call: Callable[[], torch.Tensor], calls: int) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    # Python gets ahead of the GPU during these, so that its own time does not count.
    call()
    call()
    start.record()
    for _ in range(calls):
        call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1000 / calls


def main() -> None:
    torch._dynamo.config.recompile_limit = len(sys.argv)
    cases = {case: prepare(case, int(sys.argv[1])) for case in sys.argv[2:]}
    torch.cuda.synchronize()
    print(torch.__version__, flush=True)
    for line in sys.stdin:
        case, side, calls = line.split()
        print(seconds(cases[case][side], int(calls)), flush=True)


if __name__ == "__main__":
    main()
