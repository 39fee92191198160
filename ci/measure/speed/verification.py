"""Filling, running and verifying an f16 matrix product, in wavecheck and in PyTorch."""

import json
import shutil
import statistics
import tomllib
from pathlib import Path

from .common import Goal, Result, Setup, heading, row

SUITES = Path(__file__).resolve().parents[3] / "suites"
ROUNDS = 7
SMALL_CASES = 1000


def inline(value: object) -> str:
    """The value in TOML."""
    if isinstance(value, dict):
        pairs = (f"{json.dumps(key)} = {inline(item)}" for key, item in value.items())
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    return json.dumps(value)


def run_cases(setup: Setup, cases: list[dict[str, int]], harsh: bool) -> tuple[list[Result], float]:
    """Runs the bundled f16 product on `cases`."""
    suite = shutil.copytree(SUITES / "gemm", setup.folder / "suites/gemm", dirs_exist_ok=True) / "suite.toml"
    test = next(test for test in tomllib.loads(suite.read_text())["test"] if test["name"] == "f16")
    suite.write_text(f"test = {inline([{**test, 'cases': cases}])}\n")
    (setup.folder / "wavecheck.toml").write_text(f"harsh = {inline(harsh)}\n")
    return setup.run("run", "--device", "gpu")


def measure(setup: Setup) -> list[Goal]:
    def show(who: str, seconds: list[float]) -> float:
        # The first round starts the GPU's context, and fills the compile cache.
        timed = seconds[1:]
        row(who, f"{statistics.median(timed):.3f}", f"{min(timed):.3f} to {max(timed):.3f}")
        return statistics.median(timed)

    heading("A 4096³ f16 product", "Seconds", f"Range in {ROUNDS} rounds")
    cubes = [{"m": 4096, "n": 4096, "k": 4096, "round": index} for index in range(ROUNDS + 1)]
    ours, _ = (
        show(who, [result["seconds"] for result in run_cases(setup, cubes, harsh)[0]])
        for who, harsh in [("wavecheck, as `bench` verifies it", False), ("wavecheck, with harsh inputs too", True)]
    )
    ratio = show("PyTorch against f64", setup.torch("verify")["seconds"]) / ours

    small = [{"m": 8 * (1 + at % 8), "n": 8 * (1 + at // 8 % 8), "k": 8 * (1 + at // 64)} for at in range(SMALL_CASES)]
    each_ms = 1000 * run_cases(setup, small, harsh=True)[1] / SMALL_CASES
    print(f"\n{SMALL_CASES} small products take {each_ms:.2f} ms each, start-up and harsh inputs included.")
    what = "Fill, run and verify a 4096³ f16 product, against PyTorch"
    return [Goal(what, f"{ratio:.1f} times faster", "3 times faster", ratio >= 3)]
