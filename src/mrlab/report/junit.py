"""Writes results as JUnit XML, with a suite for each group."""

from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

from mrlab.base.text import printable
from mrlab.grading.results import Report, Result


def write(file: Path, report: Report) -> None:
    root = Element("testsuites", name="mrlab", attrib=_totals(report.results))
    for group, members in groupby(report.results, lambda result: result.scenario.group):
        results = list(members)
        # Jenkins's schema allows `skipped` on a suite, but not on the root.
        skipped = str(sum(result.status == "skipped" for result in results))
        suite = SubElement(root, "testsuite", _totals(results), name=group, skipped=skipped)
        for result in results:
            case = SubElement(
                suite,
                "testcase",
                name=result.scenario.name,
                classname=group,
                time=f"{result.seconds:.3f}",
            )
            if failure := result.failure:
                # XML cannot hold most control characters, even escaped.
                node = SubElement(
                    case, "failure", type=failure.cause.label, message=printable(failure.seen)
                )
                node.text = result.explanation()
            elif result.status == "skipped":
                SubElement(case, "skipped", message=result.skipped_because)
    ElementTree(root).write(file, encoding="utf-8", xml_declaration=True)


def _totals(results: list[Result]) -> dict[str, str]:
    statuses = [result.status for result in results]
    return {
        "tests": str(len(results)),
        "failures": str(statuses.count("failed")),
        "errors": "0",  # Jenkins requires it. If the grader itself fails, it writes no file.
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
