#!/usr/bin/env python3
"""Measures wavecheck's timer beside its peers on one NVIDIA GPU, and prints the tables of docs/figures.md.

PEERS is a folder with kernels.cu (axpy and horner) and time_peers.py, which times them with
nvbench, Triton's do_bench or CUPTI and prints a JSON line for each case. Needs git and PyTorch.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CASES = {
    "axpy-64k": "timing/axpy/n=65536",
    "axpy-4m": "timing/axpy/n=4194304",
    "axpy-64m": "timing/axpy/n=67108864",
    "horner-1000": "timing/horner/base=1000,n=4194304",
    "horner-1010": "timing/horner/base=1010,n=4194304",
}
PEERS = ["cupti", "nvbench", "nvbench-entropy", "do_bench"]
PROCESSES = 5
TRIALS = 20

Timings = dict[str, dict[str, Any]]


@dataclass
class Bench:
    """A git repository that holds the five cases."""

    binary: Path
    folder: Path

    def run(self, *flags: str) -> Timings:
        """Each case's timing, from one fresh process."""
        command = [str(self.binary), "bench", "--json", "-", *flags]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        results = json.loads(done.stdout or "{}").get("results", [])
        if not results or any(result["status"] != "pass" for result in results):
            sys.exit(f"{' '.join(command)} did not pass:\n{done.stderr}")
        return {result["case"]: result["timing"] for result in results}

    def git(self, *words: str) -> None:
        identity = ["-c", "user.name=timing", "-c", "user.email=timing@example.invalid"]
        subprocess.run(["git", *identity, *words], cwd=self.folder, capture_output=True, check=True)


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def time_peer(peers: Path, timer: str) -> dict[str, Any]:
    command = [sys.executable, str(peers / "time_peers.py"), timer]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    lines = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    return {line["case"]: line for line in lines}


def timers(bench: Bench, peers: Path) -> None:
    ours = [bench.run() for _ in range(PROCESSES)]
    theirs = {timer: time_peer(peers, timer) for timer in PEERS}
    heading("Case, median µs", "wavecheck", f"Its range in {PROCESSES} processes", *PEERS)
    for name, case in CASES.items():
        times = [run[case]["median_us"] for run in ours]
        middle = statistics.median(times)
        spread = (max(times) - min(times)) / middle
        row(name, f"{middle:.4g}", f"{spread:.2%}", *(f"{theirs[timer][name]['us']:.4g}" for timer in PEERS))
    spent = statistics.median(sum(timing["seconds"] for timing in run.values()) for run in ours)
    walls = [sum(line["wall_s"] for line in theirs[timer].values()) for timer in PEERS[1:]]
    row("Seconds for all five", f"{spent:.3f}", "", "", *(f"{wall:.2f} ({wall / spent:.1f}×)" for wall in walls))


def verdicts(bench: Bench) -> None:
    def count(what: str, runs: list[Timings]) -> None:
        found = [timing["verdict"] for run in runs for timing in run.values()]
        row(what, *(found.count(verdict) for verdict in ("slower", "faster", "same", "inconclusive")))

    heading("Comparison", "slower", "faster", "same", "inconclusive")
    count("Identical code, interleaved", [bench.run("--against", "HEAD") for _ in range(TRIALS)])
    bench.run("--save")
    count("Identical code, against a saved baseline", [bench.run() for _ in range(TRIALS)])
    suite = bench.folder / "suites/timing/suite.toml"
    suite.write_text(suite.read_text().replace("base + 0", "base + 10"))
    planted = [bench.run("--against", "HEAD", CASES["horner-1000"]) for _ in range(TRIALS)]
    count("horner-1010 against horner-1000, interleaved", planted)


def cublas_tflops() -> float:
    import torch
    from triton.testing import do_bench

    a, b = (torch.rand(4096, 4096, device="cuda", dtype=torch.float16) * 2 - 1 for _ in range(2))
    milliseconds = do_bench(lambda: a @ b, warmup=2, rep=10, return_mode="median")
    return float(2 * 4096**3 / milliseconds / 1e9)


def kernels(bench: Bench) -> None:
    timings = bench.run("--bundled", "bandwidth/copy", "bandwidth/triad", "softmax/", "layer-norm/")
    # The product draws enough power to vary between processes.
    products = [bench.run("--bundled", "gemm/f16/") for _ in range(PROCESSES)]
    rates = [timing["gflop_per_s"] / 1e3 for run in products for timing in run.values()]
    rate, cublas = statistics.median(rates), cublas_tflops()
    heading("Bundled kernel", "Rate", "Share")
    for case, timing in timings.items():
        row(case, f"{timing['gb_per_s']:.0f} GB/s", f"{timing['copy_share']:.0%} of a device copy")
    spread = f"{min(rates):.0f} to {max(rates):.0f} in {PROCESSES} processes"
    row(*products[0], f"{rate:.0f} TFLOP/s ({spread})", f"{rate / cublas:.0%} of cuBLAS's {cublas:.0f}")


def main() -> None:
    parts = ["timers", "verdicts", "kernels"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of wavecheck")
    parser.add_argument("peers", type=Path, metavar="PEERS")
    parser.add_argument("--only", choices=parts, action="append", help="measure one table")
    args = parser.parse_args()
    wanted = args.only or parts
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.binary.resolve(), Path(folder))
        suite = shutil.copytree(Path(__file__).parent / "timing-suite", bench.folder / "suites/timing")
        shutil.copy(args.peers / "kernels.cu", suite)
        if "timers" in wanted:
            timers(bench, args.peers)
        if "verdicts" in wanted:
            for words in (["init"], ["add", "."], ["commit", "-m", "The five cases"]):
                bench.git(*words)
            verdicts(bench)
        # Last, because PyTorch then holds the card, and wavecheck would call it shared.
        if "kernels" in wanted:
            kernels(bench)


if __name__ == "__main__":
    main()
