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

// Returns {ofEvent(position in view.events), ofTime(seconds)}.
function makeScale() {
  const events = view.events;
  if (view.toScale) {
    const end = Math.max(view.test.end, events.at(-1).time, 1e-6);
    return { ofEvent: (at) => events[at].time / end, ofTime: (time) => time / end };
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
  return { ofEvent, ofTime };
}
