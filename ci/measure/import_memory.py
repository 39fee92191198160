#!/usr/bin/env python3
"""Prints the peak memory of `wavecheck import` on large files of each format.

Usage: ci/measure/import_memory.py target/release/wavecheck [--rows 500000]

Exits 1 if an import fails, or if `report` cannot read all that it wrote.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

MIB = 1 << 20
MEAN = '[{"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": 1e-5}]}]'
# The start, one row, what goes between rows, and the end. Real rows are longer, and cost less for their size.
FORMATS = {
    "CSV": ("case,time_us\n", "gemm/f16/n=%d,10.5", "\n", "\n"),
    "rocblas-bench": ("", "N,rocblas-Gflops,us\n%d,3.5,10.5", "\n", "\n"),
    "Google Benchmark": ('{"benchmarks": [', '{"name": "gemm/%d", "real_time": 10.5, "time_unit": "us"}', ",", "]}"),
    "nvbench": (
        '{"devices": [], "benchmarks": [',
        '{"name": "%d", "states": [{"summaries": ' + MEAN + "}]}",
        ",",
        "]}",
    ),
}


def measure(binary: Path, tool: str, rows: int, folder: Path) -> None:
    start, row, between, end = FORMATS[tool]
    source = folder / "times.txt"
    with source.open("w") as file:
        file.write(start)
        file.writelines((between if number else "") + row % number for number in range(rows))
        file.write(end)
    flags = ["--history", "history", "--machine", "box", "--label", "v1"]
    child = subprocess.Popen([binary, "import", source, *flags], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"the import of {tool} failed")
    report = [str(binary), "report", "--history", "history", "--json", "report.json"]
    subprocess.run(report, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    if json.loads((folder / "report.json").read_text())["unreadable"]:
        sys.exit(f"report cannot read the import of {tool}")
    print(f"| {tool} | {source.stat().st_size / MIB:.0f} MiB | {usage.ru_maxrss / 1024:.0f} MiB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--rows", type=int, default=500_000)
    args = parser.parse_args()
    print("| Format | File | Peak memory |\n|---|---:|---:|")
    for tool in FORMATS:
        with tempfile.TemporaryDirectory() as folder:
            measure(args.binary.resolve(), tool, args.rows, Path(folder))


if __name__ == "__main__":
    main()
