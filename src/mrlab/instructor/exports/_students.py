"""Gives each student a name that is safe for a file, and that no other student gets."""

from collections.abc import Iterable

from mrlab.instructor import records
from mrlab.instructor.grades import Grade

PLAIN = str.maketrans(" @.", "___", "(),")


def by_file_name(grades: Iterable[Grade]) -> dict[str, Grade]:
    named: dict[str, Grade] = {}
    taken = set()  # Some file systems take Ada and ada for the same name.
    for grade in grades:
        name = base = records.folder_of(str(grade.person).translate(PLAIN)).name
        count = 1
        while name.casefold() in taken:
            count += 1
            name = f"{base}.{count}"
        taken.add(name.casefold())
        named[name] = grade
    return named
