"""What goes out to students, from a copy of the kit that an instructor has worked in."""

import shutil
import subprocess
import time
import zipfile

import pytest

from mrlab import scenarios
from mrlab.base.errors import GraderError
from mrlab.base.paths import REFERENCE, ROOT, STUDENT
from mrlab.execution import pristine_kit, submission
from mrlab.grading import rubric
from mrlab.instructor import course, students_copy

ONLY_WC = [test for test in scenarios.ALL if test.name == "wc"]
OWN_SOLUTION = "".join(f"int my_own_clever_function_number_{n}();\n" for n in range(5))


@pytest.fixture
def kit(tmp_path):
    leave = shutil.ignore_patterns("build", ".git", "compile_commands.json")
    return shutil.copytree(ROOT, tmp_path / "kit", symlinks=True, ignore=leave)


def files(folder):
    found = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes() for file in found}


def test_the_kits_own_src_mr_is_the_skeleton():
    if files(STUDENT) != files(ROOT / students_copy.SKELETON):
        pytest.skip("src/mr is not a copy of solutions/skeleton")  # Fine, but not in CI.
    assert "checkpoint 1" in submission.load(STUDENT).first_stub()


def test_the_instructors_work_and_stray_files_stay_behind(kit, tmp_path):
    students_copy.write(tmp_path / "before", ONLY_WC, True, kit)
    subprocess.run("git init -q && git add .", shell=True, cwd=kit, check=True)
    shutil.copytree(REFERENCE, kit / "src/mr", dirs_exist_ok=True)
    shutil.copy(kit / "main/mrsequential.cc", kit / "src/mr/borrowed.cc")
    strays = ["main/worker.cc.bak", "mrapps/mr-out-0", "src/kit/notes.txt", "src/kit/mine.cc"]
    for name in [*strays, "src/mr/worker.cc.bak", "src/mrlab/instructor/commands/new.py"]:
        (kit / name).write_text("private")
    (kit / "src/kit/link.h").symlink_to(REFERENCE / "rpc.h")
    notes = "\n".join(students_copy.write(tmp_path / "after", ONLY_WC, True, kit))
    assert files(tmp_path / "after") == files(tmp_path / "before")
    assert [name for name in [*strays, "link.h", "src/mr"] if name not in notes] == []


@pytest.mark.parametrize("secret", ["solutions/reference/worker.cc", "src/mr/mine.cc"])
def test_a_copy_of_any_solution_is_noticed(kit, tmp_path, secret):
    (kit / "src/mr/mine.cc").write_text(f"namespace mr {{\n{OWN_SOLUTION}}}")
    shutil.copy(kit / secret, kit / "main" / "try.cc")
    with pytest.raises(GraderError, match=r"main/try\.cc would give away"):
        students_copy.write(tmp_path / "handout", ONLY_WC, True, kit)


def test_pages_and_the_editors_settings_go_out_word_for_word(kit, tmp_path):
    (kit / ".vscode").mkdir(exist_ok=True)
    (kit / ".vscode/ours.json").write_text("{}")
    text = "Use AI only as our [policy](policy.md) allows, and late work loses 10%. Work in pairs."
    for page in ("docs/lab.md", "docs/grader.md"):
        with (kit / page).open("a") as file:
            file.write(f"\n{text}\n")
    students_copy.write(tmp_path / "handout", ONLY_WC, True, kit)
    assert files(tmp_path / "handout/docs").items() <= files(kit / "docs").items()
    assert files(tmp_path / "handout/.vscode") == files(kit / ".vscode")
    assert "policy.md" in "".join(students_copy.dead_links(tmp_path / "handout"))


@pytest.mark.parametrize("setting", ["true", "false"])
def test_only_the_lab_goes_out_and_the_engine_if_wanted(tmp_path, setting):
    (tmp_path / "rubric.toml").write_text(f"engine = {setting}")
    folder = tmp_path / "handout"
    students_copy.write(folder, ONLY_WC, rubric.gives_engine(str(tmp_path / "rubric.toml")))
    assert (folder / "src/mr/example_test.cc").exists()
    names = "\n".join(name for name in files(folder) if name != "src/mr/example_test.cc")
    unwanted = ["solutions", "instructor", "bench", "spark", "packag", "_test.", "install.cmake"]
    assert [word for word in unwanted if word in names.replace("install-packages", "")] == []
    assert "docs/lab.md" in names
    assert [page for page in ("architecture", "simulator.md", "performance") if page in names] == []
    targets = subprocess.check_output(["make", "help"], cwd=folder, text=True)
    assert "audit" not in targets
    for text in (names, targets, (folder / "README.md").read_text()):
        assert ("phoenix" in text) == (setting == "true")
    assert "wc" in subprocess.check_output([folder / "test-mr.sh", "--list"], text=True).split()


def test_no_time_in_the_gradescope_zip_is_in_the_future_anywhere(mrlab, tmp_path):
    assert mrlab("export", "gradescope", "--out", "a.zip", TZ="EAST-14").returncode == 0
    yesterday = time.gmtime(time.time() - 24 * 3600)[:6]
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert max(entry.date_time for entry in archive.infolist()) < yesterday


def test_a_change_to_the_kit_is_seen_and_left_out_of_the_copy(tmp_path):
    folder = tmp_path / "handout"
    students_copy.write(folder, ONLY_WC, False)
    assert pristine_kit.changes(folder) == []
    given = files(folder / "src/kit")
    for name in ("ihash.h", "mine.h", "ihash.h~"):
        (folder / "src/kit" / name).write_text("// Mine.")
    assert pristine_kit.changes(folder) == ["src/kit/ihash.h", "src/kit/mine.h"]
    pristine_kit.copy_lab(folder, tmp_path / "copy")
    assert files(tmp_path / "copy/src/kit") == given


@pytest.mark.slow
def test_submit_notices_a_helper_in_the_kit(tmp_path):
    folder = tmp_path / "handout"
    students_copy.write(folder, ONLY_WC, False)
    with (folder / "src/kit/ihash.h").open("a") as header:
        header.write("int helper();\n")
    (folder / "src/mr/mine.cc").write_text('#include "kit/ihash.h"\nauto* used = &helper;\n')
    run = subprocess.run(["main/mrlab", "submit"], cwd=folder, capture_output=True, text=True)
    assert run.returncode == 1, run.stdout + run.stderr
    assert "src/mr/mine.cc:2" in run.stdout
    assert "will not build for your instructor" in run.stdout
    assert not (folder / "submission.zip").exists()


def test_the_course_gives_its_name_its_deadline_and_its_pages(kit, tmp_path):
    (kit / "docs/our policy.md").write_text("Work in pairs.")
    (kit / "course.toml").write_text(
        'name = "CS 425"\ndeadline = 2027-03-01T23:59:00Z\npages = ["docs/our policy.md"]\n'
        "[late]\npercent_per_day = 10\n"
    )
    students_copy.write(tmp_path / "out", ONLY_WC, False, kit, course.load(kit / "course.toml"))
    title, deadline, pages = (tmp_path / "out/README.md").read_text().split("\n\n")[:3]
    assert title.endswith(": CS 425")
    assert "1 March 2027, 23:59 UTC.** Late work loses 10%" in deadline
    assert "(docs/our%20policy.md)" in pages
    assert (tmp_path / "out/docs/our policy.md").read_text() == "Work in pairs."


def test_a_folder_that_holds_other_things_is_left_alone(mrlab, tmp_path):
    (tmp_path / "thesis.tex").touch()
    assert "choose a new folder" in mrlab("handout", "--out", ".").stderr
    assert list(files(tmp_path)) == ["thesis.tex"]
