"""Finds an instructor's own tests, in solutions/tests. A student's copy has no such folder."""

import importlib
import sys
import traceback
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from mrlab.base.errors import GraderError
from mrlab.scenarios.definition import Scenario

PACKAGE = "mrlab_private_tests"


def find(folder: Path, public: Collection[Scenario]) -> list[Scenario]:
    """Reads every NAME.py. A file that starts with _ is read only if another file imports it."""
    files = sorted(file for file in folder.glob("*.py") if file.name[0] not in "_.")
    package = sys.modules[PACKAGE] = ModuleType(PACKAGE)
    package.__path__ = [str(folder)]
    found: dict[str, Scenario] = {}
    groups = {test.group for test in public}
    names = {test.name for test in public}
    for file in files:
        tests = [t for t in _scenarios_in(file) if t not in public]
        if not tests:
            raise GraderError(f"{file} has no @scenario. If it is a helper, start its name with _")
        for test in tests:
            if found.get(test.name) is test:  # One file has imported it from another.
                continue
            if test.name in names | groups or test.group in names:
                clash = test.group if test.group in names else test.name
                raise GraderError(f"{file}: another test or group is called {clash} already")
            _check(test, file)
            found[test.name] = test
            names.add(test.name)
            groups.add(test.group)
    return [replace(test, private=True) for test in found.values()]


def _scenarios_in(file: Path) -> list[Scenario]:
    if "." in file.stem:
        raise GraderError(f"{file} cannot be imported: take the extra dot out of its name")
    try:
        module = importlib.import_module(f"{PACKAGE}.{file.stem}")
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f":{frame.lineno}" for frame in frames if frame.filename == str(file)]
        raise GraderError(
            f"{file}{''.join(lines[-1:])}: {type(error).__name__}: {error}"
        ) from error
    return [value for value in vars(module).values() if isinstance(value, Scenario)]


def _check(test: Scenario, file: Path) -> None:
    needs = {
        "a name in ASCII": test.name.isascii(),
        "points that are a whole number from 0": type(test.points) is int and test.points >= 0,
        "at least one rule, such as rules=[9]": test.rules,
        "the flavour plain, asan or tsan": test.flavour in ("plain", "asan", "tsan"),
        "orders of 1 or more": test.orders >= 1,
    }
    for need, met in needs.items():
        if not met:
            raise GraderError(f"{file}: {test.name} must have {need}")
