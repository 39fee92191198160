"""Runs some of a program's cases under `wavecheck exec`, and tells how each went."""

import json
import os
import pty
import re
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from programs import Program

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
LAUNCH = re.compile(r"wavecheck: launch \d+ of process \d+, .*: (\d+) instructions of `(.*)`")


@dataclass
class Outcome:
    case: str
    # pass, idle (a pass with no launch), skip, wrong, timeout, crash or unsupported.
    status: str
    seconds: float
    instructions: int = 0
    uses_tensile: bool = False
    # The end of its output, unless it passed with no finding.
    output: str = ""


@dataclass
class Card:
    wavecheck: Path
    target: str
    flags: list[str] = field(default_factory=list)
    # What `exec` has found so far.
    findings: list[dict[str, str]] = field(default_factory=list)

    def command(self, program: Program, words: list[str], flags: list[str]) -> tuple[list[str], dict[str, str]]:
        own = [str(self.wavecheck), "exec", "--device", f"emu:{self.target}", *self.flags, *flags, "--"]
        # Several programs run at once, so each gets one core.
        variables = os.environ | program.variables | {"RAYON_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        return own + program.command() + words, variables

    def output(self, program: Program, words: list[str]) -> str:
        command, variables = self.command(program, words, ["--allow-idle"])
        return subprocess.run(
            command, env=variables, cwd=program.folder, capture_output=True, text=True, check=True
        ).stdout

    def run(self, program: Program, cases: list[str], limit: float, startup: float) -> Iterator[Outcome]:
        """`cases` are in the program's order. It stops after one that ends the process."""
        pending = list(cases)
        with tempfile.NamedTemporaryFile() as record:
            command, variables = self.command(program, program.selecting(pending), ["-v", "--json", record.name])
            # On a terminal, the program's lines and the card's come in the order in which they were written.
            ours, theirs = pty.openpty()
            process = subprocess.Popen(
                command, env=variables, cwd=program.folder, stdin=subprocess.DEVNULL, stdout=theirs, stderr=theirs
            )
            os.close(theirs)
            try:
                yield from follow(program, pending, Lines(ours, time.monotonic() + startup + limit), limit)
            finally:
                process.terminate()
                os.close(ours)
                process.wait()
                found = json.loads(Path(record.name).read_text() or "{}").get("findings", [])
                # Ending a case that is out of time leaves its launch unfinished.
                self.findings += [finding for finding in found if not finding["message"].startswith("unfinished")]


@dataclass
class Lines:
    """The lines from a terminal, until it closes or the deadline passes."""

    terminal: int
    deadline: float
    is_late: bool = False

    def __iter__(self) -> Iterator[str]:
        rest = b""
        while True:
            left = self.deadline - time.monotonic()
            self.is_late = left < 0 or not select.select([self.terminal], [], [], left)[0]
            try:
                *lines, rest = (rest + (b"" if self.is_late else os.read(self.terminal, 1 << 16))).split(b"\n")
            except OSError:
                return
            yield from (COLOUR.sub("", line.decode(errors="replace")).rstrip() for line in lines)
            if self.is_late:
                return


def follow(program: Program, pending: list[str], lines: Lines, limit: float) -> Iterator[Outcome]:
    """Takes each case out of `pending` as it ends, and at last the one that was cut short."""
    current, start = pending[0], time.monotonic()
    launches: list[re.Match[str]] = []
    output: list[str] = []

    def outcome(case: str, status: str) -> Outcome:
        pending.remove(case)
        status = "idle" if status == "pass" and not launches else status
        instructions = sum(int(launch[1]) for launch in launches)
        tensile = any(launch[2].startswith("Cijk_") for launch in launches)
        is_quiet = status in ("pass", "idle", "skip") and not any("in kernel `" in line for line in output)
        shown = "" if is_quiet else "\n".join(line[:500] for line in output[-20:])
        return Outcome(case, status, round(time.monotonic() - start, 3), instructions, tensile, shown)

    for line in lines:
        launch = LAUNCH.search(line)
        launches += [launch] if launch else []
        output += [] if launch else [line]
        current = program.starts(line) or current
        if ended := program.ends(line):
            if ended[0] in pending:
                yield outcome(*ended)
            current, start, launches, output = (pending or [""])[0], time.monotonic(), [], []
            lines.deadline = start + limit
    if current in pending:
        is_unsupported = any(line.startswith("wavecheck: unsupported") for line in output)
        yield outcome(current, "timeout" if lines.is_late else "unsupported" if is_unsupported else "crash")
