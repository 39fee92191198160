"""Runs the references and fills of one worker. Standard input is a socket, with a line of JSON each way."""

from __future__ import annotations

import functools
import importlib.machinery
import importlib.util
import inspect
import json
import mmap
import os
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType
from typing import Any

KINDS = {"f": "float", "i": "int", "u": "uint"}


class Refusal(Exception):
    """Its text continues a sentence that has named the function."""


class Script:
    """Keeps a script's own modules and its working folder apart, since two suites may each have a `helpers.py`."""

    def __init__(self, source: str, include: tuple[str, ...]) -> None:
        self.source, self.working_folder = source, os.path.dirname(source)
        self.folders = [os.path.abspath(folder) for folder in (self.working_folder, *include)]
        self.path = self.folders + sys.path
        self.modules: dict[str, ModuleType] = {}

    @contextmanager
    def active(self) -> Iterator[None]:
        installed, shared = sys.path, set(sys.modules)
        os.chdir(self.working_folder)
        sys.path = self.path
        sys.modules.update(self.modules)
        try:
            yield
        finally:
            self.path, sys.path, self.working_folder = sys.path, installed, os.getcwd()
            new = {name: name.partition(".")[0] for name in set(sys.modules) - shared}
            own = {package for package in set(new.values()) if self.owns(package)}
            self.modules = {name: sys.modules.pop(name) for name, package in new.items() if package in own}

    def owns(self, package: str) -> bool:
        """Whether a top-level module came from the script's folders, or would not be found without the script."""
        place = home(getattr(sys.modules.get(package), "__spec__", None))
        installed = (home(finder.find_spec(package, None)) for finder in sys.meta_path if hasattr(finder, "find_spec"))
        return place is not None and (place in self.folders or place not in installed)

    def function(self, name: str) -> Any:
        # Under its own name, a `random.py` or a `test.py` would take the place of Python's.
        loader = importlib.machinery.SourceFileLoader("wavecheck_script", self.source)
        if loader.name not in sys.modules:
            spec: Any = importlib.util.spec_from_file_location(loader.name, self.source, loader=loader)
            module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
            try:
                loader.exec_module(module)
            except BaseException:
                del sys.modules[loader.name]
                raise
        found = vars(sys.modules[loader.name])
        if not callable(found.get(name)):
            offered = ", ".join(key for key, value in found.items() if inspect.isfunction(value)) or "none"
            raise Refusal(f"does not exist; the file's functions are: {offered}")
        return found[name]


def home(spec: Any) -> str | None:
    """The folder in which a top-level module was found. One that is built in has none."""
    place = spec and next(iter(spec.submodule_search_locations or [spec.has_location and spec.origin]), None)
    return os.path.dirname(os.path.abspath(place)) if place else None


@functools.cache
def script(source: str, include: tuple[str, ...]) -> Script:
    return Script(source, include)


def parameters(function: Any) -> list[dict[str, Any]]:
    return [
        {
            "name": None if each.kind == each.VAR_KEYWORD else each.name,
            "is_required": each.kind != each.VAR_KEYWORD and each.default is each.empty,
        }
        for each in inspect.signature(function).parameters.values()
        if each.kind != each.VAR_POSITIONAL
    ]


def call(numpy: Any, function: Any, request: dict[str, Any]) -> list[bool]:
    with open(request["memory"], "r+b") as file:
        memory = mmap.mmap(file.fileno(), 0)

    def view(slot: dict[str, Any], dtype: str) -> Any:
        name = dtype if dtype == "bool" else KINDS[dtype[0]] + dtype[1:]
        return numpy.ndarray(slot["shape"], name, memory, slot["offset"])

    keywords = {name: as_value(value) for name, value in request["values"].items()}
    keywords.update((slot["name"], view(slot, slot["dtype"])) for slot in request["inputs"])
    if request["seed"] is not None:
        keywords["rng"] = numpy.random.default_rng(request["seed"])
    results, fits = (
        by_name(function(**keywords), [slot["name"] for slot in request["outputs"]]),
        [],
    )
    for slot in request["outputs"]:
        result, into = (
            as_array(numpy, results[slot["name"]], slot),
            view(slot, slot["dtype"]),
        )
        fits.append(into.dtype.kind == "f" or holds(numpy.iinfo(into.dtype), result))
        (into if fits[-1] else view(slot, "f64"))[...] = result
    return fits


def as_value(sent: Any) -> Any:
    if isinstance(sent, dict):
        return float(sent["float"])
    return tuple(sent) if isinstance(sent, list) else sent


def by_name(returned: Any, names: list[str]) -> Mapping[str, Any]:
    if not isinstance(returned, Mapping) and len(names) == 1:
        return {names[0]: returned}
    if not isinstance(returned, Mapping):
        raise Refusal(f"must return a dict with the keys {names}, and returned a {type(returned).__name__}")
    if set(returned) != set(names):
        raise Refusal(f"must return a dict with the keys {names}, and returned one with {list(returned)}")
    return returned


def as_array(numpy: Any, value: Any, slot: dict[str, Any]) -> Any:
    if hasattr(value, "detach"):
        # A tensor may lie on a GPU, and NumPy lacks some of its types.
        value = value.detach().cpu()
        value = (value.double() if value.is_floating_point() else value).numpy()
    array, name, shape = numpy.asarray(value), slot["name"], slot["shape"]
    if numpy.ma.is_masked(value):
        raise Refusal(f"returned a masked array for `{name}`; give each element a value, as with `filled`")
    if array.dtype.kind not in "fiub":
        held = "None" if value is None else f"values of the type {array.dtype}"
        raise Refusal(f"returned {held} for `{name}`, which needs real numbers")
    # A sum over everything has no axes. No other shape is broadcast, since that would hide a mistake.
    if list(array.shape) != shape and not (array.ndim == 0 and set(shape) == {1}):
        raise Refusal(f"returned the shape {list(array.shape)} for `{name}`, which has {shape}")
    return array


def holds(limits: Any, array: Any) -> bool:
    """Whether an integer type has every value of `array`."""
    if array.dtype.kind == "f" and not (array % 1 == 0).all():
        return False
    return bool(array.size == 0 or (limits.min <= int(array.min()) and int(array.max()) <= limits.max))


def told(error: BaseException) -> str:
    """The traceback, from the first frame that is the user's."""
    frame = error.__traceback__
    while frame and frame.tb_frame.f_code.co_filename.startswith("<"):
        frame = frame.tb_next
    return "".join(traceback.format_exception(type(error), error, frame)).rstrip()


def answer(request: dict[str, Any]) -> dict[str, Any]:
    try:
        numpy, source = (
            importlib.import_module("numpy"),
            script(request["source"], tuple(request["include"])),
        )
        # Harsh inputs overflow on purpose.
        with source.active(), numpy.errstate(all="ignore"):
            function = source.function(request["function"])
            return {"done": call(numpy, function, request["call"]) if request["call"] else parameters(function)}
    except Refusal as refusal:
        return {"failed": str(refusal)}
    except ModuleNotFoundError as error:
        return {"missing_module": f"needs the module `{error.name}`, which {sys.executable} lacks\n{told(error)}"}
    except BaseException as error:  # noqa: BLE001 (whatever the script does, even `sys.exit`, is its own failure)
        return {"failed": f"failed:\n{told(error)}"}


def main() -> None:
    sys.path = [folder for folder in sys.path if folder]
    socket = os.dup(0)
    # Otherwise `input()` or a debugger would take the next request.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with (
        open(socket, "rb", closefd=False) as requests,
        open(socket, "wb", closefd=False) as replies,
    ):
        for line in requests:
            replies.write(json.dumps(answer(json.loads(line))).encode() + b"\n")
            replies.flush()


main()
