import os
import time

import numpy as np


def same(x, n, unused=None):
    assert x.dtype == np.float64 and x.shape == (n,)
    return x


def make_blocks(shape, rng):
    return rng.integers(0, 256, shape)


def make_rows(blocks, m):
    return np.argsort(blocks[:, 2])[:m]


def gather(blocks, rows, bias, biased):
    scales, values = (
        blocks[:, :2].copy().view("<i2").astype(int),
        blocks[:, 2:].view("i1"),
    )
    return (scales * values)[rows] + biased * bias[3:]


def mix(w, cache, **sizes):
    return np.pad(w, (0, sizes["slots"] - sizes["len"])) @ cache


def huge(shape):
    return np.full(shape, 2**62 + 1)


def count_up(x, total, step, limit):
    return {"y": x + step, "total": np.minimum(total + 1, limit)}


class Tensor:
    def __init__(self, values, steps=""):
        self.values, self.steps = values, steps

    def is_floating_point(self):
        return True

    def detach(self):
        return Tensor(self.values, self.steps + "a")

    def cpu(self):
        return Tensor(self.values, self.steps + "b")

    def double(self):
        return Tensor(self.values, self.steps + "c")

    def numpy(self):
        assert self.steps == "abc"
        return self.values


def misbehave(x, how):
    if how == "import":
        import no_such_module

        return no_such_module
    return {
        "raise": lambda: 1 // 0,
        "shape": lambda: x[:1],
        "nothing": lambda: None,
        "key": lambda: {"z": x},
        "exit": lambda: os._exit(9),
        "hang": lambda: time.sleep(600),
        "masked": lambda: np.ma.array(x, mask=True),
        "wrong": lambda: x * 2,
        "tensor": lambda: Tensor(x),
    }[how]()


def misspelt(xx):
    return xx
