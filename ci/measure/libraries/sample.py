"""Draws cases from each library's full list until enough pass on the virtual card, and prints the table."""

import argparse
import dataclasses
import hashlib
import json
import os
import sys
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from programs import Library, Program, libraries
from session import Card

# One line of the results: an outcome with its program and target, a finding, or a trial without kernels.
Row = dict[str, Any]
# A program's name, and one of its cases.
Case = tuple[str, str]

# A longer list of names would not fit into one argument.
MOST_IN_A_PROCESS = 300
# An operation of ggml's that has no pass yet gets this many more tries at a time.
TRIES_FOR_A_GROUP = 2
MOST_TRIES_FOR_A_GROUP = 12
FEW_TIMEOUTS = 3
FAULTS = ("wrong", "crash", "unsupported")


class Sample:
    def __init__(self, library: Library, options: argparse.Namespace) -> None:
        self.library, self.options = library, options
        self.programs = {program.path.name: program for program in library.programs()}
        self.file = Path(options.folder) / f"{library.name}-{options.seed}.jsonl"
        self.file.touch()
        self.rows: list[Row] = [json.loads(line) for line in self.file.read_text().splitlines()]

    def add(self, row: Row) -> None:
        self.rows.append(row)
        with self.file.open("a") as file:
            file.write(json.dumps(row) + "\n")

    def outcomes(self, target: str, *statuses: str) -> list[Row]:
        return [row for row in self.rows if row.get("target") == target and row.get("status") in statuses]

    def blind_programs(self) -> set[str]:
        """Those that passed their last trial without kernels."""
        last = {row["program"]: row["fails_without_kernels"] for row in self.rows if "fails_without_kernels" in row}
        return {name for name, fails in last.items() if not fails}

    def counted(self, target: str) -> list[Row]:
        """The passes that launched a kernel, in programs that are not known to pass without."""
        blind = self.blind_programs()
        return [row for row in self.outcomes(target, "pass") if row["program"] not in blind]

    def group(self, case: Case) -> str:
        return self.programs[case[0]].group(case[1])

    def groups(self, target: str) -> set[str]:
        return {self.group((row["program"], row["case"])) for row in self.counted(target)}

    def slow_groups(self) -> set[str]:
        """Those whose cases have mostly run out of time. They are drawn from last."""
        ended = {(row["program"], row["case"], row["status"]) for row in list(self.rows) if "status" in row}
        counts = Counter((self.group((name, case)), status) for name, case, status in ended)
        late = {group: count for (group, status), count in counts.items() if status == "timeout"}
        return {group for group, count in late.items() if count >= FEW_TIMEOUTS and count > counts[group, "pass"]}

    def rank(self, case: Case) -> bytes:
        return hashlib.sha256(f"{self.options.seed} {case}".encode()).digest()

    def listed(self, target: str) -> list[Case]:
        file = self.file.with_suffix(f".{target}.json")
        if not file.exists():
            output = Card(self.options.wavecheck, target).output
            names = [(name, case) for name, program in self.programs.items() for case in program.cases(output)]
            file.write_text(json.dumps(names))
        return [(name, case) for name, case in json.loads(file.read_text())]

    def draw(self, target: str, listed: list[Case]) -> set[Case]:
        """The next cases in the seed's order, and more for each group that has no pass yet."""
        slow = self.slow_groups()
        order = sorted(listed, key=lambda case: (self.group(case) in slow, self.rank(case)))
        rows = [row for row in self.rows if "status" in row]
        tried = {(row["program"], row["case"]) for row in rows if row["target"] == target}
        # A case that ran out of time on one target is not tried on the others.
        tried |= {(row["program"], row["case"]) for row in rows if row["status"] == "timeout"}
        missing = max(0, round(self.library.goal * self.options.share) - len(self.counted(target)))
        drawn = [case for case in order if case not in tried][: missing + 20 if missing else 0]
        if not drawn:
            own = [(row["program"], row["case"]) for row in rows if row["target"] == target]
            tries, covered, more = Counter(map(self.group, own)), self.groups(target), Counter[str]()
            quick = {(row["program"], row["case"]) for row in rows if row["status"] == "pass"}
            for case in sorted((case for case in order if case not in tried), key=lambda case: case not in quick):
                group = self.group(case)
                is_wanted = self.library.groups == "operations" and group not in covered
                if is_wanted and tries[group] < MOST_TRIES_FOR_A_GROUP and more[group] < TRIES_FOR_A_GROUP:
                    more[group] += 1
                    drawn.append(case)
        return set(drawn)

    def run_batch(self, target: str, program: Program, cases: list[str]) -> None:
        card, name = Card(self.options.wavecheck, target), program.path.name
        while cases:
            slow = self.slow_groups()
            for outcome in card.run(program, cases, self.options.limit, self.library.startup):
                self.add({"target": target, "program": name} | dataclasses.asdict(outcome))
                cases.remove(outcome.case)
            turned_slow = self.slow_groups() - slow
            cases = [case for case in cases if program.group(case) not in turned_slow]
        for finding in card.findings:
            self.add({"target": target, "program": name, "kernel": finding["kernel"], "finding": finding["message"]})

    def try_without_kernels(self, target: str, name: str, cases: list[str]) -> None:
        card = Card(self.options.wavecheck, target, ["--skip-kernels"])
        outcomes = card.run(self.programs[name], cases[:MOST_IN_A_PROCESS], self.options.limit, self.library.startup)
        self.add({"program": name, "fails_without_kernels": any(outcome.status in FAULTS for outcome in outcomes)})

    def run(self, target: str) -> None:
        listed = self.listed(target)
        while drawn := self.draw(target, listed):
            print(
                f"{self.library.name} on {target}: {len(self.counted(target))} pass, {len(drawn)} drawn",
                file=sys.stderr,
            )
            size = min(MOST_IN_A_PROCESS, -(-len(drawn) // self.options.jobs))
            with ThreadPoolExecutor(self.options.jobs) as pool:
                started = [
                    pool.submit(self.run_batch, target, self.programs[name], cases[first : first + size])
                    for name, cases in by_program([case for case in listed if case in drawn]).items()
                    for first in range(0, len(cases), size)
                ]
                [task.result() for task in started]
                known = {row["program"] for row in self.rows if row.get("fails_without_kernels")}
                passed = {(row["program"], row["case"]) for row in self.outcomes(target, "pass")} & drawn
                new = by_program([case for case in listed if case in passed and case[0] not in known])
                list(pool.map(lambda item: self.try_without_kernels(target, *item), new.items()))

    def line(self, target: str) -> str:
        passed, offered = self.counted(target), {self.group(case) for case in self.listed(target)}
        tensile = sum(row["uses_tensile"] for row in passed)
        cells = [
            self.library.name,
            target,
            f"{len(passed):,}" + (f", {tensile} with Tensile" if tensile else ""),
            f"{len(self.groups(target))} of {len(offered)} {self.library.groups}",
            *(str(len(self.outcomes(target, *statuses))) for statuses in [("idle", "skip"), ("timeout",), FAULTS]),
        ]
        return "| " + " | ".join(cells) + " |"

    def remarks(self) -> list[str]:
        """Each case that did not pass, each program that passes without its kernels, and each distinct finding."""
        troubled = [row for row in self.rows if row.get("status") in ("timeout", *FAULTS)]
        lines = [f"{row['status']} on {row['target']}: {row['program']} {row['case']}" for row in troubled]
        lines += [f"passes without its kernels: {name}" for name in sorted(self.blind_programs())]
        findings = {
            (row["kernel"].split("<")[0], row["finding"].split(":")[0]): row for row in self.rows if "finding" in row
        }
        return lines + [
            f"finding on {row['target']} in {row['program']}: {row['finding']}" for row in findings.values()
        ]


def by_program(cases: list[Case]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for name, case in cases:
        grouped[name].append(case)
    return grouped


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wavecheck", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--limit", type=float, default=1, help="the seconds that one case may take")
    parser.add_argument("--share", type=float, default=1, help="the part of each library's goal to reach")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--only", nargs="+", help="libraries and targets")
    options = parser.parse_args()
    table, remarks, has_faults = [], [], False
    for library in libraries(options.folder, options.seed):
        targets = [target for target in library.targets if target in (options.only or [])] or library.targets
        if not options.only or library.name in options.only:
            sample = Sample(library, options)
            for target in targets:
                sample.run(target)
                table.append(sample.line(target))
                has_faults |= bool(sample.outcomes(target, *FAULTS))
            remarks += sample.remarks()
    heads = ["Library", "Target", "Pass", "From", "Launch no kernel", "Out of time", "Wrong, crashed or unsupported"]
    print(*remarks, "", "| " + " | ".join(heads) + " |", "|---|---|---:|---|---:|---:|---:|", *table, sep="\n")
    return int(has_faults)


if __name__ == "__main__":
    sys.exit(main())
