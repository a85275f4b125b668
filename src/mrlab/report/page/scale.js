// Where each moment lies along the chart, as a share of its width: from 0 to 1.

const MINOR_ROOM = 0.15;  // An event that is not notable gets this much of a notable one's room.

// How many of the events come before the first for which `isPast` holds.
function countUntil(events, isPast) {
  let low = 0, high = events.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(events[middle])) high = middle; else low = middle + 1;
  }
  return low;
}

// Returns {ofEvent(position in view.events), ofSpan(span)}. A span gives its start and its end.
function makeScale() {
  const events = view.events;
  if (view.toScale) {
    const end = Math.max(view.test.end, events.at(-1).time, 1e-6);
    return { ofEvent: (at) => events[at].time / end, ofSpan: (span) => [span.start / end, span.end / end] };
  }
  // Most events fall within a few milliseconds, between long waits. So each gets its own room.
  let total = 0;
  const places = events.map((event) => total += event.notable ? 1 : MINOR_ROOM);
  const ofEvent = (at) => (places[at] ?? total) / total;
  const ofTime = (time) => {
    const next = countUntil(events, (event) => event.time >= time);
    if (next === 0 || next === events.length) return ofEvent(next);
    const within = (time - events[next - 1].time) / (events[next].time - events[next - 1].time);
    return ofEvent(next - 1) + within * (ofEvent(next) - ofEvent(next - 1));
  };
  // Several events can share one simulated moment. An edge of a span then goes to its own event.
  const ofEdge = (time, isOwn) => {
    for (let at = countUntil(events, (event) => event.time >= time); events[at]?.time === time; at++) {
      if (isOwn(events[at])) return ofEvent(at);
    }
    return ofTime(time);
  };
  const ofSpan = ({ actor, kind, start, end }) => {
    const left = ofEdge(start, (event) => event.actor === actor && event.kind === (kind === "hold" ? "fault" : kind));
    return [left, Math.max(left, ofEdge(end, (event) => event.actor === actor))];
  };
  return { ofEvent, ofSpan };
}
