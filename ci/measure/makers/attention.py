"""Compiles a tiled attention kernel with Triton, which needs no GPU.

Usage: attention.py FOLDER TARGET...

It writes each code object into FOLDER, with a suite that tests them all.
"""

import sys
from pathlib import Path
from typing import Any

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

DEPTH, QUERIES, KEYS, WAVES = 64, 64, 32, 4


@triton.jit  # type: ignore[untyped-decorator]
def attention(
    q: tl.tensor, k: tl.tensor, v: tl.tensor, o: tl.tensor, s: tl.int32, t: tl.int32, causal: tl.int32,
    depth: tl.constexpr, queries: tl.constexpr, keys: tl.constexpr,
) -> None:  # fmt: skip
    head = tl.program_id(1)
    rows = tl.program_id(0) * queries + tl.arange(0, queries)
    places = (head * s + rows[:, None]) * depth + tl.arange(0, depth)[None, :]
    query = tl.load(q + places, mask=rows[:, None] < s, other=0.0)
    largest = tl.full([queries], -float("inf"), tl.float32)
    total = tl.zeros([queries], tl.float32)
    sums = tl.zeros([queries, depth], tl.float32)
    for first in range(0, t, keys):
        columns = first + tl.arange(0, keys)
        tile = (head * t + columns[:, None]) * depth + tl.arange(0, depth)[None, :]
        key = tl.load(k + tile, mask=columns[:, None] < t, other=0.0)
        value = tl.load(v + tile, mask=columns[:, None] < t, other=0.0)
        is_seen = (columns[None, :] < t) & ((causal == 0) | (columns[None, :] <= rows[:, None]))
        scores = tl.where(is_seen, tl.dot(query, tl.trans(key)) * depth**-0.5, -float("inf"))
        raised = tl.maximum(largest, tl.max(scores, 1))
        weights, shrink = tl.exp(scores - raised[:, None]), tl.exp(largest - raised)
        total = total * shrink + tl.sum(weights, 1)
        sums = sums * shrink[:, None] + tl.dot(weights.to(value.dtype), value)
        largest = raised
    tl.store(o + places, (sums / total[:, None]).to(query.dtype), mask=rows[:, None] < s)


TEST = """
[[test]]
name = "{element}"
args = ["in {element} q[heads, s, {depth}]", "in {element} k[heads, t, {depth}]", "in {element} v[heads, t, {depth}]",
        "out {element} o[heads, s, {depth}]", "i32 s", "i32 t", "i32 causal"]
reference = "attention"
fill = {{ q = {{ uniform = [-4, 4] }} }}
domain = "any"
cases = [{{ heads = 2, s = 64, t = 128, causal = 0 }}, {{ heads = 2, s = [1, 77], t = 77, causal = [0, 1] }}]
"""

# Triton's kernels end in two pointers to scratch memory, which this one does not use.
VARIANT = """
[[test.variant]]
name = "{name}"
requires = ["mfma|wmma"]
binary = "{file}"
kernel = "attention"
pass = ["q", "k", "v", "o", "s", "t", "causal", "u64 0", "u64 0"]
grid = ["ceil_div(s, {queries})", "heads"]
block = ["{waves} * wave"]
shared = {shared}
when = "target_version == {version}"
"""


def build(target: str, element: str, is_aligned: bool) -> Any:
    pointers = dict.fromkeys("qkvo", {"f16": "*fp16", "bf16": "*bf16"}[element])
    constants = {"depth": DEPTH, "queries": QUERIES, "keys": KEYS}
    signature = pointers | dict.fromkeys(["s", "t", "causal"], "i32") | dict.fromkeys(constants, "constexpr")
    # With these promises, Triton widens its loads and masks them through buffer descriptors.
    promises = {(index,): [["tt.divisibility", 16], ["tt.pointer_range", 32]] for index in range(len(pointers))}
    source = ASTSource(attention, signature, constants, promises if is_aligned else {})
    wave = 64 if target.startswith("gfx9") else 32
    return triton.compile(source, target=GPUTarget("hip", target, wave), options={"num_warps": WAVES})


def main() -> None:
    folder, suite = Path(sys.argv[1]), ""
    folder.mkdir(parents=True, exist_ok=True)
    for element, name in [("f16", "aligned"), ("bf16", "plain")]:
        suite += TEST.format(element=element, depth=DEPTH)
        for target in sys.argv[2:]:
            kernel, file = build(target, element, name == "aligned"), f"{element}-{target}.co"
            (folder / file).write_bytes(kernel.asm["hsaco"])
            version = int(target[3:-2]) * 10000 + int(target[-2], 16) * 100 + int(target[-1], 16)
            shape = {"queries": QUERIES, "waves": WAVES, "shared": kernel.metadata.shared}
            suite += VARIANT.format(name=f"{name}-{target}", file=file, version=version, **shape)
    (folder / "suite.toml").write_text(suite)


if __name__ == "__main__":
    main()
