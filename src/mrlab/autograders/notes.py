"""What a service's reader must be told about the host, above the results."""

from mrlab.grading import rubric
from mrlab.grading.results import Report

NO_SANITIZER = "This test ran without its sanitizer, so that no points are lost to the host."


def about_the_host(report: Report) -> list[str]:
    return [
        f"{result.scenario.name}: {result.scenario.summary.splitlines()[0]}"
        for result in report.results
        if result.scenario.summary.startswith(NO_SANITIZER) and rubric.visible([result.scenario])
    ]
