"""Finds the submissions in a class's folder, as Canvas, Moodle, Gradescope or a person left it."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from mrlab.base.errors import GraderError
from mrlab.base.text import printable, some
from mrlab.execution import archives, submission
from mrlab.instructor.intake import gradescope, repositories
from mrlab.instructor.records import Facts

LAYOUTS = ("canvas", "moodle", "gradescope", "git", "plain")
MOODLE = re.compile(
    r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(?P<kind>[a-z0-9]+)_?(?P<file>.*)", re.DOTALL
)
# What follows the name: the user's id, then a file's id and name, or a page of text.
CANVAS = re.compile(
    r"(?P<late>_LATE|_late)?_(?P<id>\d+)_(?:(?P<upload>\d+)_(?P<file>.+)|(?:text|link)\.html)"
)
# What Canvas and browsers add to a name that is taken: worker-2.cc, worker (1).cc, or a UUID.
COPY = re.compile(r"(?:-\d+|-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}| ?\(\d+\))+(?=(\.\w+)+$)")


@dataclass
class Handin:
    names: list[str]  # What it might be called in the class, the shortest first.
    facts: Facts
    pieces: list[tuple[Path, str]]  # Each file or folder, and what the student called it.


def find(folder: Path, layout: str | None, leave_out: Path) -> tuple[list[Handin], list[str]]:
    """Returns them in a fixed order, and the names of the files that are nobody's submission."""
    if not folder.is_dir():
        raise GraderError(f"{folder} is not a folder. If it is a download, unzip it first")
    paths = {
        _name(path): path
        for path in sorted(folder.iterdir())
        if not path.name.startswith((".", "__MACOSX")) and path.resolve() != leave_out.resolve()
    }
    if len(paths) == 1 and ((only := next(iter(paths.values()))) / gradescope.METADATA).exists():
        return find(only, layout, leave_out)  # The folder that Gradescope's zip unpacks to.
    chosen = layout or _detect(folder, paths)
    handins = []
    if chosen == "gradescope":
        for name, facts in gradescope.read(folder):
            path = paths.pop(name, None)
            label = " and ".join(person["name"] for person in facts.submitters) or name
            label = printable(label).replace("\n", " ")
            pieces = [(path, "")] if path else []
            handins.append(Handin([label, f"{label} ({name})"], facts, pieces))
        paths.pop(gradescope.METADATA, None)
    if chosen in ("moodle", "canvas"):
        handins += _take_moodle(paths)
    if chosen == "canvas":
        handins += _take_canvas(paths, sure=layout == "canvas")
    handins += _take_plain(paths, use_git=layout != "plain")
    if not handins:
        raise GraderError(
            f"{folder} has no submissions: each must be a folder, a zip or a tar file, or it must"
            f" fit a --layout: {some(LAYOUTS, 5)}"
        )
    return sorted(handins, key=lambda handin: handin.names), list(paths)


def _name(path: Path) -> str:
    return printable(unicodedata.normalize("NFC", path.name)).replace("\n", "\\n")


def _is_package(name: str, path: Path) -> bool:
    return path.is_dir() or archives.is_archive(PurePosixPath(name)) or _is_foreign(name)


def _is_foreign(name: str) -> bool:
    return name.lower().endswith((".rar", ".7z", ".bundle", ".gz", ".zst"))


def _detect(folder: Path, paths: dict[str, Path]) -> str:
    fits = defaultdict(list)
    for name, path in paths.items():
        if name == gradescope.METADATA:
            fits["gradescope"].append(name)
        elif MOODLE.fullmatch(name):
            fits["moodle"].append(name)
        elif not path.is_dir() and _readings(name):
            fits["canvas"].append(name)
        elif _is_package(name, path):
            fits["plain"].append(name)
        elif name.endswith(submission.SOURCE_SUFFIXES):
            raise GraderError(
                f"{folder} fits no layout, since {name} is in no student's folder. Move it, or"
                f" choose a --layout to leave it out: {some(LAYOUTS, 5)}"
            )
    if _share_a_prefix(fits["canvas"]):
        fits["plain"] += fits.pop("canvas")
    if fits["gradescope"] or fits["moodle"]:  # Nobody chooses such names by accident.
        fits["plain"] = []
    found = {layout: names[0] for layout, names in fits.items() if names}
    if len(found) > 1:
        signs = ", and ".join(f"{name} looks like {layout}" for layout, name in found.items())
        choices = " or ".join(f"--layout {layout}" for layout in found)
        raise GraderError(f"{folder} fits more than one layout: {signs}. Pass {choices}")
    return next(iter(found), "plain")


def _share_a_prefix(names: list[str]) -> bool:
    """lab1_2027_5001_ada.zip and lab1_2027_5002_bo.zip are no Canvas user with the id 2027."""
    readings = [_readings(name)[0] for name in names]
    files = {COPY.sub("", match["file"] or "") for _, match in readings}
    one_user = len({(user, match["id"]) for user, match in readings}) == 1
    packed = all(archives.is_archive(PurePosixPath(file)) for file in files)
    return one_user and packed and len(files) > 1


def _readings(name: str) -> list[tuple[str, re.Match[str]]]:
    """A user's name may end in digits, and a file's may start with them: so there may be two."""
    return [
        (name[:at], match)
        for at in range(1, len(name))
        if name[at] == "_"
        and (match := CANVAS.fullmatch(name, at))
        and not name[:at].endswith(("_LATE", "_late"))
        and not re.search(r"_\d+_|[ .,]", name[:at])  # Canvas takes these out of a user's name.
    ]


def _take_canvas(paths: dict[str, Path], sure: bool) -> list[Handin]:
    users = defaultdict(list)
    for name, path in list(paths.items()):
        if not path.is_dir() and (readings := _readings(name)):
            files = {(user, match["id"]): match for user, match in readings}
            users[next(iter(files))].append((paths.pop(name), files))
    handins = []
    for first, sent in users.items():
        # All the files of one user have the same name and id in front, and each its own upload.
        possible = [
            user
            for user in sent[0][1]
            if len({files[user]["upload"] for _, files in sent if user in files}) == len(sent)
        ] or [first]
        user = possible[-1]
        facts = Facts(
            f"canvas {'_'.join(first)}",
            canvas=[list(reading) for reading in possible],
            sure=sure and len(possible) == 1,
            late=any(files[user]["late"] for _, files in sent),
            upload=next((path.name for path, files in sent if files[user]["upload"]), ""),
        )
        pieces = [(path, COPY.sub("", files[user]["file"] or "page.html")) for path, files in sent]
        handins.append(Handin(["_".join(user), f"{'_'.join(user)} (Canvas)"], facts, pieces))
    return handins


def _take_moodle(paths: dict[str, Path]) -> list[Handin]:
    users = defaultdict(list)
    for name in list(paths):
        if match := MOODLE.fullmatch(name):
            users[match["name"], match["id"] or ""].append((paths.pop(name), match["file"]))
    return [
        Handin([name, f"{name}_{id}"], Facts(f"moodle {name}_{id}", moodle=[name, id]), pieces)
        for (name, id), pieces in users.items()
    ]


def _take_plain(paths: dict[str, Path], use_git: bool) -> list[Handin]:
    users = defaultdict(list)
    for name, path in list(paths.items()):
        if _is_package(name, path):
            suffix = r"\.git$" if path.is_dir() else r"( \(\d+\))?(\.tar)?\.\w+$"
            short = re.sub(suffix, "", name, flags=re.IGNORECASE) or name
            users[short].append((paths.pop(name), "" if path.is_dir() else name))
    handins = []
    for name, pieces in users.items():
        first, called = pieces[0]
        git = use_git and len(pieces) == 1 and repositories.is_repository(first)
        facts = Facts(f"name {name}", name=name, git=git)
        handins.append(Handin([name, called or f"{name}/"], facts, pieces))
    return handins
