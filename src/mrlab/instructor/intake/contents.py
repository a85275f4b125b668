"""Makes one submission of all that a student sent, or says why a person must look."""

from dataclasses import replace
from pathlib import Path, PurePosixPath

from mrlab.base.text import printable, some
from mrlab.execution import archives, submission
from mrlab.execution.archives import Member, Refusal
from mrlab.execution.submission import Submission
from mrlab.instructor.intake import repositories
from mrlab.instructor.intake.layouts import Handin

MOST_ARCHIVES = 10  # In one folder or archive.


def load(handin: Handin, choice: repositories.Choice, skeleton: Submission) -> Submission:
    """Fills in the rest of `handin.facts`. If they have a problem, there is nothing to grade."""
    facts, name = handin.facts, handin.names[0]
    work = Submission(name, {})
    try:
        if facts.git:
            found = repositories.load(handin.pieces[0][0], choice, skeleton, facts)
        else:
            found = _from_pieces(name, handin.pieces)
        if found.refusal:
            raise Refusal(found.refusal)
        if not found.sources:
            facts.empty = True
            sent = some(path.name for path, _ in handin.pieces) or "this download"
            raise Refusal(f"There is no C++ source file in {sent}.")
        if not facts.git and found.files == skeleton.files and _has_history(handin.pieces):
            raise Refusal("Its files are the skeleton's, but its git history may hold work.")
        work = found.with_headers_from(skeleton)
        facts.from_skeleton = sorted(work.files.keys() - found.files.keys())
    except Refusal as refusal:
        facts.status, facts.message = "needs-review", printable(str(refusal))
    except OSError as error:
        facts.status = "grader-error"
        facts.message = printable(f"cannot read {error.filename or name}: {error.strerror}")
    facts.digest = replace(work, refusal=facts.message).digest
    return work


def _from_pieces(name: str, pieces: list[tuple[Path, str]]) -> Submission:
    members: list[Member] = []
    for path, called in pieces:
        if path.is_dir():
            members += archives.walk(path)
        else:  # The instructor may have linked to an archive. A source must be the file itself.
            file = path.resolve(strict=True) if _is_packed(called or path.name) else path
            members.append(archives.file_member(PurePosixPath(called or path.name), file))
    return _from_members(name, members, depth=0)


def _has_history(pieces: list[tuple[Path, str]]) -> bool:
    """Whether a repository is somewhere inside, where we do not read it as one."""
    for piece, _ in pieces:
        for path in piece.rglob("*") if piece.is_dir() else [piece]:
            if path.name == ".git":
                return True
            if _is_packed(path.name) and path.is_file() and not path.is_symlink():
                with archives.open_package(path) as members:
                    if any(".git" in member.path.parts for member in members):
                        return True
    return False


def _is_packed(name: str) -> bool:
    return archives.is_archive(PurePosixPath(name))


def _from_members(name: str, members: list[Member], depth: int) -> Submission:
    """Loose files and archives may come together. That is clear if none contradicts another."""
    members = [member for member in members if archives.matters(member.path)]
    packed = [member for member in members if archives.is_archive(member.path)]
    loose = submission.gather(name, _once_each(members))
    # In a checkout, or an archive with sources, another archive is an old one that lies about.
    in_checkout = any("mr" in member.path.parts[:-1] for member in members)
    if not packed or depth > 1 or (loose.sources and (in_checkout or depth > 0)):
        return loose
    if len(packed) > MOST_ARCHIVES:
        raise Refusal(f"It has more than {MOST_ARCHIVES} archives.")
    versions = [("the loose files", loose)]
    for member in packed:
        with archives.open_archive(member) as inside:
            versions.append((str(member.path), _from_members(name, inside, depth + 1)))
    where, fullest = max(versions, key=lambda version: len(version[1].files))
    for other, version in versions:
        if differ := [f for f in version.files if version.files[f] != fullest.files.get(f)]:
            raise Refusal(f"It has two versions: {where} and {other} differ in {some(differ)}.")
    return fullest


def _once_each(members: list[Member]) -> list[Member]:
    """A file that was uploaded twice is clear only if both copies are the same."""
    first: dict[PurePosixPath, Member] = {}
    for member in members:
        earlier = first.setdefault(member.path, member)
        if earlier is not member and submission.counts(member.path):
            most = submission.MOST_BYTES
            if earlier.read(most) != member.read(most):
                raise Refusal(f"It has two different files called {member.path}.")
    return list(first.values())
