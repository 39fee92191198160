"""`tune` over the tilings of the bundled f16 product, beside a sweep that verifies and times each in full."""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from .common import Goal, Result, Setup, heading, row

SOURCE = Path(__file__).resolve().parents[3] / "suites/gemm/pipelined.hip"
STEPS = ["compiling", "verifying", "brief_timing", "finalists", "confirming"]
PRESENT = {"BM": 128, "BN": 128, "BK": 32, "BUFFERS": 3, "TILES": 8}
SPACE = {"BM": [64, 128, 256], "BN": [64, 128, 256], "BK": [32, 64], "BUFFERS": [2, 3, 4], "TILES": [4, 8]}
SUITE = f"""
[[test]]
name = "f16"
args = ["in f16 a[m, k]", "in f16 b[k, n]", "out f32 c[m, n]", "i32 m", "i32 n", "i32 k"]
reference = "matmul"
cases = [{{ m = 250, n = 130, k = 77 }}, {{ m = 128, n = 264, k = 256 }}]
bench = [{{ m = 4096, n = 4096, k = 4096 }}]

[[test.variant]]
name = "mma"
source = {json.dumps(str(SOURCE))}
when = "BM * BN <= 32768"
defines = {{ TILE_M = "BM", TILE_N = "BN", TILE_K = "BK", STAGES = "BUFFERS", BAND = "TILES" }}
kernel = "pipelined<__half>"
grid = ["ceil_div(m, BM) * ceil_div(n, BN)"]
block = ["BM / 64 * (BN / 64) * wave"]
shared = "BUFFERS * (BM + BN) * BK * 2"
"""


def inline(name: str, table: Mapping[str, object]) -> str:
    return f"{name} = {{ {', '.join(f'{key} = {value}' for key, value in table.items())} }}\n"


def search(setup: Setup, name: str, present: Result, space: Result, *flags: str) -> tuple[Result, float]:
    """One search and its wall time. Each has an empty cache, so it compiles every combination."""
    folder = setup.folder / f"tune-{name}"
    folder.mkdir()
    (folder / "suite.toml").write_text(SUITE + inline("params", present) + inline("tune", space))
    command = [str(setup.binary), "tune", "--suites", str(folder), "--json", "-", *flags]
    environment = {**os.environ, "WAVECHECK_CACHE": str(folder / "cache")}
    start = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} did not pass:\n{done.stderr}")
    return json.loads(done.stdout)["tunings"][0], seconds


def choice(tuning: Result) -> Result:
    chosen: Result = tuning["combinations"][tuning["best"]]["params"]
    return chosen


def outcomes(tuning: Result) -> Counter[str]:
    return Counter(one["outcome"] for one in tuning["combinations"])


def measure(setup: Setup) -> list[Goal]:
    quick, quick_seconds = search(setup, "default", PRESENT, SPACE)
    full, full_seconds = search(setup, "full", PRESENT, SPACE, "--full")
    heading("Search", "Time", *STEPS, "Combinations", "Choice", "Of the present choice, in the full sweep")
    for name, tuning, seconds in [("default", quick, quick_seconds), ("full", full, full_seconds)]:
        steps = [f"{tuning['seconds'].get(step, 0):.1f} s" for step in STEPS]
        counts = ", ".join(f"{count} {outcome}" for outcome, count in sorted(outcomes(tuning).items()))
        ratio = full["combinations"][tuning["best"]]["ratio"] or 1
        row(name, f"{seconds:.1f} s", *steps, counts, choice(tuning), f"{ratio:.3f}")

    # The least of sixty noisy times is too low, so the two choices are timed against each other afresh.
    loss = 0.0
    if choice(quick) != choice(full):
        duel, _ = search(setup, "duel", choice(full), {key: [one] for key, one in choice(quick).items()}, "--full")
        loss = 100 * (duel["combinations"][1]["ratio"] - 1)
    timed, share = outcomes(full)["timed"], quick_seconds / full_seconds
    return [
        Goal(
            f"`tune` over {timed} tilings of the GEMM, against a full sweep",
            f"{loss:+.2f}% beside its best, in {share:.1%} of its time",
            "Within 1%, in a third",
            timed >= 48 and loss <= 1 and share <= 1 / 3,
        )
    ]
