"""wavecheck's timer on five cases: beside other timers, and against itself."""

import shutil
import statistics
import subprocess
from pathlib import Path

from .common import Goal, Result, Setup, heading, printed_json, row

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


def copy_suite(setup: Setup) -> Path:
    suite = setup.folder / "suites/timing"
    shutil.copytree(Path(__file__).parents[1] / "timing-suite", suite)
    shutil.copy(setup.peers / "kernels.cu", suite)
    return suite / "suite.toml"


def bench(setup: Setup, *flags: str) -> dict[str, Result]:
    """Each case's timing."""
    return {result["case"]: result["timing"] for result in setup.run("bench", *flags)[0]}


def beside_peers(setup: Setup) -> list[Goal]:
    copy_suite(setup)
    ours = [bench(setup) for _ in range(PROCESSES)]
    script = setup.peers / "time_peers.py"
    theirs = {timer: {line["case"]: line for line in printed_json(script, timer)} for timer in PEERS}
    heading("Case, median µs", "wavecheck", f"Its range in {PROCESSES} processes", *PEERS)
    spreads = []
    for name, case in CASES.items():
        times = [run[case]["median_us"] for run in ours]
        middle = statistics.median(times)
        spreads.append((max(times) - min(times)) / middle)
        row(name, f"{middle:.4g}", f"{spreads[-1]:.2%}", *(f"{theirs[timer][name]['us']:.4g}" for timer in PEERS))
    spent = statistics.median(sum(timing["seconds"] for timing in run.values()) for run in ours)
    walls = [sum(line["wall_s"] for line in theirs[timer].values()) for timer in PEERS[1:]]
    row("Seconds for all five", f"{spent:.3f}", "", "", *(f"{wall:.2f}" for wall in walls))
    ratio, widest = min(walls) / spent, max(spreads)
    return [
        Goal("Timing five cases, against the quickest peer", f"{ratio:.1f} times less", "10 times less", ratio >= 10),
        Goal("Their widest range over fresh processes", f"{widest:.2%}", "0.3%", widest <= 0.003),
    ]


def verdicts(setup: Setup) -> list[Goal]:
    def count(what: str, *flags: str) -> list[str]:
        found = [timing["verdict"] for _ in range(TRIALS) for timing in bench(setup, *flags).values()]
        row(what, *(found.count(verdict) for verdict in ("slower", "faster", "same", "inconclusive")))
        return found

    suite = copy_suite(setup)
    git = ["git", "-c", "user.name=timing", "-c", "user.email=timing@example.invalid"]
    for words in (["init"], ["add", "."], ["commit", "-m", "The five cases"]):
        subprocess.run([*git, *words], cwd=setup.folder, capture_output=True, check=True)

    heading("Comparison", "slower", "faster", "same", "inconclusive")
    unchanged = count("Identical code, interleaved", "--against", "HEAD")
    bench(setup, "--save")
    unchanged += count("Identical code, against a saved baseline")
    suite.write_text(suite.read_text().replace("base + 0", "base + 10"))
    count("horner-1010 against horner-1000, interleaved", "--against", "HEAD", CASES["horner-1000"])
    alarms, total = unchanged.count("slower") + unchanged.count("faster"), len(unchanged)
    return [Goal("False alarms", f"{alarms} in {total}", "At most 1 in 200", 200 * alarms <= total)]


def cost_of_tracing(setup: Setup) -> list[Goal]:
    heading("axpy-64m, one launch at a time", "Median µs")
    for how, microseconds in setup.torch("tracing").items():
        row(how, f"{microseconds:.1f}")
    return []
