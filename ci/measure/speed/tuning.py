"""`tune` over the tilings of the bundled f16 product, beside a sweep that verifies and times each in full."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from .common import Goal, Result, Setup, heading, row

SOURCE = Path(__file__).resolve().parents[3] / "suites/gemm/pipelined.hip"
STEPS = ["compiling", "verifying", "brief_timing", "finalists", "confirming"]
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
params = {{ BM = 128, BN = 128, BK = 32, BUFFERS = 3, TILES = 8 }}
tune = {{ BM = [64, 128, 256], BN = [64, 128, 256], BK = [32, 64], BUFFERS = [2, 3, 4], TILES = [4, 8] }}
when = "BM * BN <= 32768"
defines = {{ TILE_M = "BM", TILE_N = "BN", TILE_K = "BK", STAGES = "BUFFERS", BAND = "TILES" }}
kernel = "pipelined<__half>"
grid = ["ceil_div(m, BM) * ceil_div(n, BN)"]
block = ["BM / 64 * (BN / 64) * wave"]
shared = "BUFFERS * (BM + BN) * BK * 2"
"""


def search(setup: Setup, name: str, *flags: str) -> tuple[Result, float]:
    """One search and its wall time. Each has an empty cache, so it compiles every combination."""
    folder = setup.folder / f"tune-{name}"
    folder.mkdir()
    (folder / "suite.toml").write_text(SUITE)
    command = [str(setup.binary), "tune", "--suites", str(folder), "--json", "-", *flags]
    environment = {**os.environ, "WAVECHECK_CACHE": str(folder / "cache")}
    start = time.perf_counter()
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} did not pass:\n{done.stderr}")
    tuning: Result = json.loads(done.stdout)["tunings"][0]
    outcomes = [one["outcome"] for one in tuning["combinations"]]
    counts = ", ".join(f"{outcomes.count(outcome)} {outcome}" for outcome in sorted(set(outcomes)))
    steps = [f"{tuning['seconds'].get(step, 0):.1f} s" for step in STEPS]
    row(name, f"{seconds:.1f} s", *steps, counts, tuning["combinations"][tuning["best"]]["params"])
    return tuning, seconds


def measure(setup: Setup) -> list[Goal]:
    heading("Search", "Time", *STEPS, "Combinations", "Choice")
    quick, quick_seconds = search(setup, "default")
    full, full_seconds = search(setup, "full", "--full")
    # The choice is judged by the full sweep, which lists the combinations in the same order. Its times are ratios to
    # that of the present choice, which has none of its own.
    times = {nth: one["ratio"] or 1.0 for nth, one in enumerate(full["combinations"]) if one["outcome"] == "timed"}
    loss = 100 * (times[quick["best"]] / min(times.values()) - 1)
    share = quick_seconds / full_seconds
    return [
        Goal(
            f"`tune` over {len(times)} tilings of the GEMM, against a full sweep",
            f"Within {loss:.1f}% of its best, in {share:.0%} of its time",
            "Within 1%, in a third",
            len(times) >= 48 and loss <= 1 and share <= 1 / 3,
        )
    ]
