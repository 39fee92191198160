#!/usr/bin/env python3
"""Measures wavecheck's speed beside its peers on one NVIDIA GPU, and prints the tables of docs/figures.md.

PEERS is a folder with kernels.cu (axpy and horner) and time_peers.py, which times them with
nvbench, Triton's do_bench or CUPTI and prints a JSON line for each case. Needs git, PyTorch, CuPy
and Python 3.11. Exits 1 if a goal is missed.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from speed import kernels, timers, tuning, verification, wait
from speed.common import Goal, Setup, heading, row

PARTS: dict[str, Callable[[Setup], list[Goal]]] = {
    "wait": wait.measure,
    "timers": timers.beside_peers,
    "verdicts": timers.verdicts,
    "tracing": timers.cost_of_tracing,
    "verification": verification.measure,
    "kernels": kernels.beside_libraries,
    "sustained": kernels.sustained,
    "tuning": tuning.measure,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of wavecheck")
    parser.add_argument("peers", type=Path, metavar="PEERS")
    parser.add_argument("--before", type=Path, help="a release build of commit e5dd17a, for the part `wait`")
    parser.add_argument("--only", choices=PARTS, action="append", help="measure one part")
    args = parser.parse_args()
    goals = []
    for part in args.only or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            before = args.before and args.before.resolve()
            goals += PARTS[part](Setup(args.binary.resolve(), args.peers.resolve(), before, Path(folder)))
    heading("Measure", "Result", "Goal", "Met")
    for goal in goals:
        row(goal.measure, goal.result, goal.target, "yes" if goal.is_met else "no")
    return 0 if all(goal.is_met for goal in goals) else 1


if __name__ == "__main__":
    sys.exit(main())
