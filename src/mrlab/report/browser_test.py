"""The timeline page, in headless Chromium."""

import os
import re
import shutil
import subprocess

import pytest

from mrlab.base.paths import MUTANTS, ROOT
from mrlab.harness.spans import Span
from mrlab.harness.trace import Line, Trace
from mrlab.report import html, rules

pytestmark = pytest.mark.slow

HOSTILE = "</script><img src=x onerror=\"document.title='hacked'\"><!-- $data &amp;"
QUIET = "headless disable-gpu disable-quic no-first-run disable-background-networking"


@pytest.fixture(scope="module")
def browser():
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    for flag in [
        *QUIET.split(),
        "disable-component-update",
        "disable-sync",
        "window-size=1280,800",
    ]:
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def find(browser):
    browser.get("about:blank")  # Or a page that differs only after the # would not load afresh.
    yield lambda selector: browser.find_element("css selector", selector)
    assert browser.get_log("browser") == []  # No error, and no attempt to load anything.


@pytest.fixture
def texts(browser):
    script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
    return lambda selector: browser.execute_script(script, selector)


@pytest.fixture
def click(browser):
    """Clicks the first element of that tag whose text has these words."""
    return lambda tag, words: browser.find_element(
        "xpath", f"//{tag}[contains(text(), '{words}')]"
    ).click()


def write_page(folder, *command):
    arguments = [ROOT / "main" / "mrlab", *command, "--seed", "2", "--html", "page.html"]
    run = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, timeout=280)
    assert run.returncode in (0, 1), run.stderr
    return (folder / "page.html").as_uri()


def graded(factory, mutant, *arguments):
    (patch,) = MUTANTS.glob(f"*-{mutant}.patch")
    folder = factory.mktemp(mutant)
    return write_page(folder, "test", "--keep-nothing", "--submission", patch, *arguments)


@pytest.fixture(scope="module")
def stays(tmp_path_factory):
    """Two tests fail because the coordinator never exits, and one passes."""
    tests = ("early-exit", "kill-in-write", "clean-exit")
    return graded(tmp_path_factory, "coordinator-stays", *tests)


@pytest.fixture(scope="module")
def splits(tmp_path_factory):
    """Two tests fail with a changed key, and the second is hidden."""
    rubric = tmp_path_factory.mktemp("rubric") / "rubric.toml"
    rubric.write_text('hidden = ["binary-bytes"]\n')
    arguments = ("white-space", "binary-bytes", "--rubric", rubric)
    return graded(tmp_path_factory, "split-on-white-space", *arguments)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The job of `make demo`: live, with one worker killed."""
    files = sorted((ROOT / "docs").glob("*.md"))
    options = ("--solution", "--reducers", "3", "--kill", "1", "--task-timeout", "1")
    return write_page(tmp_path_factory.mktemp("demo"), "run", "wc", *files, *options)


def lane_of(browser, selector):
    """The name of the lane that holds the middle of a mark."""
    script = """
        const mark = document.querySelector(arguments[0]).getBoundingClientRect();
        const middle = mark.top + mark.height / 2;
        return [...document.querySelectorAll("#lanes > *")]
            .find((lane) => lane.getBoundingClientRect().bottom > middle).firstChild.textContent;
    """
    return browser.execute_script(script, selector)


@pytest.mark.parametrize("test", ["early-exit", "clean-exit"])
def test_the_mark_is_on_the_coordinator_that_stays(browser, find, stays, test):
    browser.get(f"{stays}#test={test}")
    assert "the coordinator should have exited" in find("#rows .culprit[aria-selected=true]").text
    assert lane_of(browser, "#drawing .culprit") == "coordinator"
    assert "while (scheduler.done())" in find("#source mark").text
    assert find("#rule").text == f"Rule 6. {rules.load()[6].replace('`', '')}"


def test_failures_are_grouped_by_cause_and_lead_to_each_other(browser, find, texts, stays):
    browser.get(stays)
    assert texts("#causes > *") == ["1 cause behind 2 failures", "coordinator-stays (2)"]
    assert find("#position").text == "Failure 1 of 2"
    find("#next-failure").click()
    assert find("#name").text.startswith("clean-exit: failed")
    find("#events").send_keys("n")
    assert find("#name").text.startswith("early-exit: failed")
    find("#events").send_keys("j")
    assert find("#name").text.startswith("kill-in-write: passed")


def test_the_expected_key_is_beside_the_wrong_one_unless_hidden(browser, find, splits):
    browser.get(splits)
    expected, found = find("#excerpt").text.splitlines()
    assert expected.startswith('expected "A\\tB"')
    assert found.startswith('found    "A"')
    browser.get(f"{splits}#test=binary-bytes")
    assert find("#excerpt").text.startswith("found")
    assert browser.page_source.count('expected \\"') == 2  # Both in the data of white-space.


def test_the_address_keeps_the_place(browser, find, texts, click, stays):
    def place():
        boxes = [find(box).is_selected() for box in ("#all-calls", "#to-scale")]
        chosen = texts("#name, #rows [aria-selected=true], #detail")
        return boxes, chosen, texts("#drawing text")

    browser.get(stays)
    first = place()
    click("button", "kill-in-write")
    find("#all-calls").click()
    find("#to-scale").click()
    click("div", "is told")
    chosen, address = place(), browser.current_url
    assert chosen[0] == [True, True]
    browser.refresh()
    assert place() == chosen
    click("button", "clean-exit")
    browser.back()
    assert place() == chosen
    for _ in range(4):
        browser.back()
    assert place() == first
    browser.get("about:blank")
    browser.get(address)
    assert place() == chosen


@pytest.mark.parametrize("fields", ["test=gone&event=3", "test=early-exit&event=1e99&zoom=x"])
def test_an_old_or_damaged_address_still_shows_a_failure(browser, find, stays, fields):
    browser.get(f"{stays}#{fields}")
    assert find("#name").text.startswith("early-exit: failed")
    assert find("#rows [aria-selected=true]").is_displayed()


def test_a_call_has_its_reply_beside_it_and_enums_by_name(browser, find, click, stays):
    browser.get(f"{stays}#test=kill-in-write&all")
    click("div", "calls Ask")
    assert find("#request pre").text == "Ask {}"
    assert '"action": "run",\n  "task": {\n    "kind": "map",' in find("#reply").text
    assert find("#request").location["y"] == find("#reply").location["y"]


def test_a_64_bit_number_is_exact(browser, find, tmp_path):
    call = Line(0, "worker 1", "request", "calls", True, f'Ask {{"id": {2**64 - 1}, "s": "a, [b"}}')
    browser.get(html.write_run(tmp_path / "page.html", "numbers", Trace([call])).as_uri())
    assert find("#request pre").text == f'Ask {{\n  "id": {2**64 - 1},\n  "s": "a, [b"\n}}'
    assert "None was seen" in find("#reply").text


def test_a_death_is_drawn_as_one_and_leaves_its_file(browser, find, texts, click, stays):
    browser.get(f"{stays}#test=kill-in-write&event=0")
    assert texts("#folder span") == []
    assert len(texts("#rows .kill")) == find("#drawing .kill").get_attribute("d").count("M") == 2
    assert texts("#drawing .exit") == texts("#rows .exit") == []
    click("div", "dies half way through a write")
    victim = find("#detail-title").text.partition(",")[0]
    (half,) = (file for file in texts("#folder span") if "half" in file)
    assert re.fullmatch(rf"\.mr-partial-\w+  half written by {victim}", half)


def test_the_demo_has_labels_and_the_repeat_at_every_zoom(browser, find, texts, demo):
    browser.get(demo)
    find("#all-calls").click()
    find("#to-scale").click()
    # In one script, since the chart may be drawn again between two commands.
    width_of_repeat = 'return document.querySelector("#drawing .repeat").getBBox().width'
    overlaps = """
        const boxes = [...document.querySelectorAll("#drawing text")].map((text) => text.getBBox());
        return boxes.some((a) => boxes.some((b) =>
            a !== b && a.y === b.y && a.x <= b.x && b.x < a.x + a.width));
    """
    for _ in range(7):
        assert "(attempt 2)" in " ".join(texts("#drawing .again"))
        assert browser.execute_script(width_of_repeat) > 0
        assert not browser.execute_script(overlaps)
        find("#events").send_keys("++")
    # Nothing happens near the start of the coordinator, and still the chart is not empty.
    browser.get(f"{demo}#test=the job&event=0&all&scale&zoom=1024")
    assert texts("#drawing .label")


def test_the_legend_has_every_mark_and_a_lane_says_who_printed(browser, find, texts, demo):
    browser.get(f"{demo}#all")
    script = "return [...document.querySelectorAll(arguments[0])].map((p) => p.classList[0])"
    drawn, explained = (
        set(browser.execute_script(script, f"{part} path")) for part in ("#drawing", "#legend")
    )
    assert {"kill", "exit", "repeat", "start"} <= drawn - {"rule"} <= explained
    assert re.fullmatch(r"coordinatorprinted \d+ lines?", texts("#lanes button")[0])
    assert texts("#lanes button")[1] == "worker 1"


def test_no_text_is_cut_in_a_narrow_window(browser, find, click, stays):
    size = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
    cut = """
        return [...document.querySelectorAll("html, body *:not(#scroller, #scroller *, svg *)")]
            .filter((node) => node.scrollWidth > node.clientWidth + 1 && node.clientWidth > 0)
            .map((node) => node.outerHTML.slice(0, 80));
    """
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    try:
        browser.get(stays)
        assert browser.execute_script(cut) == []
        click("div", "calls Report")
        assert browser.execute_script(cut) == []
        assert find("#rows [aria-selected=true]").size["height"] > 50  # It has wrapped.
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_the_keyboard_reaches_and_moves_through_the_events(browser, find, stays):
    from selenium.webdriver import ActionChains, Keys

    browser.get(stays)
    for _ in range(20):
        if browser.switch_to.active_element != find("#events"):
            ActionChains(browser).send_keys(Keys.TAB).perform()
    ActionChains(browser).send_keys(Keys.HOME, Keys.DOWN).perform()
    assert find("#rows [aria-selected=true]").text.endswith("worker 1 is started")


def test_what_a_submission_says_stays_text(browser, find, tmp_path):
    log = [Line(0.1, "worker 1", "request", HOSTILE, True, HOSTILE)]
    trace = Trace(log, [Span("worker 1", "map", HOSTILE, 0, 1)], {"worker 1": HOSTILE}, 1)
    browser.get(html.write_run(tmp_path / "page.html", HOSTILE, trace).as_uri())
    assert (
        find("#title").text == find("#request pre").text == find("#drawing .label").text == HOSTILE
    )
    find("#lanes button").click()
    assert find("#detail-title").text == "What worker 1 printed"
    assert find("#printed").text == HOSTILE
    assert browser.find_elements("css selector", "img") == []


def test_twenty_thousand_events_make_a_small_page(browser, find, tmp_path):
    from selenium.webdriver import Keys

    workers = [f"worker {number}" for number in range(8)]
    events = [Line(n / 1000, workers[n % 8], "request", f"calls {n}", True) for n in range(20_000)]
    spans = [Span(e.actor, "map", "map of x", e.seconds, e.seconds + 0.004) for e in events]
    trace = Trace(events, spans, dict.fromkeys(workers, ""), 21)
    browser.get(html.write_run(tmp_path / "page.html", "large", trace).as_uri())
    find("#events").send_keys("++", Keys.END)
    assert find("#rows [aria-selected=true]").text.endswith("calls 19999")
    assert browser.execute_script("return document.querySelectorAll('*').length") < 500


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_both_colour_schemes(browser, find, tmp_path, scheme):
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    browser.get(html.write_run(tmp_path / "page.html", "empty", Trace()).as_uri())
    paper, ink = (
        int(re.search(r"\d+", find("body").value_of_css_property(name))[0])
        for name in ("background-color", "color")
    )
    assert (paper - ink if scheme == "light" else ink - paper) > 180
