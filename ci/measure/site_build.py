#!/usr/bin/env python3
"""Times `wavecheck report` on a synthetic history, and weighs the pages that it writes.

Usage: ci/measure/site_build.py target/release/wavecheck [--nights 365 3650] [--against OLDER_BINARY]

Exits 1 if a year takes over 30 s or 1 GiB, a longer history costs over 1.5 times
as much per night, or a page weighs over 2 MiB with all that it loads.
With --against, the two binaries take turns on one history, and it exits 1 if
the first takes over 1.5 times the CPU or the memory of the second.
"""

import argparse
import datetime
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

MACHINES = {"synthetic-a": "gfx90a", "synthetic-b": "gfx1030", "synthetic-c": "gfx1101"}
MIB = 1 << 20
YEAR = 365


def template(fields: dict[str, object]) -> str:
    """A result as wavecheck indents it, with a hole for each "#". Indenting each of millions takes minutes."""
    common = {
        "case": "%s",
        "device": "hip:0",
        "variant": "tiled",
        "fallback": False,
        "simulated": False,
        "compiler": "rtc",
        "profile": "release",
        "seconds": 0.123456789,
        "rerun": "wavecheck bench %s --seed 1234567890",
    }
    return textwrap.indent(json.dumps(common | fields, indent=2), "    ").replace('"#"', "%.15g")


FAILED = template({"status": "fail", "message": "a synthetic failure"})
PASSED = template(
    {
        "status": "pass",
        "message": None,
        "accuracy": {"elements": 4096, "max_error": "#", "bound_used": "#"},
        "timing": {
            **dict.fromkeys(["median_us", "low_us", "high_us", "gb_per_s", "gflop_per_s"], "#"),
            "method": "graph",
            "verdict": "same",
        },
    }
)


def result(case: int, level: float, rng: random.Random) -> str:
    """A pass with 0.7% noise and a spike in fifty, or one time in 5,000 a failure."""
    name = f"suite-{case // 50}/test-{case // 10}/n={64 << (case % 10)}"
    luck = rng.random()
    if luck < 0.0002:
        return FAILED % (name, name)
    median = level * rng.gauss(1, 0.007) * (1.3 if luck > 0.98 else 1)
    used = 0.19 + 0.02 * rng.random()
    times = (median, median * 0.996, median * 1.004)
    return PASSED % (name, name, used * 5e-6, used, *times, 1e4 / median, 1e5 / median)


def generate(history: Path, nights: int, cases: int) -> None:
    """Each series steps about twice a year, and the toolchain changes every 90 nights."""
    rng = random.Random(6)
    history.mkdir()
    for machine, target in MACHINES.items():
        levels = [10 ** rng.uniform(0.5, 3.5) for _ in range(cases)]
        for night in range(nights):
            levels = [old * rng.choice([0.9, 0.97, 1.03, 1.1]) if rng.random() < 2 / YEAR else old for old in levels]
            toolchain = f"HIP 6.{night // 90}.42134"
            record = {
                "format": 1,
                "command": "bench",
                "date": f"{datetime.date(2016, 1, 1) + datetime.timedelta(night)}T02:00:00Z",
                "label": f"{night * 2654435761 % (1 << 32):08x}",
                "commit": f"{night * 2654435761 % (1 << 32):08x}" * 5,
                "machine": machine,
                "devices": [{"id": "hip:0", "target": target, "simulated": False, "toolchain": toolchain}],
                "results": ["#"],
            }
            results = ",\n".join(result(case, level, rng) for case, level in enumerate(levels))
            text = json.dumps(record, indent=2).replace('    "#"', results)
            (history / f"{night:05}-{machine}.json").write_text(text)


def weight(page: Path) -> int:
    """The bytes of a page and of the styles, scripts and charts that it names."""
    loaded = re.findall(r'(?:src|stylesheet" href)="([^"]+)"', page.read_text())
    files = [page, *(page.parent / name for name in loaded)]
    if page.name == "compare.html":
        files += sorted((page.parent / "data").iterdir(), key=lambda file: file.stat().st_size)[-3:]
    return sum(file.stat().st_size for file in files)


def measure(binary: Path, history: Path, nights: int) -> tuple[float, float, float, float]:
    """Prints a row, and returns wall and CPU seconds, peak MiB and the heaviest page's MiB."""
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder, "site")
        start = time.monotonic()
        command = [str(binary.resolve()), "report", "--history", str(history), "--out", str(site)]
        child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.monotonic() - start
        if status != 0:
            sys.exit("wavecheck report failed")
        heaviest = max(map(weight, site.rglob("*.html"))) / MIB
        sizes = [sum(file.stat().st_size for file in top.rglob("*")) / MIB for top in (history, site)]
    peak = usage.ru_maxrss / 1024
    print(
        f"| {nights} | {sizes[0]:.0f} MiB | {wall:.1f} s | {usage.ru_utime:.1f} s | {usage.ru_stime:.1f} s "
        f"| {peak:.0f} MiB | {sizes[1]:.0f} MiB | {heaviest:.2f} MiB |",
        flush=True,
    )
    return wall, usage.ru_utime + usage.ru_stime, peak, heaviest


def measure_each(binaries: list[Path], nights: int, cases: int) -> list[tuple[float, float, float, float]]:
    with tempfile.TemporaryDirectory() as folder:
        history = Path(folder, "history")
        generate(history, nights, cases)
        return [measure(binary, history, nights) for binary in binaries]


def compare(binary: Path, older: Path, nights: int, cases: int) -> None:
    (_, cpu, peak, _), (_, older_cpu, older_peak, _) = measure_each([binary, older], nights, cases)
    print(f"{cpu / older_cpu:.2f} times the CPU and {peak / older_peak:.2f} times the memory of {older}")
    if max(cpu / older_cpu, peak / older_peak) > 1.5:
        sys.exit("the site costs over 1.5 times what it did")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--nights", type=int, nargs="+", default=[YEAR, 10 * YEAR])
    parser.add_argument("--cases", type=int, default=500)
    parser.add_argument("--against", type=Path)
    args = parser.parse_args()
    print("| Nights | History | Wall | User CPU | System CPU | Peak memory | Site | Heaviest page |")
    print("|---:" * 8 + "|")
    if args.against:
        compare(args.binary, args.against, min(args.nights), args.cases)
        return
    rows = {nights: measure_each([args.binary], nights, args.cases)[0] for nights in sorted(args.nights)}
    shortest = min(rows)
    _, base_cpu, base_peak, _ = rows[shortest]
    for nights, (wall, cpu, peak, heaviest) in rows.items():
        if nights <= YEAR and (wall > 30 or peak > 1024):
            sys.exit(f"{nights} nights took over 30 s or 1 GiB")
        if max(cpu / base_cpu, peak / base_peak) > 1.5 * nights / shortest:
            sys.exit(f"the cost of {nights} nights is more than linear")
        if heaviest > 2:
            sys.exit(f"at {nights} nights a page weighs over 2 MiB")


if __name__ == "__main__":
    main()
