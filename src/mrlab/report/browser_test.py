"""The timeline page, in headless Chromium."""

import os
import re
import shutil

import pytest

from mrlab.base.paths import MUTANTS
from mrlab.harness.trace import Line, Span, Trace
from mrlab.report import html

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
    yield lambda selector: browser.find_element("css selector", selector)
    assert browser.get_log("browser") == []  # No error, and no attempt to load anything.


def test_a_failure_is_shown_and_can_be_explored_by_keyboard(browser, find, grade, tmp_path):
    from selenium.webdriver import ActionChains, Keys

    (mutant,) = MUTANTS.glob("*-late-map-report.patch")
    grade("--submission", mutant, "wc", "late-map-report", "--html", "page.html")
    browser.get((tmp_path / "page.html").as_uri())
    assert find("#heading").text.startswith("8 of 10 points")
    assert "failed, rule 9" in find("#name").text
    assert "the coordinator exits" in find("#rows .culprit[aria-selected=true]").text
    assert find("svg .culprit").is_displayed()
    assert find("#lanes").text.splitlines()[:3] == ["coordinator", "worker 1", "worker 2"]

    for _ in range(15):
        if browser.switch_to.active_element != find("#events"):
            ActionChains(browser).send_keys(Keys.TAB).perform()
    ActionChains(browser).send_keys(Keys.HOME).perform()
    for _ in range(20):
        if '"Report"' not in find("#detail-text").text:
            ActionChains(browser).send_keys(Keys.DOWN).perform()
    assert '"file": "in-0.txt"' in find("#detail-text").text
    ActionChains(browser).send_keys("k").perform()
    assert find("#name").text.startswith("wc: passed")


def test_what_a_submission_says_stays_text(browser, find, tmp_path):
    log = [Line(0.1, "worker 1", "request", HOSTILE, True, HOSTILE)]
    trace = Trace(log, [Span("worker 1", "map", HOSTILE, 0, 1)], {"worker 1": HOSTILE}, 1)
    browser.get(html.write_run(tmp_path / "page.html", HOSTILE, trace).as_uri())
    assert (
        find("#title").text
        == find("#detail-text").text
        == find("svg text:not(.axis)").text
        == HOSTILE
    )
    find("#lanes button").click()
    assert find("#detail-title").text == "What worker 1 printed"
    assert find("#detail-text").text == HOSTILE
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
