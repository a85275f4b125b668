"""Writes jobs in the Trace Event format, which ui.perfetto.dev and chrome://tracing open."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from mrlab.harness.trace import Trace


def write(file: Path, traces: Mapping[str, Trace]) -> None:
    """Each job is shown as a process, and each of its processes as a thread with its own track."""
    records = []
    first_track = 1
    for number, (name, trace) in enumerate(traces.items(), 1):
        actors = dict.fromkeys([*trace.printed, *(event.actor for event in trace.lines)])
        tracks = {actor: track for track, actor in enumerate(actors, len(traces) + first_track)}
        first_track += len(tracks)
        records += [record | {"pid": number} for record in _records(name, trace, tracks)]
    file.write_text(json.dumps(records))


def _records(name: str, trace: Trace, tracks: Mapping[str, int]) -> Iterator[dict[str, object]]:
    yield {"ph": "M", "name": "process_name", "args": {"name": name}}
    for actor, track in tracks.items():
        yield {"ph": "M", "name": "thread_name", "tid": track, "args": {"name": actor}}
    for span in trace.spans:
        start, end = _microseconds(span.start), _microseconds(span.end)
        place = {"tid": tracks[span.actor], "ts": start, "dur": end - start}
        yield {"ph": "X", "name": span.label, "cat": span.kind, **place}
    for event in trace.lines:
        place = {"tid": tracks[event.actor], "ts": _microseconds(event.seconds)}
        arguments = {"message": event.detail} if event.detail else {}
        yield {
            "ph": "i",
            "s": "t",
            "name": event.text,
            "cat": event.kind,
            "args": arguments,
            **place,
        }


def _microseconds(seconds: float) -> int:
    return round(seconds * 1e6)
