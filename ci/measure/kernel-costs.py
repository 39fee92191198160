#!/usr/bin/env python3
"""Prints the emulator's counts for the bundled products and attention, as AMD's compiler builds them. Needs no GPU."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from speed.common import heading, row

TARGETS = ["gfx90a", "gfx1101", "gfx1030"]
PRODUCT = "m=128,n=128,k=256"
CASES = {
    "gemm/f16/": PRODUCT,
    "gemm/f32/": PRODUCT,
    "gemm/f64/": PRODUCT,
    "gemm/i8/": PRODUCT,
    "attention/forward/": "heads=1,s=128,t=256,d=64,causal=0",
}


def measure(options: argparse.Namespace, suites: Path, test: str, target: str) -> dict[str, Any]:
    """The counts of the variant that `target` gets, and its waves for each SIMD."""

    def run(*words: str) -> Any:
        command = [options.binary, *words, test, "--suites", suites, "--rocm", options.rocm, "--json", "-"]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    [result] = run("run", "--device", f"emu:{target}", "--case", CASES[test])["results"]
    with tempfile.TemporaryDirectory() as folder:
        builds = run("build", "--arch", target, "--out", folder)["builds"]
    build = next(build for build in builds if build["name"] == test + result["variant"])
    return {**result["cost"], "variant": result["variant"], "occupancy": build["kernels"][0]["occupancy"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of wavecheck")
    parser.add_argument("rocm", type=Path)
    parser.add_argument("suites", type=Path, nargs="+", help="versions of the folder `suites`, the oldest first")
    options = parser.parse_args()
    heading("Test", "Target", "Variant", "Instructions", "Bank conflicts", "Global bytes", "Occupancy")
    for test in CASES:
        for target in TARGETS:
            versions = [measure(options, suites, test, target) for suites in options.suites]
            keys = ["instructions", "shared_conflicts", "global_bytes", "occupancy"]
            cells = (" → ".join(dict.fromkeys(f"{counts[key]:,}" for counts in versions)) for key in keys)
            row(f"`{test[:-1]}`", target, f"`{versions[-1]['variant']}`", *cells)


if __name__ == "__main__":
    main()
