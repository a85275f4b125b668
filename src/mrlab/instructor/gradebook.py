"""Fills one column of a gradebook that Canvas or Moodle exported, and leaves the rest as it is."""

import contextlib
import csv
import io
import math
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.text import read_text, suggest
from mrlab.instructor.overview import as_text
from mrlab.instructor.records import Record

# The columns that can identify a student. A header has two of them or more.
IDENTIFIERS = {
    "canvas": ("student", "id", "sis user id", "sis login id"),
    "moodle": (
        "first name",
        "last name",
        "surname",
        "full name",
        "id number",
        "username",
        "email address",
    ),
}


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _key(text: str) -> str:
    """The same for "José Ruiz", "josé_ruiz" and "JOSÉ-RUIZ"."""
    return re.sub(r"[\s_,'’-]", "", _plain(text))


@dataclass
class Gradebook:
    file: Path
    service: str
    separator: str
    header: list[str]
    rows: list[list[str]]

    @staticmethod
    def read(file: Path, service: str) -> "Gradebook":
        """The header tells which separator the file has. What stands above it is dropped."""
        text = read_text(file)
        for separator in ",;\t|":
            reader = csv.reader(
                io.StringIO(text, newline=""),
                delimiter=separator,
                skipinitialspace=True,
                strict=True,
            )
            try:
                for header in reader:
                    if sum(_plain(cell) in IDENTIFIERS[service] for cell in header) >= 2:
                        break
                else:
                    continue
            except csv.Error:
                continue
            book = Gradebook(file, service, separator, header, [])
            try:
                for row in (row for row in reader if any(cell.strip() for cell in row)):
                    book._add(row)
            except csv.Error as error:
                raise GraderError(f"{file}, line {reader.line_num}: {error}") from error
            return book
        names = ", ".join(IDENTIFIERS[service])
        raise GraderError(f"{file} is no {service} gradebook: its header needs two of {names}")

    def _add(self, row: list[str]) -> None:
        width = len(self.header)
        if any(cell.strip() for cell in row[width:]):
            raise csv.Error("it has more cells than the header")
        self.rows.append([*row, *[""] * width][:width])

    def column(self, wanted: str) -> int:
        """Canvas adds " (123)" to an assignment's name, and Moodle "Assignment: " and " (Real)"."""
        names = [_plain(cell) for cell in self.header]
        short = [re.sub(r"^\w+: | \(\w+\)$", "", name) for name in names]
        for candidates in (names, short):
            found = [at for at, name in enumerate(candidates) if name == _plain(wanted)]
            if len(found) > 1:
                raise GraderError(
                    f"{self.file} has {len(found)} columns called {wanted!r}: give a whole name"
                )
            if found and names[found[0]] not in IDENTIFIERS[self.service]:
                return found[0]
        raise GraderError(
            f"{self.file} has no column of grades called {wanted!r}: {suggest(wanted, self.header)}"
        )

    def points_possible(self, column: int) -> float | None:
        for row in self.rows:
            if "points possible" in map(_plain, row) and row[column].strip():
                with contextlib.suppress(ValueError):
                    if math.isfinite(points := float(row[column].replace(",", "."))):
                        return points
                raise GraderError(f"{self.file}: {row[column]!r} is not a number of points")
        return None

    def fill(self, column: int, everyone: list[Record], out_of: float | None) -> list[str]:
        """Returns a line for each student, on either side, who is left without a grade."""
        rows = [row for row in self.rows if self._keys(row)]
        claims = defaultdict(list)
        problems = []
        for record in everyone:
            key = (
                f"canvas {record['canvas_id']}"
                if record.get("canvas_id")
                else _key(record["student"])
            )
            found = [at for at, row in enumerate(rows) if key in self._keys(row)]
            if len(found) == 1:
                claims[found[0]].append(record)
            else:
                problems.append(f"{record['student']}: matches {len(found) or 'no'} rows")
        for at, row in enumerate(rows):
            match claims[at]:
                case []:
                    problems.append(f"{self._name(row)}: is in the gradebook, with no submission")
                case [record] if "score" in record:
                    row[column] = self._grade(record, out_of)
                case [record]:
                    problems.append(f"{record['student']}: has no grade ({record['status']})")
                case several:
                    problems.append(
                        f"{' and '.join(r['student'] for r in several)}: match the same row"
                    )
        return problems

    def write(self, file: Path) -> None:
        with file.open("w", newline="", encoding="utf-8") as stream:
            table = csv.writer(stream, delimiter=self.separator)
            table.writerows(map(as_text, row) for row in [self.header, *self.rows])

    def _cells(self, row: list[str]) -> dict[str, str]:
        named = zip(map(_plain, self.header), row, strict=True)
        return {  # A spreadsheet may make 12.0 of an id.
            name: re.sub(r"^(\d+)[.,]0+$", r"\1", cell.strip())
            for name, cell in named
            if name in IDENTIFIERS[self.service] and cell.strip()
        }

    def _name(self, row: list[str]) -> str:
        return " ".join(list(self._cells(row).values())[:2])

    def _keys(self, row: list[str]) -> set[str]:
        """Whatever a submission of this row's student might be called."""
        cells = self._cells(row)
        if "points possible" in map(_plain, row):
            return set()
        last, _, first = cells.get("student", "").partition(",")
        first = cells.pop("first name", first)
        last = cells.pop("last name", cells.pop("surname", last))
        names = [
            *cells.values(),
            *(cell.partition("@")[0] for cell in cells.values()),
            first + last,
            last + first,
        ]
        canvas = {f"canvas {cells['id']}"} if "id" in cells else set()
        return {_key(name) for name in names if name} | canvas

    def _grade(self, record: Record, out_of: float | None) -> str:
        score = (
            record["score"] if out_of is None else record["score"] * out_of / record["max_score"]
        )
        text = f"{score:.2f}".rstrip("0").rstrip(".")
        return text.replace(".", ",") if self.separator == ";" else text
