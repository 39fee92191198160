#!/usr/bin/env python3
"""Runs the simulator's wrong and right kernels in the emulator, and lists each that ends otherwise than it should.

Usage: ci/measure/emulated-bugs.py WAVECHECK SEEDS [FLAG...]

Further flags go to `wavecheck run`, as in `--rocm PATH`. A right kernel must pass at every seed, and a wrong one must
be caught at some seed. emulated-bugs.csv says why the machine code of a few is not what their source suggests.
"""

import csv
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TESTS = HERE.parent.parent / "harness/tests/commands"
DEVICES = "emu:gfx90a,emu:gfx1101"
# Code with these words is left out. hipRTC 6.3 lacks the functions, and no card has room for the array.
UNBUILDABLE = re.compile(r"_sync\(|__match_any|__syncwarp|large\[")
# These kernels get tests of their own, so that their findings hide no other kernel's.
APART = [
    "threads_return_from_the_end_of_a_turn",
    "structs_swap_within_a_wave",
    "raw_barriers_after_a_fence_or_a_wait",
    "wave_synchronous_sums",
]


def branches(source: Path) -> tuple[str, dict[str, str]]:
    """A test of the branches of bugs.hip, and the code of each by its case."""
    lines = ["" if UNBUILDABLE.search(line) else line for line in source.read_text().splitlines()]
    source.write_text("\n".join(lines))
    starts = [number for number, line in enumerate(lines, 1) if "if (CHOSEN)" in line]
    code = {start: "\n".join(lines[start : end - 1]) for start, end in zip(starts, [*starts[1:], len(lines)])}
    suite = ""
    for target, other, wave in [("gfx90a", "gfx1101", 64), ("gfx1101", "gfx90a", 32)]:
        chosen = [start for start, text in code.items() if "  // " in text and f"// {other} " not in text]
        suite += f"""
[[test]]
name = "{target}"
args = ["in f32 x[256]", "out f32 y[256]", "i32 which"]
reference = "copy"
cases = [{{ which = {chosen} }}]
[[test.variant]]
name = "diagnosed"
source = "bugs.hip"
when = "wave == {wave}"
kernel = "kernel"
grid = [2]
block = [128]
shared = 512
"""
    return suite, {f"which={start}": text for start, text in code.items()}


def self_checking(source: Path) -> str:
    parts = [part for part in re.split(r"(?m)^(?=__global__)", source.read_text()) if not UNBUILDABLE.search(part)]
    source.write_text("".join(parts))
    names = re.findall(r"(?m)^__global__ void (\w+)\(int\*", "".join(parts))
    shape = 'pass = ["words"], grid = [2, 1, 2], block = [10, 5, 2], shared = 800'
    tests = defaultdict(list)
    for name in names:
        tests[name if name in APART else source.stem].append(name)
    suite = ""
    for test, kernels in tests.items():
        launches = "".join(f'{{ kernel = "{kernel}", {shape} }}, ' for kernel in kernels)
        suite += f"""
[[test]]
name = "{test}"
args = ["in f32 x[8]", "out f32 y[8]"]
reference = "copy"
[[test.variant]]
name = "right"
source = "{source.name}"
scratch = ["i32 words[1024]"]
zero = ["words"]
launch = [{launches}{{ kernel = "copy", grid = [1], block = [8] }}]
"""
    return suite


def atomics(name: str, ways: list[int]) -> str:
    return f"""
[[test]]
name = "atomics-{name}"
args = ["in i32 x[n]", "out i32 y[1]", "i32 way"]
reference = "sum"
fill = {{ x = {{ uniform = [1, 1000] }} }}
cases = [{{ n = [2, 40], way = {ways} }}]
[[test.variant]]
name = "{name}"
source = "interleaving.hip"
kernel = "kernel"
scratch = ["i32 total[1]"]
zero = ["y", "total"]
pass = ["x", "y", "total", "way"]
grid = ["n"]
block = [1]
"""


def is_as_expected(result: Any) -> bool:
    if is_right(result):
        return bool(result["status"] == "pass")
    # The branches of bugs.hip give wrong numbers whatever happens, so only a diagnosis counts.
    is_named = result["variant"] != "diagnosed" or "\nin kernel" in (result.get("message") or "")
    return result["status"] in ("fail", "crash") and is_named


def is_right(result: Any) -> bool:
    return result["variant"] == "right" or "bug=none" in result["case"]


def main() -> int:
    wavecheck, seeds, flags = sys.argv[1], int(sys.argv[2]), sys.argv[3:]
    runs = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        own = Path(shutil.copytree(TESTS / "simulator", Path(scratch) / "simulator"))
        suite, code = branches(own / "bugs.hip")
        suite += self_checking(own / "handover.hip") + self_checking(own / "lockstep.hip")
        (own / "suite.toml").write_text(suite + atomics("wrong", [0, 1, 2, 3]) + atomics("right", [10, 11]))
        for folder in [own, TESTS / "bugs/common", TESTS / "bugs/unusual"]:
            for seed in range(1, seeds + 1):
                command = [wavecheck, "run", f"--suites={folder}", f"--device={DEVICES}", f"--seed={seed}", "--json=-"]
                ran = subprocess.run(command + flags, capture_output=True, text=True, check=False)
                if not ran.stdout:
                    sys.exit(ran.stderr)
                for result in json.loads(ran.stdout)["results"]:
                    if result["status"] != "skip":
                        runs[folder.name, result["device"].removeprefix("emu:"), result["case"]].append(result)

    with (HERE / "emulated-bugs.csv").open() as file:
        reasons = list(csv.DictReader(file))
    tally: Counter[tuple[str, str, str]] = Counter()
    for (corpus, target, case), results in runs.items():
        text = case + code.get(case.split("/")[-1], "")
        odd = [result for result in results if not is_as_expected(result)]
        if not odd:
            outcome = "right, passed" if is_right(results[0]) else "wrong, caught at every seed"
        elif any(row["code"] in text and target in row["targets"].split() for row in reasons):
            outcome = "explained"
        elif is_right(results[0]):
            outcome = "FALSE ALARM"
        else:
            outcome = "MISSED" if odd == results else "wrong, caught at some seeds"
        tally[corpus, target, outcome] += 1
        if odd and outcome != "explained":
            print(f"{outcome}: {case} on {target}, {len(odd)} of {seeds} seeds {odd[0]['status']}")
            print((odd[0].get("message") or "") if is_right(odd[0]) else text.removeprefix(case))
    for key, count in sorted(tally.items()):
        print(*key, count, sep="\t")
    return any(outcome.isupper() for *_, outcome in tally)


if __name__ == "__main__":
    sys.exit(main())
