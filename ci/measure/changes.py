#!/usr/bin/env python3
"""Compares wavecheck's change points with Apache Otava's, and prints the tables of docs/figures.md.

Usage: ci/measure/changes.py target/release/wavecheck [--data DIR]

Needs `pip install apache-otava==0.8.0`. wavecheck gets each series through `import` and
`report --json`, as a user's would reach it; Otava runs at its defaults.
"""

import argparse
import csv
import datetime
import json
import math
import os
import random
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from otava.series import Metric, Series

Changes = dict[str, list[int]]


@dataclass
class Family:
    """Series with 0.7% noise, in which one run in fifty spikes by 30%."""

    name: str
    runs: int
    # Each step lies somewhere in its window, and goes up or down.
    windows: tuple[tuple[int, int], ...] = ()
    drift: Callable[[int], float] = lambda _: 1.0

    def draw(self, rng: random.Random) -> tuple[list[float], list[int]]:
        steps = {rng.randrange(*window): rng.choice([0.98, 1.02]) for window in self.windows}
        times = []
        for run in range(self.runs):
            level = math.prod(ratio for at, ratio in steps.items() if at <= run) * self.drift(run)
            times.append(100 * level * rng.gauss(1, 0.007) * (1.3 if rng.random() < 0.02 else 1))
        return times, list(steps)


FAMILIES = [
    Family("No step", 120),
    Family("One 2% step", 120, ((10, 110),)),
    Family("Three 2% steps", 240, ((30, 70), (100, 140), (170, 210))),
    Family("5% drift", 120, drift=lambda run: 1 + 0.05 * run / 120),
    Family("5% drift that starts halfway", 120, drift=lambda run: 1 + 0.05 * max(0, run - 60) / 60),
    Family("5% drift and one 2% step", 120, ((30, 90),), lambda run: 1 + 0.05 * run / 120),
]


def by_wavecheck(binary: Path, series: dict[str, list[float]]) -> Changes:
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "times.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["machine", "label", "date", "case", "time_us"])
            for name, times in series.items():
                for run, value in enumerate(times):
                    writer.writerow(["m", f"r{run}", datetime.date(2020, 1, 1) + datetime.timedelta(run), name, value])
        for arguments in (["import", "times.csv"], ["report", "--json", "changes.json"]):
            command = [str(binary.resolve()), *arguments, "--history", "history"]
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        changes = json.loads(Path(folder, "changes.json").read_text())["changes"]
    return {name: [int(change["label"][1:]) for change in changes if change["case"] == name] for name in series}


def by_otava(series: dict[str, list[float]]) -> Changes:
    def analyse(values: list[float]) -> list[int]:
        one = Series("test", None, list(range(len(values))), {"value": Metric()}, {"value": values}, {})
        return [int(change.index) for change in one.analyze().change_points["value"]]

    return {name: analyse(values) for name, values in series.items()}


def score(truth: Changes, found: Changes) -> str:
    """The steps placed within two runs, and per 200 series the changes beyond one within ten runs of each step."""

    def near(within: int) -> int:
        return sum(any(abs(run - at) <= within for run in found[name]) for name in truth for at in truth[name])

    steps = sum(map(len, truth.values()))
    false = max(0, sum(map(len, found.values())) - near(10))
    return f"{f'{near(2) / steps:.1%}' if steps else ''} | {200 * false / len(truth):.1f}"


def synthetic(binary: Path, count: int, otava_count: int) -> None:
    print("| Series | Runs | wavecheck: placed | false | Otava: placed | false |\n|---" + "|---:" * 5 + "|")
    for family in FAMILIES:
        rng = random.Random(family.name)
        drawn = {f"s{index}": family.draw(rng) for index in range(count)}
        times = {name: pair[0] for name, pair in drawn.items()}
        truth = {name: pair[1] for name, pair in drawn.items()}
        few = list(drawn)[:otava_count]
        ours = score(truth, by_wavecheck(binary, times))
        theirs = score({name: truth[name] for name in few}, by_otava({name: times[name] for name in few}))
        print(f"| {family.name} | {family.runs} | {ours} | {theirs} |", flush=True)


def outside(binary: Path, folder: Path) -> None:
    def load(name: str) -> object:
        return json.loads((folder / f"{name}.json").read_text())

    series: dict[str, list[float]] = {}
    for name in ["otava-tigerbeetle", "mongodb-real_series", "mongodb-robust_series"]:
        data = load(name)
        rates = data["values"] if isinstance(data, dict) else data
        assert isinstance(rates, list)
        series[name] = rates
    for number in range(1, 6):
        data = load(f"tcpd/quality_control_{number}")
        assert isinstance(data, dict)
        # These lie around zero, and a time is positive.
        series[f"quality_control_{number}"] = [100 + value for value in data["series"][0]["raw"]]
    ours, theirs = by_wavecheck(binary, series), by_otava(series)
    print("\n| Series | Runs | wavecheck | Otava |\n|---|---:|---|---|")
    for name, values in series.items():
        cells = [", ".join(map(str, found[name])) or "none" for found in (ours, theirs)]
        print(f"| {name} | {len(values)} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--series", type=int, default=2000, help="of each family")
    parser.add_argument("--otava-series", type=int, default=100, help="how many of those Otava gets")
    parser.add_argument("--data", type=Path, default=os.environ.get("WAVECHECK_TEST_DATA"))
    args = parser.parse_args()
    synthetic(args.binary, args.series, args.otava_series)
    if args.data:
        outside(args.binary, args.data / "series")


if __name__ == "__main__":
    main()
