"""Usage: with_torch.py JOB PEERS. Does one job with PyTorch, and prints what it found as JSON."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import torch


def between_events(work: Callable[[], object], count: int, before: Callable[[], object] = lambda: None) -> float:
    """The median time of `work` in microseconds."""
    pairs = [[torch.cuda.Event(enable_timing=True) for _ in range(2)] for _ in range(count)]
    for start, end in pairs:
        before()
        start.record()
        work()
        end.record()
    torch.cuda.synchronize()
    return float(statistics.median(start.elapsed_time(end) * 1e3 for start, end in pairs))


def verify() -> dict[str, Any]:
    """Eight rounds of filling on the host, multiplying on the GPU, and comparing with the f64 product."""
    seconds = []
    for _ in range(8):
        start = time.perf_counter()
        a, b = (torch.empty(4096, 4096).uniform_(-1, 1).half() for _ in range(2))
        c = torch.mm(a.cuda(), b.cuda(), out_dtype=torch.float32).cpu()
        error = (c.double() - a.double() @ b.double()).abs().max().item()
        seconds.append(time.perf_counter() - start)
        if not error < 0.01:
            sys.exit(f"PyTorch's product is off by {error}")
    return {"seconds": seconds}


def attention() -> dict[str, Any]:
    """The bundled case, timed as wavecheck does: a graph goes through more inputs than the cache holds."""

    def uniform(size: float) -> Any:
        return torch.empty(1, 32, 1024, 64, device="cuda", dtype=torch.float16).uniform_(-size, size)

    inputs = [(uniform(4), uniform(1), uniform(1)) for _ in range(16)]
    torch.nn.functional.scaled_dot_product_attention(*inputs[0])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        outputs = [torch.nn.functional.scaled_dot_product_attention(*three) for three in inputs]
    return {"us": between_events(graph.replay, 20) / len(outputs)}


def tracing() -> dict[str, Any]:
    """axpy-64m between events, with and without CUPTI's tracing, and as CUPTI reports it."""
    n = 1 << 26
    kernel = cupy.RawModule(code=Path(sys.argv[2], "kernels.cu").read_text()).get_function("axpy")
    arguments = (*(cupy.random.random(n, dtype=cupy.float32) for _ in range(3)), cupy.int32(n))
    flush = torch.empty(256 << 20, dtype=torch.int8, device="cuda")

    def timed() -> float:
        return between_events(lambda: kernel((n // 256,), (256,), arguments), 100, flush.zero_)

    plain = timed()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as trace:
        traced = timed()
    reported = statistics.median(event.device_time for event in trace.events() if event.name == "axpy")
    return {"Between events": plain, "The same, while CUPTI traces": traced, "As CUPTI reports it": reported}


if __name__ == "__main__":
    print(json.dumps({"verify": verify, "attention": attention, "tracing": tracing}[sys.argv[1]]()))
