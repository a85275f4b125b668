"""Says whose work a submission is. The answer is exact, or it is nobody, with the reason."""

import re
import unicodedata
from dataclasses import dataclass, field

from mrlab.base.text import some
from mrlab.instructor.records import Facts
from mrlab.instructor.roster import Person, Roster, words
from mrlab.instructor.tables import identifier, plain


@dataclass
class Match:
    people: list[Person] = field(default_factory=list)
    problem: str = ""  # With people too, if only some of its authors were found.


def match(name: str, facts: Facts, roster: Roster) -> Match:
    """`name` is what the class calls the submission."""
    aliased = [p for p in roster.by("handle", identifier(name)) if identifier(name) in p.aliases]
    if aliased:
        found = Match(aliased)
    elif facts.canvas:
        found = _canvas(facts, roster)
    elif facts.moodle:
        found = _moodle(facts.moodle[0], facts.moodle[1], roster)
    elif facts.submitters:
        each = [_one(roster.same_as(person), str(person)) for person in submitters(facts)]
        problems = " ".join(one.problem for one in each if one.problem)
        found = Match([person for one in each for person in one.people], problems)
    else:
        found = _person_or_group(roster.called(facts.name), facts.name or name, roster)
    team = [member for person in found.people for member in (person, *person.partners)]
    return Match(list(dict.fromkeys(team)), found.problem)


def submitters(facts: Facts) -> list[Person]:
    return [
        Person(one["name"], {k: identifier(one[k]) for k in ("email", "number") if one[k]})
        for one in facts.submitters
    ]


def _one(found: list[Person], name: str) -> Match:
    if len(found) == 1:
        return Match(found)
    if found:
        return Match([], f"{name} may be {' or '.join(map(str, found[:4]))}.")
    return Match([], f"No student in the roster is called {name}.")


def _person_or_group(found: list[Person], name: str, roster: Roster) -> Match:
    members = roster.members(name)
    if members and not set(found) <= set(members):
        return Match([], f"{name} is the name of a group, and of {some(found)}.")
    return Match(members) if members else _one(found, name)


def _moodle(name: str, number: str, roster: Roster) -> Match:
    """The number is a participant's, or a group's. The two can be equal, so the name must agree."""
    for person in roster.by("moodle", number):
        own = words(person.name)
        if person.group and words(name) == words(person.group) + own:
            return Match(roster.members(person.group))
        # A group's name may stand in front. With anonymous marking the name is "Participant".
        if words(name)[-len(own) :] == own or plain(person.name) in (
            plain(f"{name} {number}"),
            plain(name + number),
        ):
            return Match([person])
    if roster.has("moodle"):
        if members := roster.members(name):
            return Match(members)
        return Match([], f"The roster has no participant {number}, and no group, called {name}.")
    grouped = [p for p in roster.people if p.group and words(f"{p.group} {p.name}") == words(name)]
    found = _person_or_group([*roster.named(name), *grouped], name, roster)
    if found.problem:
        found.problem += " Moodle's grading worksheet has the ids that would tell."
    return found


def _canvas(facts: Facts, roster: Roster) -> Match:
    """Any file can have a number in its name. So the name in front must fit that id's owner."""
    kind = "canvas" if roster.has("canvas") else "number"
    fits, strangers = [], []
    for name, number in facts.canvas:
        for person in roster.by(kind, number):
            if person.group and _letters(name) in _spellings(person.group):
                fits.append(roster.members(person.group))
            elif _letters(name) in _names_of(person) or (facts.sure and kind == "canvas"):
                fits.append([person])
            else:
                strangers.append(f"The id {number} is that of {person.name}, not of {name}.")
    if kind != "canvas" and not fits:  # Then all that we have is the name, as Canvas writes it.
        for name, _ in facts.canvas:
            fits += [
                [p] for p in roster.people if _letters(name) == _letters("".join(p.last_first))
            ]
            groups = {p.group for p in roster.people if _letters(p.group) == _letters(name) != ""}
            fits += map(roster.members, groups)
    if len(fits) == 1:
        return Match(fits[0])
    if fits:
        return _one([people[0] for people in fits], "_".join(facts.canvas[-1]))
    if strangers:
        advice = "If that is a group, give the roster a column called group."
        return Match([], f"{' '.join(strangers)} {advice}")
    ids = " or ".join(number for _, number in facts.canvas)
    return Match([], f"No student in the roster has the Canvas id {ids}.")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", plain(text))


def _spellings(text: str) -> set[str]:
    """Versions of Canvas keep a letter with an accent, drop the accent, or drop the letter."""
    kept = _letters(text)
    forms = (kept, unicodedata.normalize("NFKD", kept))
    return {kept, *(form.encode("ascii", "ignore").decode() for form in forms)} - {""}


def _names_of(person: Person) -> set[str]:
    own = words(person.name)
    turns = ["".join(own[at:] + own[:at]) for at in range(len(own))]  # Any part may come first.
    names = [*turns, *own, *person.aliases, person.ids.get("login", "")]
    return {spelling for name in names for spelling in _spellings(name)}
