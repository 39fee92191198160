"""Runs wavecheck and its peers, and prints tables."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Result = dict[str, Any]


@dataclass
class Goal:
    measure: str
    result: str
    target: str
    is_met: bool


@dataclass
class Setup:
    binary: Path
    peers: Path
    before: Path | None
    # Empty at first, and where every command runs.
    folder: Path

    def run(self, *words: str, binary: Path | None = None) -> tuple[list[Result], float]:
        """The results of one fresh process, all of which have passed, and its wall time."""
        command = [str(binary or self.binary), *words, "--json", "-"]
        start = time.perf_counter()
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        results = json.loads(done.stdout or "{}").get("results", [])
        if not results or any(result["status"] != "pass" for result in results):
            sys.exit(f"{' '.join(command)} did not pass:\n{done.stderr}")
        return results, seconds

    def torch(self, job: str) -> Any:
        """What a job of with_torch.py finds. It gets a process of its own, or wavecheck would call the card shared."""
        return printed_json(Path(__file__).with_name("with_torch.py"), job, str(self.peers))[0]


def printed_json(script: Path, *words: str) -> list[Any]:
    command = [sys.executable, str(script), *words]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [json.loads(line) for line in printed.splitlines() if line.startswith("{")]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
