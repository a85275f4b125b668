"""Reads who handed in what, and when, from Gradescope's "Export Submissions"."""

from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from mrlab.base.errors import GraderError
from mrlab.base.text import read_text
from mrlab.instructor.records import Facts

METADATA = "submission_metadata.yml"


def read(folder: Path) -> list[tuple[str, Facts]]:
    """Returns the name of each submission's folder, and the facts about it."""
    try:
        import yaml  # Here, since no other layout needs it.
    except ImportError as error:
        raise GraderError("a Gradescope export needs PyYAML: install python3-yaml") from error

    file = folder / METADATA
    try:
        # A base loader leaves every value as text, so an id keeps its leading zeros.
        loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
        entries = yaml.load(read_text(file), loader)
        return [
            (name, _facts(name, entry, yaml.safe_load(entry.get(":created_at", ""))))
            for name, entry in entries.items()
        ]
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise GraderError(f"{file} is not as Gradescope writes it: {error!r}") from error


def _facts(name: str, entry: dict[str, Any], created: object) -> Facts:
    submitters = list(_submitters(entry))
    # Each new upload gets another folder, so it is the authors who say that it is the same work.
    authors = sorted(one["email"] or one["number"] or name for one in submitters) or [name]
    facts = Facts(f"gradescope {' '.join(authors)}", submitters=submitters)
    if isinstance(created, datetime):
        facts.handed_in = created.replace(tzinfo=created.tzinfo or timezone.utc).isoformat()
    return facts


def _submitters(entry: dict[str, Any]) -> Iterator[dict[str, str]]:
    for one in entry[":submitters"]:
        number, email = one.get(":sid", "").strip(), one.get(":email", "").strip()
        yield {"name": one.get(":name", "").strip() or email, "number": number, "email": email}
