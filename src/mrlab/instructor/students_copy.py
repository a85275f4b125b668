"""Makes the students' copy of the lab. Its src/mr is solutions/skeleton, never the kit's src/mr."""

import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from mrlab.base.errors import GraderError
from mrlab.base.paths import ROOT
from mrlab.base.text import some
from mrlab.execution import pristine_kit, submission
from mrlab.execution.submission import Submission
from mrlab.grading import rubric
from mrlab.instructor import leaks
from mrlab.instructor.course import Course

TEMPLATES = Path(__file__).parent / "templates"
SKELETON = "solutions/skeleton"

# A file goes out if it is in GIVEN, or in a folder that is, and is not in WITHHELD in the same way.
# A page in docs/ goes out if the students' README links to it.
GIVEN = """
    .ci/install-packages .clang-format .devcontainer .gitattributes .github/workflows/autograde.yml
    .gitignore CMakeLists.txt LICENSE Makefile environment.yml test-mr.sh
    main mrapps src/kit src/mrlab src/phoenix src/runtime src/sim
""".split()  # noqa: SIM905
IF_PRESENT = [".vscode"]
WITHHELD = ["src/mrlab/instructor"]
ENGINE = ["docs/phoenix.md", "main/mrphoenix.cc", "mrapps/phoenix", "src/phoenix"]

# Tests sit beside what they test, so they are known by their names.
KIT_TEST = re.compile(r"_test\.|_fuzz\.|(^|/)(conftest\.py|testing/|__pycache__/)")
SOURCE = re.compile(r"CMakeLists\.txt|Dockerfile|[\w-]+\.(cc|h|py|cmake|mk|css|html|js|json|supp)")


def skeleton(root: Path = ROOT) -> Submission:
    found = submission.load(root / SKELETON)
    if not found.first_stub():
        raise GraderError(f"{SKELETON} has no stubs left, so it may hold a solution: restore it")
    return found


def write(
    folder: Path,
    tests: rubric.Rubric,
    engine: bool,
    root: Path = ROOT,
    course: Course | None = None,
) -> list[str]:
    """Fills a new folder, and returns what the instructor should know. Raises on any leak.

    Its rubric has only the tests that students may see.
    """
    course = course or Course()
    readme = (TEMPLATES / "README.md").read_text(encoding="utf-8").splitlines(keepends=True)
    pages = re.findall(r"\]\((docs/[\w./-]+)", "".join(readme))
    wanted = [*GIVEN, *pages, *(name for name in IF_PRESENT if (root / name).exists())]
    files, strays = _choose(root, wanted, WITHHELD if engine else [*WITHHELD, *ENGINE])
    for page in course.pages:
        if page in ("README.md", "rubric.toml") or page.startswith(("src/", ".git/")):
            raise GraderError(f"{page} cannot be a page of the course: put your page in docs/")
        strays.pop(page, None)
    copies = {name: name for name in [*files, *course.pages]}
    given = skeleton(root)
    files, more_strays = _choose(root, [SKELETON], [])
    copies |= {name: name.replace(SKELETON, "src/mr") for name in files}
    for name, copy in copies.items():
        (folder / copy).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(root / name, folder / copy)
    readme = [line for line in readme if engine or "phoenix" not in line]
    (folder / "README.md").write_text(_for_course(readme, course), encoding="utf-8")
    (folder / "rubric.toml").write_text(rubric.dumps(rubric.visible(tests), private=False))
    pristine_kit.record(folder)
    leaks.check(folder, root)

    notes = [f"Left out {name}: {why}." for name, why in (strays | more_strays).items()]
    if (root / "src/mr").is_dir() and submission.load(root / "src/mr").files != given.files:
        notes.append(f"Your changes in src/mr are left out. Students get {SKELETON}.")
    return notes


def dead_links(folder: Path) -> Iterator[str]:
    """Pages go out word for word, so the instructor is told of each link that leads nowhere."""
    for page in sorted(folder.glob("docs/*.md")):
        targets = re.findall(r"\]\(([\w./-]+\.md)[#)]", page.read_text(errors="replace"))
        if dead := sorted({name for name in targets if not (page.parent / name).exists()}):
            yield f"docs/{page.name} links to {some(dead)}, which students do not get."


def _for_course(readme: list[str], course: Course) -> str:
    """Puts the course's name in the title, and its deadline and its pages just below."""
    title, *rest = readme
    top = [f"{title.strip()}: {course.name}" if course.name else title.strip()]
    if course.deadline:
        top.append(f"**Deadline: {course.deadline_text()}.** {course.late_text()}".strip())
    if links := [f"[{page}]({quote(page)})" for page in course.pages]:
        top.append(f"Your course's own pages: {', '.join(links)}.")
    return "\n\n".join(top) + "\n" + "".join(rest)


def _choose(
    root: Path, given: Sequence[str], withheld: Sequence[str]
) -> tuple[list[str], dict[str, str]]:
    """Returns the files to copy, and each stray file with the reason why it is one."""
    tracked = _tracked(root)
    files, strays = [], {}
    for top in (root / name for name in given):
        for file in sorted(top.rglob("*")) if top.is_dir() else [top]:
            name = str(file.relative_to(root))
            if (
                file.is_dir()
                or (KIT_TEST.search(name) and not name.startswith(SKELETON))
                or any(map(Path(name).is_relative_to, withheld))
            ):
                continue
            if file == top:
                files.append(name)
            elif file.is_symlink():  # It may lead to anything. main/mrspark.py is one of ours.
                if name != "main/mrspark.py":
                    strays[name] = "it is a link"
            elif not (SOURCE.fullmatch(file.name) or _is_script(file)):
                strays[name] = "it is no source file"
            elif tracked and name not in tracked:
                strays[name] = "git does not track it. If students need it, `git add` it"
            else:
                files.append(name)
    return files, strays


def _is_script(file: Path) -> bool:
    return bool(re.fullmatch(r"[\w-]+", file.name)) and file.read_bytes().startswith(b"#!")


def _tracked(root: Path) -> set[str]:
    """Empty if this copy of the kit is in no git repository."""
    if not shutil.which("git"):
        return set()
    listed = subprocess.run(["git", "ls-files", "-z"], cwd=root, capture_output=True, check=False)
    return set(listed.stdout.decode(errors="replace").split("\0")) - {""}
