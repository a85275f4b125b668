"""Who is in the class, from a Canvas gradebook, a Moodle gradebook or worksheet, or a plain CSV."""

import itertools
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from mrlab.base.text import some
from mrlab.instructor import tables
from mrlab.instructor.tables import Row, Table, heading, identifier, plain

# What a column may be called. Moodle translates its headers, so see also _by_shape, below.
HEADINGS = {
    "name": "name, student, full name, student name, vollständiger name, nom complet,"
    " nombre completo",
    "first": "first name, given name, vorname, prénom, nombre",
    "last": "last name, surname, family name, nachname, nom, nom de famille, apellido(s)",
    "number": "id, sid, student id, student number, sis user id, user id, id number, id-nummer,"
    " matrikelnummer, numéro d'identification, número de id",
    "login": "login, login id, sis login id, username, netid, anmeldename",
    "email": "email, email address, e-mail-adresse, adresse de courriel, dirección de correo",
    "canvas": "canvas id, canvas user id",
    "moodle": "identifier",
    "group": "group, group name, team, gruppe, groupe, grupo",
    "partners": "partner, partners",
    "aliases": "alias, aliases, github, github username",
    "handed in": "handed in, last modified (submission)",
}
KINDS = {heading(name): kind for kind, names in HEADINGS.items() for name in names.split(",")}
IDS = ("login", "email", "number", "canvas", "moodle")  # Two people never share one.
NAMING = {"name", "first", "last", *IDS}
PARTICIPANT = re.compile(r"(\D{3,}|[^\x00-\x7f]+ ?)(\d+)")  # "Participant 301", in any language.
EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
NOTHING = ("", "-", "n/a")


def words(name: str) -> tuple[str, ...]:
    """The same for "José Ruiz", "josé_ruiz" and "Ruiz, José", but not for "Jos Éruiz"."""
    last, _, first = plain(name).replace("’", "'").partition(",")
    return tuple(re.findall(r"[^\s_,-]+", f"{first} {last}"))


@dataclass(eq=False)
class Person:
    name: str
    ids: dict[str, str] = field(default_factory=dict)  # By their kind, one of IDS.
    last_first: tuple[str, ...] = ()  # The name's words, family name first, if that is known.
    aliases: list[str] = field(default_factory=list)
    group: str = ""
    partners: list["Person"] = field(default_factory=list)
    handed_in: str | None = None  # As it is written. None if there is no such column.
    row: Row | None = None

    @property
    def id(self) -> str:
        return next((self.ids[kind] for kind in IDS if kind in self.ids), "")

    @property
    def is_test_student(self) -> bool:
        """Canvas adds one when an instructor uses the student view."""
        unlisted = "canvas" in self.ids and "number" not in self.ids
        return unlisted and words(self.name) == ("test", "student")

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.id not in ("", plain(self.name)) else self.name


class Roster:
    """Every search is exact, and returns all who fit. The caller must check that it is one."""

    def __init__(self, people: list[Person]) -> None:
        self.people = people
        self._index: defaultdict[tuple[str, object], list[Person]] = defaultdict(list)
        for person in people:
            handles = [person.ids.get(kind, "") for kind in IDS if kind != "moodle"]
            handles += [handle.partition("@")[0] for handle in handles]
            keys: set[tuple[str, object]] = {*person.ids.items()}
            keys |= {("handle", handle) for handle in [*handles, *person.aliases]}
            keys |= {("name", words(person.name)), ("last first", person.last_first)}
            for key in keys | {("group", words(person.group))}:
                if key[1]:
                    self._index[key].append(person)

    def by(self, kind: str, value: object) -> list[Person]:
        return self._index.get((kind, value), [])

    def has(self, kind: str) -> bool:
        return any(kind in person.ids for person in self.people)

    def named(self, name: str) -> list[Person]:
        return self.by("name", words(name)) or self.by("last first", words(name))

    def called(self, text: str) -> list[Person]:
        """Whoever has this id, login, e-mail address, alias or full name."""
        return list(dict.fromkeys([*self.by("handle", identifier(text)), *self.named(text)]))

    def members(self, group: str) -> list[Person]:
        return self.by("group", words(group))

    def same_as(self, other: Person) -> list[Person]:
        """Finds a person from another list: by an id, or else by name if no id says otherwise."""
        ids = other.ids
        found = [p for kind in ("canvas", "moodle") for p in self.by(kind, ids.get(kind))]
        for kind, its in itertools.product(("login", "email"), repeat=2):
            found += self.by(its, ids.get(kind))  # One list's login may be another's address.
        # Each list may number its students in a way of its own, so there a name must fit too.
        numbered = [p for kind in ("number", "canvas") for p in self.by(kind, ids.get("number"))]
        found += [person for person in numbered if not found and _share_a_name(person, other)]
        found = found or [
            person
            for person in self.called(other.name)
            if all(_agree(other, person, kind) for kind in other.ids.keys() & person.ids.keys())
        ]
        return list(dict.fromkeys(found))


def _share_a_name(one: Person, other: Person) -> bool:
    nameless = any(identifier(person.name) in person.ids.values() for person in (one, other))
    return nameless or bool(set(words(one.name)) & set(words(other.name)))


def _agree(one: Person, other: Person, kind: str) -> bool:
    """A plain list's column "id" may hold Canvas's id, in place of the student's number."""
    return one.ids[kind] in other.ids.values() or other.ids[kind] in one.ids.values()


def read(file: Path) -> Roster:
    table = read_table(file)
    return from_table(table, columns(table.header.cells, [row.cells for row in table.rows]))


def read_table(file: Path) -> Table:
    needs = "has no header that names its students: call a column name, id, login or email"
    return tables.read(file, _rate, needs)


def from_table(table: Table, kinds: list[str]) -> Roster:
    people: dict[tuple[str, str], Person] = {}
    found = [person for row in table.rows if (person := _person(row, kinds))]
    if len(found) > 1 and (last := found[-1].row) and plain(last.cells[0]) in ("total", "sum"):
        found.pop()
    for person in found:
        for key in person.ids.items():
            if re.fullmatch(r"\d([.,]\d+)?e\+\d+", key[1]):
                problem = f"a spreadsheet has rounded the id {key[1]}: format that column as text"
                raise table.error(person.row or table.header, problem)
            if (first := people.setdefault(key, person)) is not person and first.row:
                problem = f"{key[1]} is on line {first.row.line} too. Each student needs one row"
                raise table.error(person.row or table.header, problem)
    if not found:
        raise table.error(table.header, "there are no students below this header")
    roster = Roster(found)
    for person in found:
        _add_partners(person, roster, table, kinds)
    return roster


def columns(header: list[str], below: list[list[str]]) -> list[str]:
    """The kind of each column, or "" if it says nothing about who the student is."""
    names = [heading(cell) for cell in header]
    kinds = [KINDS.get(re.sub(r"(?<=partner)\d", "", name), "") for name in names]
    if "id" in names and {"sisloginid", "sisuserid"} & set(names):
        kinds[names.index("id")] = "canvas"
    elif names[:2] == ["student", "id"] and any(is_points_row(cells) for cells in below[:3]):
        kinds[1] = "canvas"
    if "first" in kinds and "last" not in kinds and "name" in kinds:  # "Name, First name"
        kinds[kinds.index("name")] = "last"
    _by_shape(kinds, header, [cells for cells in below if len(cells) >= len(header)])
    return kinds


def is_points_row(cells: list[str]) -> bool:
    return "points possible" in map(plain, cells[:3])


def _by_shape(kinds: list[str], header: list[str], below: list[list[str]]) -> None:
    """In any language, Moodle's columns come in one order, and their cells have one form."""
    if not below or len(header) < 3:
        return
    cells = list(zip(*below, strict=False))[: len(header)]
    emails = [at for at, column in enumerate(cells) if all(map(EMAIL.fullmatch, column))]
    starts = {match[1] if (match := PARTICIPANT.fullmatch(cell)) else "" for cell in cells[0]}
    has_maximum = any(len(set(c)) == 1 and re.fullmatch(r"\d+[.,]\d\d", c[0]) for c in cells[3:])
    if len(starts) == 1 and "" not in starts and (has_maximum or kinds[0] == "moodle"):
        kinds[0] = "moodle"
        if emails:  # With anonymous marking it has neither addresses nor names.
            kinds[1] = kinds[1] or "name"
    else:
        kinds[:] = ["number" if kind == "moodle" else kind for kind in kinds]
        if emails and emails[0] > 1 and not {"name", "first", "last"} & set(kinds):
            kinds[:2] = [kinds[0] or "first", kinds[1] or "last"]
    if emails and "email" not in kinds and not kinds[emails[0]]:
        kinds[emails[0]] = "email"


def _rate(header: list[str], below: list[list[str]]) -> int:
    if any(EMAIL.fullmatch(cell) for cell in header):
        return 0
    known = {KINDS.get(heading(cell), "") for cell in header}
    if known & NAMING:
        return 1 + len(known - {""})
    return 1 if all(header) and NAMING & set(columns(header, below[:5])) else 0


def _cells(row: Row, kinds: list[str], kind: str) -> list[str]:
    cells = zip(kinds, row.cells, strict=True)
    return [cell for its, cell in cells if its == kind and plain(cell) not in NOTHING]


def _listed(cells: list[str]) -> list[str]:
    return [item.strip() for cell in cells for item in cell.split(";") if item.strip()]


def _person(row: Row, kinds: list[str]) -> Person | None:
    one = {kind: cells[0] for kind in HEADINGS if (cells := _cells(row, kinds, kind))}
    if is_points_row(row.cells) or not NAMING & one.keys():
        return None
    if "canvas" in kinds and not one.keys() & set(IDS):  # Canvas's own rows, in any language.
        return None
    ids = {kind: identifier(one[kind]) for kind in IDS if kind in one}
    if "moodle" in ids:
        ids["moodle"] = re.sub(r"^\D+", "", ids["moodle"])
    first, last = one.get("first", ""), one.get("last", "")
    if not (first and last) and one.get("name", "").count(",") == 1:
        last, first = (part.strip() for part in one["name"].split(","))
    name = f"{first} {last}" if first and last else one.get("name") or first or last
    return Person(
        name=" ".join(name.split()) or next(one[kind] for kind in IDS if kind in one),
        ids=ids,
        last_first=words(last) + words(first),
        aliases=[identifier(alias) for alias in _listed(_cells(row, kinds, "aliases"))],
        group=one.get("group", ""),
        handed_in=one.get("handed in", "") if "handed in" in kinds else None,
        row=row,
    )


def _add_partners(person: Person, roster: Roster, table: Table, kinds: list[str]) -> None:
    """It is enough for one of the partners to name the others."""
    row = person.row or table.header
    for name in _listed(_cells(row, kinds, "partners")):
        found = roster.called(name)
        if len(found) != 1:
            advice = f"may be {some(found)}: use an id" if found else "is not in this roster"
            raise table.error(row, f"the partner {name!r} {advice}. Put ; between partners")
        team = list(dict.fromkeys([person, *person.partners, *found, *found[0].partners]))
        for member in team:
            member.partners = [other for other in team if other is not member]
