"""Writes a suite that calls kernels of rocBLAS's Tensile library as Tensile's own host code does.

Usage: tensile.py FOLDER LIBRARY COUNT

From each of several files in LIBRARY it draws COUNT kernels, and gives them sizes that fill no tile.
"""

import json
import random
import sys
from pathlib import Path
from typing import Any

import msgpack
import zstandard

# A file's types, as its name has them: the factors', the result's and the scalars'.
TYPES = {
    "HS_HPA": ("f16", "f32", "f32"),
    "HH_HPA": ("f16", "f16", "f32"),
    "BB_HPA": ("bf16", "bf16", "f32"),
    "SS": ("f32", "f32", "f32"),
    "DD": ("f64", "f64", "f64"),
    "I8I_HPA": ("i8", "i32", "i32"),
}
LAYOUTS = ["Ailk_Bljk", "Alik_Bljk", "Ailk_Bjlk"]
MULTIPLES = ["Free0SizeMultiple", "Free1SizeMultiple", "BoundSizeMultiple"]
# Kernels with these conditions serve only special sizes or scalars.
SPECIAL = {"And", "BetaValue", "SizeEqual", "SizeGreaterThan", "SizeLessThan", "SizeMultiple"}
BUNDLE_HEADER = 32


def arguments(code: bytes, kernel: str) -> list[str]:
    """The names of a kernel's arguments. Each kernel has an ELF note of its own."""
    owner = b"\x20\0\0\0AMDGPU\0\0"
    start = code.rindex(owner, 0, code.index(msgpack.packb(kernel + ".kd")))
    size, start = int.from_bytes(code[start - 4 : start], "little"), start + len(owner)
    (described,) = msgpack.unpackb(code[start : start + size])["amdhsa.kernels"]
    return [argument[".name"] for argument in described[".args"]]


def conditions(solution: Any) -> dict[str, Any]:
    return {condition["type"]: condition.get("value") for condition in solution["problemPredicate"]["value"]}


def is_one_launch(solution: Any) -> bool:
    """Whether it is written in assembly, takes plain pointers, and needs no second kernel."""
    mapping = solution["sizeMapping"]
    is_plain = mapping["globalSplitU"] == 1 and not mapping["persistentKernel"] and not mapping["sourceKernel"]
    problem = solution["problemType"]
    is_strided = problem["stridedBatched"] and not problem["useInitialStridesAB"] and not problem["useInitialStridesCD"]
    return is_plain and is_strided and not SPECIAL & conditions(solution).keys()


def test(name: str, types: str, layout: str, bundle: Path, solution: Any, names: list[str]) -> str:
    factor, result, scalar = TYPES[types]
    mapping, draw = solution["sizeMapping"], random.Random(name)
    tile_m, tile_n, _ = mapping["macroTile"]
    depth, group = mapping["depthU"], mapping["workGroupMapping"]
    wanted = [tile_m + draw.randrange(9, 16), tile_n + draw.randrange(9, 16), 4 * depth + draw.randrange(1, depth)]
    m, n, k = (size + -size % conditions(solution).get(key, 1) for size, key in zip(wanted, MULTIPLES, strict=True))
    tiles_m, tiles_n = -(-m // tile_m), -(-n // tile_n)
    lda, a_strides = (m, f"1, {m}") if "Ailk" in layout else (k, f"{k}, 1")
    ldb, b_strides = (k, f"1, {k}") if "Bljk" in layout else (n, f"{n}, 1")
    stagger = mapping["staggerU"]
    while stagger > 1 and k // depth < stagger << mapping["staggerStrideShift"]:
        stagger //= 2
    remainder = tiles_n % group or group
    values = {
        "Tensor2dSizeA": f"u64 {m * k}",
        "Tensor2dSizeB": f"u64 {k * n}",
        "AddressD": "c",
        "AddressC": "c",
        "AddressA": "a",
        "AddressB": "b",
        "Alpha": "alpha",
        "Beta": "beta",
        "StridesD": [f"u32 {m}", f"u32 {m * n}"],
        "StridesC": [f"u32 {m}", f"u32 {m * n}"],
        "StridesA": [f"u32 {lda}", f"u32 {m * k}"],
        "StridesB": [f"u32 {ldb}", f"u32 {k * n}"],
        "SizesFree": [f"u32 {m}", f"u32 {n}", "u32 batch"],
        "SizesSum": f"u32 {k}",
        "OrigStaggerUIter": f"u32 {max(stagger - 1, 0)}",
        "NumWorkGroups0": f"u32 {tiles_m}",
        "NumWorkGroups1": f"u32 {tiles_n}",
        "NumFullBlocks": f"u32 {tiles_n // group}",
        "WgmRemainder1": f"u32 {remainder}",
        "MagicNumberWgmRemainder1": f"u32 {(1 << 31) // remainder + 1}",
    }
    threads = mapping["workGroup"]
    return f"""
[[test]]
name = "{name}"
args = ["in {factor} a[batch, {m}, {k}] strides [{m * k}, {a_strides}]",
        "in {factor} b[batch, {k}, {n}] strides [{k * n}, {b_strides}]",
        "inout {result} c[batch, {m}, {n}] strides [{m * n}, 1, {m}]", "{scalar} alpha", "{scalar} beta"]
reference = "gemm"
cases = [{{ batch = 2, alpha = 2, beta = {draw.choice([0, 3])} }}]

[[test.variant]]
name = "{tile_m}x{tile_n}x{depth}"
requires = {["mfma"] if "_MI" in solution["name"].split("_1LDSB")[0] else []}
binary = "{bundle}"
kernel = "{solution["name"]}"
pass = {json.dumps([values[name] for name in names])}
grid = [{tiles_m}, {tiles_n}, "batch"]
block = [{threads[0] * threads[1] * threads[2]}]
"""


def main() -> None:
    folder, library, count = Path(sys.argv[1]), Path(sys.argv[2]).resolve(), int(sys.argv[3])
    suite = ""
    for types in TYPES:
        for layout in LAYOUTS:
            bundle = library / f"TensileLibrary_Type_{types}_Contraction_l_{layout}_Cijk_Dijk_gfx90a.co"
            solutions = msgpack.unpackb(bundle.with_suffix(".dat").read_bytes(), strict_map_key=False)["solutions"]
            code = zstandard.decompress(bundle.read_bytes()[BUNDLE_HEADER:])
            usable = list(filter(is_one_launch, solutions))
            random.Random(bundle.name).shuffle(usable)
            for number, solution in enumerate(usable[:count]):
                names = arguments(code, solution["name"])
                suite += test(f"{types}-{layout}-{number}", types, layout, bundle, solution, names)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "suite.toml").write_text(suite)


if __name__ == "__main__":
    main()
