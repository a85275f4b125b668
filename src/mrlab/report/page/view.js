// The data, and what the reader has chosen. The address keeps the choice, as in #test=wc&event=12,
// so a reload, the Back button and a shared link all lead to the same place.

const report = JSON.parse(byId("data").textContent);
const MOST_ZOOM = 8192;
const ALWAYS_LISTED = ["start", "commit", "print"];

const view = {
  test: null,
  everything: false,  // Whether every call and file step is listed.
  toScale: false,
  zoom: 1,
  all: [],  // The test's events...
  events: [],  // ...those that are listed...
  chosen: 0,  // ...and a position among these.
  spans: [],
};

// A choice is {test, event, everything, toScale, zoom}. An event is given by its number in the test.
function setView(choice) {
  const test = choice.test;
  if (test !== view.test) {
    view.all = test.events.map(([time, actor, kind, text, notable, detail, place, call, withheld], number) =>
      ({ time, actor, kind, text, notable, detail, place, call, withheld, number, culprit: number === test.culprit }));
    view.spans = test.spans.map(([actor, kind, label, start, end, attempt]) =>
      ({ actor, kind, label, start, end, attempt }));
  }
  if (test !== view.test || choice.everything !== view.everything) {
    view.events = view.all.filter((event) =>
      choice.everything || event.notable || event.culprit || ALWAYS_LISTED.includes(event.kind));
  }
  Object.assign(view, { test, everything: choice.everything, toScale: choice.toScale });
  view.zoom = clamp(choice.zoom, 1, MOST_ZOOM);
  const wanted = choice.event ?? test.culprit ?? firstOfInterest();
  const at = view.events.findIndex((event) => event.number >= wanted);
  view.chosen = at < 0 ? view.events.length - 1 : at;
}

function firstOfInterest() {
  const starts = view.all.filter((event) => ["map", "reduce"].includes(event.kind));
  return (starts.find((event) => event.text.startsWith("repeats")) ?? starts[0])?.number ?? 0;
}

function currentChoice() {
  const { test, everything, toScale, zoom } = view;
  return { test, everything, toScale, zoom, event: view.events[view.chosen]?.number };
}

function choiceInAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const named = report.tests.find((test) => test.name === fields.get("test"));
  const event = Number.parseInt(fields.get("event"));
  return {
    test: named ?? report.tests.find((test) => test.status === "failed") ?? report.tests[0],
    event: named && event >= 0 ? event : undefined,
    everything: fields.has("all"),
    toScale: fields.has("scale"),
    zoom: Number(fields.get("zoom")) || 1,
  };
}

function addressOf({ test, event, everything, toScale, zoom }) {
  const fields = [
    `test=${encodeURIComponent(test.name)}`, event !== undefined && `event=${event}`,
    everything && "all", toScale && "scale", zoom > 1 && `zoom=${zoom}`,
  ];
  return `#${fields.filter(Boolean).join("&")}`;
}
