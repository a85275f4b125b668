// The list of events. Rows wrap, so their heights differ. A long list is shown a part at a time.

const MOST_ROWS = 200;
const listed = { events: null, first: 0 };

function showEvents() {
  const outside = view.chosen < listed.first || view.chosen >= listed.first + MOST_ROWS;
  if (listed.events !== view.events || outside) drawRows();
  byId("rows").querySelector("[aria-selected=true]")?.setAttribute("aria-selected", false);
  const row = byId(`row-${view.chosen}`);
  row.setAttribute("aria-selected", true);
  byId("events").setAttribute("aria-activedescendant", row.id);
  scrollWithin(byId("events"), row);
}

function drawRows() {
  const events = view.events, rows = emptied("rows");
  const first = clamp(view.chosen - MOST_ROWS / 2, 0, Math.max(events.length - MOST_ROWS, 0));
  const end = Math.min(first + MOST_ROWS, events.length);
  Object.assign(listed, { events, first });
  const addRow = (at, attributes, text) => {
    add(rows, "div", { role: "option", "aria-selected": false, ...attributes }, text).onclick = () => goToEvent(at);
  };
  if (first > 0) addRow(first - 1, { class: "more" }, `Show earlier events (${first})`);
  for (let at = first; at < end; at++) {
    const event = events[at];
    const style = event.culprit ? "culprit" : event.notable ? event.kind : `${event.kind} quiet`;
    const attributes = { id: `row-${at}`, class: style, "aria-posinset": at + 1, "aria-setsize": events.length };
    const time = event.time.toFixed(3).padStart(7);
    addRow(at, attributes, `${event.culprit ? "▶" : " "}${time} s  ${event.actor} ${event.text}`);
  }
  if (end < events.length) addRow(end, { class: "more" }, `Show later events (${events.length - end})`);
}
