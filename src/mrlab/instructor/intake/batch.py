"""Joins a folder of submissions to a class. Whoever is not in that folder stays as they are."""

import shutil
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from mrlab.execution import submission
from mrlab.execution.submission import Submission
from mrlab.instructor import records
from mrlab.instructor.intake.layouts import Handin
from mrlab.instructor.records import ClassFile, Facts


@dataclass
class Batch:
    """What would change. Nothing is written before `store`."""

    facts: dict[str, Facts]  # Of the whole class, by the names of its submissions.
    arrived: dict[str, Submission] = field(default_factory=dict)
    replaced: set[str] = field(default_factory=set)  # Those whose stored files are out of date.
    notes: list[str] = field(default_factory=list)

    def store(self, out: Path, stored: ClassFile) -> None:
        for name, work in self.arrived.items():
            folder = out / records.folder_of(name)
            if name in self.replaced and folder.exists():
                if (folder / "submission.zip").exists():
                    records.set_aside(folder, out / records.EARLIER / folder.name)
                shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True, exist_ok=True)
            if work.files and not (folder / "submission.zip").exists():
                work.pack(folder / "submission.partial")
                (folder / "submission.partial").replace(folder / "submission.zip")
        stored.students, stored.facts = sorted(self.facts), self.facts
        stored.write(out)


def join(out: Path, before: dict[str, Facts], loaded: list[tuple[Handin, Submission]]) -> Batch:
    """A submission keeps the name that it has in the class, and a new one gets a free name."""
    batch = Batch(dict(before))
    by_key = {facts.key: name for name, facts in before.items()}
    uses = Counter(handin.names[0].casefold() for handin, _ in loaded)
    for handin, work in loaded:
        new = handin.facts
        name = by_key.get(new.key) or _in_version_0_1(out, batch.facts, handin, work)
        if name is None:
            taken = {name.casefold() for name in batch.facts}
            names = handin.names[uses[handin.names[0].casefold()] > 1 :]  # Namesakes stay apart.
            names += [f"{handin.names[-1]} {count}" for count in range(2, len(taken) + 3)]
            name = next(name for name in names if name.casefold() not in taken)
        old = before.get(name, Facts(""))
        if old.key and old.folder != new.folder:
            if old.digest == new.digest:  # Handing in the same files again makes nobody late.
                new = old
            elif why := _stays(old, new):
                batch.notes.append(f"{name}: the work from {old.folder} stays, since {why}.")
                continue
        new.replaced = sorted({*old.replaced, old.digest} - {new.digest, ""})
        if _stored_digest(out, name) not in ("", new.digest):
            batch.replaced.add(name)
            batch.notes.append(f"{name} has changed. The old version goes to {records.EARLIER}/.")
        batch.facts[name], batch.arrived[name] = new, work
    for name, facts in before.items():
        if facts.key and name not in batch.arrived and not (out / records.folder_of(name)).exists():
            batch.notes.append(f"{name} leaves the class, since its folder has been removed.")
            del batch.facts[name]
    return batch


def _stored_digest(out: Path, name: str) -> str:
    """From the files themselves, since a run may have been killed before it wrote class.json."""
    file = out / records.folder_of(name) / "submission.zip"
    return submission.load(file).digest if file.exists() else ""


def _stays(old: Facts, new: Facts) -> str:
    """Why work from another folder does not replace what the class has, if it does not."""
    if old.status:
        return ""
    if new.digest in old.replaced:
        return "it replaced this version before"
    if new.empty or new.status == "grader-error":
        return "there is no source to read here"
    times = [datetime.fromisoformat(facts.handed_in) for facts in (old, new) if facts.handed_in]
    return "it is newer" if len(times) == 2 and times[0] > times[1] else ""


def _in_version_0_1(
    out: Path, known: dict[str, Facts], handin: Handin, work: Submission
) -> str | None:
    """That version kept no Moodle ids, so there the files must show that it is no namesake."""
    for name in [handin.facts.key.removeprefix("canvas "), *reversed(handin.names)]:
        if name in known and not known[name].key:
            file = out / records.folder_of(name) / "submission.zip"
            by_short_name = handin.facts.moodle and name == handin.names[0] and file.exists()
            if not by_short_name or submission.load(file).files.items() <= work.files.items():
                return name
    return None
