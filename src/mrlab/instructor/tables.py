"""Reads a CSV file as a service or a spreadsheet saved it, and changes single cells in it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mrlab.base.errors import GraderError
from mrlab.base.text import read_text

SEPARATORS = ",;\t|"


def plain(text: str) -> str:
    """The same whatever the case, the spacing, and the way that accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def heading(cell: str) -> str:
    """The same for "Days late", "days_late" and "days-late"."""
    return re.sub(r"[\W_]+", "", plain(cell))


def identifier(cell: str) -> str:
    """Undoes what a spreadsheet does to an id: 12.0, 1.002E+03, '007 and ="007"."""
    text = re.sub(r"^(?:'|=(?=\".*\"$))\"?(.*?)\"?$", r"\1", plain(cell))
    power = re.fullmatch(r"(\d)[.,](\d+)e\+(\d\d)", text)
    if power and len(power[2]) == int(power[3]):  # No digit was lost.
        return power[1] + power[2]
    return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", text)


def number(cell: str) -> float:
    """Takes a decimal point or a decimal comma. Raises ValueError, with the reason."""
    text = plain(cell).replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", text):
        raise ValueError(f"{cell!r} may have thousands or decimals: write two decimals at most")
    if grouped := re.fullmatch(r"(\d{1,3}(?:[., ]\d{3})+)[.,](\d\d)", text):
        text = re.sub(r"\D", "", grouped[1]) + "." + grouped[2]
    if not re.fullmatch(r"[+-]?(\d{1,9}([.,]\d*)?|[.,]\d+)(e[+-]0\d)?", text):
        raise ValueError(f"{cell!r} is not a number, such as 2 or -1.5")
    return float(text.replace(",", "."))


def written(value: float) -> str:
    """Two decimals at most, after a point, which Canvas and Moodle read in every language."""
    return f"{round(value, 2) + 0:.2f}".rstrip("0").rstrip(".")


def as_text(cell: str) -> str:
    """Keeps a spreadsheet from taking a cell for a formula."""
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return f"'{cell}" if is_formula and not re.fullmatch(r"\s*[+-][\d.,]*\s*", cell) else cell


def dumps(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


@dataclass
class Row:
    line: int
    cells: list[str]  # Without the spaces around them.
    text: str  # As it stands in the file, with its line ending.


@dataclass
class Table:
    file: Path
    separator: str
    header: Row
    rows: list[Row]  # Each is as wide as the header. Empty ones are left out.

    def error(self, row: Row, problem: object) -> GraderError:
        return GraderError(f"{self.file}, line {row.line}: {problem}")

    def column(self, at: int) -> list[str]:
        return [row.cells[at] for row in self.rows]

    def put(self, row: Row, at: int, value: str) -> None:
        """Changes one cell, and no other byte of the row."""
        body = row.text.rstrip("\r\n")
        between = re.escape(self.separator)
        cells = re.findall(rf'( *"(?:[^"]|"")*"|[^{between}]*){between}', body + self.separator)
        cells += [""] * (at + 1 - len(cells))
        cells[at] = row.cells[at] = value
        row.text = self.separator.join(cells) + row.text[len(body) :]

    def text(self) -> str:
        """Without what stood above the header, since an import needs the header first."""
        return "".join(row.text for row in [self.header, *self.rows])


def read(file: Path, rate: Callable[[list[str], list[list[str]]], int], needs: str) -> Table:
    """`rate` says how much a row, with those below it, looks like the header. 0 is not at all."""
    lines = list(io.StringIO(read_text(file), newline=""))
    best, most, damage = None, (0, 0), ""
    for separator in SEPARATORS:
        rows, problem = _rows(lines, separator)
        damage = damage or problem
        cells = [row.cells for row in rows]
        for at, row in enumerate(rows[:20]):
            if (rating := (rate(row.cells, cells[at + 1 :]), 1 if not problem else 0)) > most:
                best, most = (Table(file, separator, row, rows[at + 1 :]), problem), rating
    if best is None or not most[0]:
        raise GraderError(f"{file}, {damage}" if damage else f"{file} {needs}")
    table, problem = best
    if problem:
        raise GraderError(f"{file}, {problem}")
    names = table.header.cells
    # A second header comes of joining two files, and a fence of copying one from a web page.
    table.rows = [row for row in table.rows if row.cells not in (names, ["```"])]
    for row in table.rows:
        if any(row.cells[len(names) :]):
            raise table.error(row, "it has more cells than the header: put text in quotes")
        row.cells = [*row.cells, *[""] * len(names)][: len(names)]
    return table


def _rows(lines: list[str], separator: str) -> tuple[list[Row], str]:
    """Returns the rows up to the first damaged one, and what is wrong with that."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, start = [], 0
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                rows.append(Row(start + 1, cells, "".join(lines[start : reader.line_num])))
            start = reader.line_num
    except csv.Error as error:
        return rows, f"line {start + 1}: its quotes are not in pairs ({error})"
    return rows, ""
