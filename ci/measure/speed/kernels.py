"""The bundled kernels beside the vendor's libraries and the card's ceilings."""

import statistics
from collections import defaultdict

from .common import Goal, Result, Setup, heading, row

PROCESSES = 3
# The share of cuBLASLt's rate that each product should reach.
PRODUCTS = {"gemm/f16/": 0.85, "gemm/bf16/": 0.85, "gemm/fp8-ocp-tn/": 0.70, "gemm/i8-tn/": 0.70}
ATTENTION = "attention/forward/"
OTHERS = ["gemm/f32/", "gemm/f64/", "bandwidth/copy", "bandwidth/triad", "softmax/", "layer-norm/"]


def rate(timing: Result) -> str:
    if timing.get("ceiling", {}).get("limit") == "memory":
        return f"{timing['gb_per_s']:,.0f} GB/s"
    return f"{timing['gflop_per_s'] / 1e3:,.0f} TFLOP/s"


def of_ceiling(timing: Result) -> str:
    ceiling = timing.get("ceiling")
    return f"{ceiling['share']:.0%} of the {ceiling['limit']} ceiling" if ceiling else ""


def beside_libraries(setup: Setup) -> list[Goal]:
    runs: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for _ in range(PROCESSES):
        for result in setup.run("bench", "--bundled", "--vendor", *PRODUCTS, ATTENTION, *OTHERS)[0]:
            if not result.get("alternative"):
                runs[result["case"], result["variant"]].append(result["timing"])
    torch_us = setup.torch("attention")["us"]

    heading("Bundled kernel", "Variant", "Median µs", "Rate", "Share", "The library's µs")
    goals = []
    for (case, variant), timings in runs.items():
        middle = sorted(timings, key=lambda timing: timing["median_us"])[len(timings) // 2]
        peers = [timing["vendor"]["median_us"] for timing in timings if "vendor" in timing]
        peer_us = torch_us if case.startswith(ATTENTION) else statistics.median(peers or [0])
        row(
            case,
            variant,
            f"{middle['median_us']:.4g}",
            rate(middle),
            of_ceiling(middle),
            f"{peer_us:.4g}" if peer_us else "",
        )
        share = peer_us / middle["median_us"]
        for test, target in {**PRODUCTS, ATTENTION: 0.45}.items():
            if case.startswith(test):
                what = f"`{test[:-1]}`, against {'PyTorch' if test == ATTENTION else 'cuBLASLt'}"
                goals.append(Goal(what, f"{share:.0%}", f"{target:.0%}", share >= target))
    return goals


def sustained(setup: Setup) -> list[Goal]:
    heading("Bundled kernel", "Variant", "Burst µs", "Sustained µs", "Core MHz at the end")
    for result in setup.run("bench", "--bundled", "--vendor", "--sustained", "gemm/f16/", "bandwidth/copy")[0]:
        timing = result["timing"]
        burst = f"{timing['burst_us']:.4g}" if "burst_us" in timing else "in doubt"
        row(result["case"], result["variant"], burst, f"{timing['median_us']:.4g}", timing["sensors"]["core_mhz"])
    return []
