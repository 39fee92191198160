"""How each library's test programs list their cases, run some of them, and report."""

import csv
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

# Runs a program under `wavecheck exec` with more words, and gives its output.
Lister = Callable[["Program", list[str]], str]


@dataclass
class Program:
    """A gtest binary in an unpacked tree of Debian's packages."""

    root: Path
    path: Path
    words: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    folder: Path | None = None

    def command(self) -> list[str]:
        """The packages need the C library that came with them, so its loader starts the program."""
        libraries = self.root / "usr/lib/x86_64-linux-gnu"
        search = f"{libraries}:{libraries}/blas:{libraries}/lapack"
        return [str(libraries / "ld-linux-x86-64.so.2"), "--library-path", search, str(self.path), *self.words]

    def cases(self, run: Lister) -> list[str]:
        """In the order in which they run."""
        names, suite = [], ""
        for line in run(self, ["--gtest_list_tests"]).splitlines():
            name = line.split("#")[0].rstrip()
            if re.fullmatch(r"\S+\.", name):
                suite = name
            elif suite and re.fullmatch(r"  \S+", name) and "DISABLED_" not in suite + name:
                names.append(suite + name.strip())
        return names

    def selecting(self, cases: list[str]) -> list[str]:
        return ["--gtest_color=no", "--gtest_filter=" + ":".join(cases)]

    def starts(self, line: str) -> str | None:
        """The case that begins with this line of output."""
        found = re.search(r"\[ RUN +\] (\S+)", line)
        return found[1] if found else None

    def ends(self, line: str) -> tuple[str, str] | None:
        """The case that ends with this line, and how."""
        found = re.search(r"\[ +(OK|FAILED|SKIPPED) +\] ([^\s,]+\.[^\s,]+)", line)
        return (found[2], {"OK": "pass", "FAILED": "wrong", "SKIPPED": "skip"}[found[1]]) if found else None

    def group(self, _case: str) -> str:
        """What the table counts beside the cases."""
        return self.path.name


class Ggml(Program):
    """`test-backend-ops`, which compares each operation with ggml's own code for the CPU."""

    def cases(self, run: Lister) -> list[str]:
        lines = run(self, ["support", "--output", "csv"]).splitlines()
        rows = csv.DictReader(line for line in lines if line.startswith('"'))
        return list(dict.fromkeys(f"{row['op_name']}({row['op_params']})" for row in rows if row["supported"] == "1"))

    def selecting(self, cases: list[str]) -> list[str]:
        return ["test", "-o", ",".join(cases)]

    def starts(self, line: str) -> str | None:
        return None

    def ends(self, line: str) -> tuple[str, str] | None:
        found = re.search(r"(\w+\(.*\)): .*?(OK|FAIL|not supported)", line)
        return (found[1], {"OK": "pass", "FAIL": "wrong"}.get(found[2], "skip")) if found else None

    def group(self, case: str) -> str:
        return case.split("(")[0]


class Rocblas(Program):
    def group(self, case: str) -> str:
        """The function, as in `_/gemm_ex.blas3_tensile/quick_…`."""
        return case.split("/")[1].split(".")[0] if "/" in case else case.split(".")[0]


@dataclass
class Library:
    name: str
    # How many cases must pass on each target.
    goal: int
    # What its cases are grouped by.
    groups: str
    programs: Callable[[], list[Program]]
    targets: tuple[str, ...] = ("gfx90a", "gfx1030", "gfx1101")
    # The seconds that a process may take to load its code, beside its first case's limit.
    startup: float = 1


def draw_rocblas_records(source: Path, drawn: Path, count: int, seed: int) -> None:
    """rocBLAS takes minutes to list its cases. They are records of one size in a file, so that is sampled first."""
    with source.open("rb") as file:
        start = file.read(1 << 16)
        # The file starts with one record as a pattern, between two marks of eight bytes.
        size = start.index(b"ROCblas\0") - 8
        header, records = start[: size + 16], []
        for index in random.Random(seed).sample(range((source.stat().st_size - len(header)) // size), count):
            file.seek(len(header) + index * size)
            records.append(file.read(size))
    drawn.write_bytes(header + b"".join(records))


def libraries(folder: Path, seed: int) -> list[Library]:
    newer, older = folder / "experimental/root", folder / "sid/root"

    def gtests(root: Path, pattern: str) -> Callable[[], list[Program]]:
        # rocPRIM's `test_linking` cannot find the libraries that it is linked with.
        paths = sorted(root.glob(f"usr/libexec/rocm/{pattern}"))
        return lambda: [Program(root, path) for path in paths if path.name != "test_linking"]

    def kernels(root: Path) -> dict[str, str]:
        return {"ROCBLAS_TENSILE_LIBPATH": str(next(root.glob("usr/lib/*/rocblas/*/library")))}

    def rocblas() -> list[Program]:
        data = folder / f"rocblas-{seed}.data"
        draw_rocblas_records(next(newer.glob("usr/share/librocblas*/data/rocblas_gtest.data")), data, 3000, seed)
        variables = kernels(newer) | {"GTEST_LISTENER": "PASS_LINE_IN_LOG"}
        return [Rocblas(newer, next(newer.glob("usr/libexec/rocm/*/rocblas-test")), ["--data", str(data)], variables)]

    def ggml() -> list[Program]:
        # It looks for its back ends in the folder that it runs in.
        backends = next(older.glob("usr/lib/*/ggml/backends*"))
        program = next(older.glob("usr/libexec/*/ggml/test-backend-ops"))
        return [Ggml(older, program, ["-b", "ROCm0"], kernels(older), backends)]

    return [
        Library("rocRAND", 300, "programs", gtests(newer, "librocrand*/test_*")),
        Library("rocPRIM", 1000, "programs", gtests(newer, "librocprim*/test_*")),
        Library("ggml", 1000, "operations", ggml, startup=3),
        Library("rocBLAS", 300, "functions", rocblas, startup=5),
        Library("rocWMMA", 100, "programs", gtests(newer, "librocwmma*/*-validate"), ("gfx90a", "gfx1101"), 5),
    ]
