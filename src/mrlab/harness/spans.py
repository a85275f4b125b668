"""The stretches of time that each worker spends in a task, or held by the grader."""

from typing import NamedTuple

from mrlab.harness.history import History


class Span(NamedTuple):
    """A hold lies within its attempt."""

    actor: str
    kind: str  # map, reduce or hold.
    label: str
    start: float
    end: float
    attempt: int = 1  # Among those at its task.


def spans_of(history: History, end: float) -> list[Span]:
    spans = []
    turns = [e for e in history.events if e.kind in ("hold", "release", "doom", "fail", "exit")]
    for worker in history.workers:
        own = [e for e in turns if e.process == worker.number]
        stops = [e.seconds for e in own if e.kind != "hold"]
        limits = [*(a.started_at for a in worker.attempts[1:]), min(worker.ended_at or end, end)]
        for attempt, limit in zip(worker.attempts, limits, strict=False):
            start, limit = attempt.started_at, max(limit, attempt.started_at)
            holds = [
                Span(
                    worker.name,
                    "hold",
                    "held",
                    e.seconds,
                    min([limit, *(s for s in stops if s >= e.seconds)]),
                )
                for e in own
                if e.kind == "hold"
                and attempt.steps[0].number <= e.number <= attempt.steps[-1].number
                and e.seconds <= limit
            ]
            stop = max([min(attempt.reported_at or limit, limit), *(hold.end for hold in holds)])
            label = str(attempt.task).removeprefix("the ")
            spans += [
                Span(worker.name, attempt.task.phase, label, start, stop, attempt.number),
                *holds,
            ]
    return sorted(spans, key=lambda span: span.start)
