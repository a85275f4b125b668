"""The class page and its reports, in headless Chromium."""

import json
import shutil

import pytest

from mrlab.base.paths import REFERENCE
from mrlab.instructor import overview, records
from mrlab.report import browser_test

pytestmark = pytest.mark.slow
browser, find = browser_test.browser, browser_test.find

HOSTILE = "<img src=x> $title " + "Long" * 20


@pytest.fixture
def every_status(room):
    logins = ["ada", "bo", "cy", "di", "ed", "flo", "gus", "hal", "ivy"]
    room.write(
        "roster.csv",
        "login,name\n" + "".join(f"{x},{x}\n" for x in logins[1:]) + f"ada,{HOSTILE}\n",
    )
    for name in ("ada", "cy", "ed", "flo"):
        room.send(f"sent/{name}.zip")
    room.send("sent/bo.zip", "fails wc, fails crash")
    room.send("sent/ivy.zip", "fails crash")
    room.write("sent/di.zip", "damaged")
    room.write("out/adjustments.csv", "student,score,comment\ngus,75,Shown in class.\n")
    room.grade("--roster", "roster.csv")
    out = room.folder / "out"
    (out / "students/cy/result.json").unlink()
    error = {"format": 1, "status": "grader-error", "message": "The disk is full."}
    records.save(out / "students/ed/result.json", error)
    old = json.loads((out / "students/flo/result.json").read_text())
    records.save(out / "students/flo/result.json", old | {"status": "refused", "score": 0})
    overview.write(out)
    return out


@pytest.mark.parametrize("width", [320, 1280])
def test_every_status_is_shown_in_order_and_fits(browser, find, every_status, width):
    screen = {"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get((every_status / "index.html").as_uri())
    shown = [cell.text for cell in browser.find_elements("css selector", "#students .status")]
    assert shown == [
        *["needs-review", "grader-error", "not-graded", "missing"],
        *["refused", "failed", "by-hand", "failed", "passed"],
    ]
    assert all(text in find("#statuses").text for text in overview.STATUSES.values())
    assert "zip or tar" in find("#students .needs-review .details").text
    assert HOSTILE in find("#students .passed").text
    assert find("#tests tr").text.startswith("crash")
    assert "It breaks rule 3." in find("#causes").text
    page = "document.documentElement"
    assert browser.execute_script(f"return {page}.scrollWidth <= {page}.clientWidth")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_a_report_has_its_students_name_its_new_points_and_a_way_back(
    browser, find, mrlab, tmp_path
):
    shutil.copytree(REFERENCE, tmp_path / "sent" / "ada")
    (tmp_path / "roster.csv").write_text(f"login,name\nada,</script>{HOSTILE}\n")
    for points, more in [(8, []), (5, ["--roster", "roster.csv"])]:
        others = [
            "indexer",
            "map-parallelism",
            "reduce-parallelism",
            "job-count",
            "early-exit",
            "crash",
        ]
        (tmp_path / "r.toml").write_text(f'preset = "mit"\noff = {others}\n[points]\nwc = {points}')
        run = mrlab("grade-class", "sent", "--out", "out", "--rubric", "r.toml", *more)
    assert "added up again" in run.stdout, run.stderr
    browser.get((tmp_path / "out/index.html").as_uri())
    find("#students a").click()
    assert find("#title").get_property("textContent") == f"</script>{HOSTILE}"
    assert find("#heading").text.startswith("5 of 5 points")
    assert "5 of 5 points" in find("#name").text
    find("#back").click()
    assert find("h1").text == "The class's results"


def test_the_figures_of_those_who_passed_are_ranked(room):
    for name, mark in [("ada", "1"), ("bo", "2"), ("cy", "fails stragglers")]:
        room.send(f"sent/{name}.zip", mark)
    room.write("points.toml", 'preset = "mit"\n[points]\nstragglers = 5\n')
    room.grade("--rubric", "points.toml")
    out = room.folder / "out"
    assert "Job time" not in (out / "index.html").read_text()
    for name, value in [("ada", 7.5), ("bo", 6), ("cy", 1)]:
        record = records.find(out, name)
        figure = {"name": "Job time", "value": value, "unit": "s", "bound": 8, "model": 5.6}
        record["tests"][-1]["figures"] = [figure]
        records.save(out / records.folder_of(name) / "result.json", record)
    overview.write(out)
    table = (out / "index.html").read_text().partition("Job time (s)")[2].partition("</table>")[0]
    assert "At most 8. The model answer has 5.6." in table
    assert table.endswith('<table><tr><th>bo<td class="n">6<tr><th>ada<td class="n">7.5')
