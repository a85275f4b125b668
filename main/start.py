"""Runs the module that the first argument names. main/run-python has chosen the Python."""

import runpy
import sys
from importlib.machinery import FileFinder, SourceFileLoader
from pathlib import Path
from types import CodeType

ROOT = Path(__file__).resolve().parents[1]


class Loader(SourceFileLoader):
    """Keeps our own bytecode in build/, and leaves that of the libraries where it is."""

    def get_code(self, fullname: str) -> CodeType | None:
        usual, sys.pycache_prefix = sys.pycache_prefix, str(ROOT / "build" / ".pycache")
        try:
            return super().get_code(fullname)
        finally:
            sys.pycache_prefix = usual


def find_ours(folder: str) -> FileFinder:
    if not Path(folder).is_relative_to(ROOT / "src"):
        raise ImportError
    return FileFinder(folder, (Loader, [".py"]))


sys.path_hooks.insert(0, find_ours)
sys.path[0] = str(ROOT / "src")
del sys.argv[0]
runpy.run_module(sys.argv[0], run_name="__main__")
