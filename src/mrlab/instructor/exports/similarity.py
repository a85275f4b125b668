"""Students' code and the kit's own solutions, laid out for JPlag, MOSS and Dolos."""

import argparse
import csv
from dataclasses import dataclass
from pathlib import Path

from mrlab.base.paths import SOLUTIONS
from mrlab.execution import catalogue, submission
from mrlab.execution.submission import Submission
from mrlab.instructor import exports, records, students_copy

OURS = "mrlab."  # No student's folder has a dot in its name.


@dataclass
class Entry:
    name: str  # Safe as the name of a file.
    label: str
    work: Submission
    handed_in: str = ""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    exports.add_results(parser)
    exports.add_out_folder(parser)


async def run(arguments: argparse.Namespace) -> int:
    entries = []
    stored = records.ClassFile.read(arguments.results)
    for name in stored.students:  # Work that has no score may be a copy too.
        folder = arguments.results / records.folder_of(name)
        if (folder / "submission.zip").exists():
            work = submission.load(folder / "submission.zip")
            entries.append(Entry(folder.name, "student", work, stored.facts[name].handed_in))
    for path in [*catalogue.right_solutions(), *SOLUTIONS.glob("challenges*")]:
        entries.append(Entry(OURS + path.stem, "published solution", catalogue.load(path)))
    entries = [entry for entry in entries if entry.work.files]
    base = Entry(f"{OURS}skeleton", "template", students_copy.skeleton())

    base.work.unpack(arguments.out / "base")
    for entry in entries:
        entry.work.unpack(arguments.out / "submissions" / entry.name)
    _write_for_dolos(arguments.out / "dolos", entries, base)
    return 0


def _write_for_dolos(folder: Path, entries: list[Entry], base: Entry) -> None:
    """Dolos compares files and not folders, so each submission becomes one file."""
    folder.mkdir()
    with (folder / "info.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["filename", "full_name", "label", "created_at", "ignored"])
        for entry in [*entries, base]:
            joined = folder / f"{entry.name}.cpp"
            files = sorted(entry.work.files.items())
            joined.write_bytes(b"".join(b"// %b\n%b\n" % (n.encode(), text) for n, text in files))
            ignored = "true" if entry is base else "false"
            table.writerow([joined.name, entry.name, entry.label, entry.handed_in, ignored])
