"""Checks that each layer of src/mrlab imports only from itself and from the layers before it."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "src" / "mrlab"
LAYERS = [
    "base", "execution", "harness", "scenarios", "grading", "report", "student", "autograders",
    "instructor", "cli",
]  # fmt: skip


def imports(file: Path) -> Iterator[tuple[int, list[str]]]:
    """Yields the line and the dotted name, taken apart, of all that the file imports."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = file.relative_to(PACKAGE.parent).parts[: -node.level] if node.level else ()
            module = [*start, *(node.module.split(".") if node.module else ())]
            yield from ((node.lineno, [*module, alias.name]) for alias in node.names)


def problems() -> Iterator[str]:
    for file in sorted(PACKAGE.rglob("*.py")):
        layer = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if layer == "__init__" or file.stem == "conftest" or file.stem.endswith("_test"):
            continue
        if layer not in LAYERS:
            yield f"{file}: it is in no layer"
            continue
        for line, (top, *inside) in imports(file):
            if top == "mrlab" and inside and inside[0] not in LAYERS[: LAYERS.index(layer) + 1]:
                yield f"{file}:{line}: {layer} may not import from {inside[0]}"


sys.exit("\n".join(problems()) or 0)
