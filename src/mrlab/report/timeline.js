// Draws the page from its data. Text from a submission is only ever set through textContent.
"use strict";

const AXIS = 22, LANE = 36, ROW = 22, MARGIN = 16;  // Pixels, as in timeline.css.
const MOST_LABELS = 3000;
const OTHERS = "files, network";

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const view = { test: 0, events: [], chosen: 0, zoom: 1, lanes: [], x: () => 0 };
const currentTest = () => report.tests[view.test];

function add(parent, tag, attributes = {}, text = "") {
  const node = parent instanceof SVGElement
    ? document.createElementNS(parent.namespaceURI, tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function show(id, text) {
  byId(id).textContent = text ?? "";
  byId(id).hidden = !text;
}

function showTest(index) {
  view.test = Math.max(0, Math.min(report.tests.length - 1, index));
  view.zoom = 1;
  const test = currentTest();
  byId("tests").querySelectorAll("button").forEach((button, at) => {
    button.setAttribute("aria-current", at === view.test);
    button.tabIndex = at === view.test ? 0 : -1;
    if (at === view.test) button.scrollIntoView({ block: "nearest" });
  });
  const verdict = [test.status, test.rule && `rule ${test.rule}`, test.cause,
    test.max_score !== undefined && `${test.score} of ${test.max_score} points`];
  show("name", `${test.name}: ${verdict.filter(Boolean).join(", ")}`);
  show("summary", [test.summary, test.status === "skipped" && test.message].filter(Boolean).join(" "));
  byId("failure").hidden = !test.seen;
  for (const part of ["seen", "excerpt", "question", "again"]) show(part, test[part]);
  byId("job").hidden = test.events.length === 0;
  listEvents(test.culprit);
}

// Rebuilds the list and the drawing, and chooses the event nearest to number `wanted`.
function listEvents(wanted) {
  const test = currentTest();
  const everything = byId("all-calls").checked;
  view.events = test.events
    .map(([time, actor, kind, text, notable, detail], number) =>
      ({ time, actor, kind, text, notable, detail, number, culprit: number === test.culprit }))
    .filter((event) => everything || event.notable || ["start", "commit"].includes(event.kind));
  byId("rows").style.height = `${view.events.length * ROW}px`;
  if (view.events.length === 0) return;
  drawLanes();
  draw();
  choose(view.events.findIndex((event) => event.number >= (wanted ?? 0)));
}

function drawLanes() {
  const printed = currentTest().printed;
  view.lanes = [...Object.keys(printed), OTHERS];
  byId("lanes").replaceChildren();
  for (const lane of view.lanes) {
    const label = add(byId("lanes"), lane === OTHERS ? "div" : "button", {}, lane.replace("the ", ""));
    if (lane !== OTHERS) label.onclick = () => showDetail(`What ${lane} printed`, printed[lane] || "Nothing.");
  }
}

function laneOf(actor) {
  const lane = view.lanes.indexOf(actor);
  return lane < 0 ? view.lanes.length - 1 : lane;
}

// Most events fall within a few milliseconds, between long waits. So by default each gets equal room.
function makeScale(width) {
  const end = Math.max(currentTest().end, view.events.at(-1).time, 1e-6);
  const room = width - 2 * MARGIN;
  if (byId("to-scale").checked) return (time) => MARGIN + room * time / end;
  const times = [0, ...view.events.map((event) => event.time), end];
  return (time) => {
    let low = 0, high = times.length - 1;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (times[middle] <= time) low = middle; else high = middle;
    }
    const within = Math.min(1, (time - times[low]) / (times[high] - times[low] || 1));
    return MARGIN + room * (low + within) / (times.length - 1);
  };
}

const MARKS = {
  request: "m0 -14v7", reply: "m0 7v7", fault: "m0 -12v24", kill: "m-5 -5l10 10m0 -10l-10 10",
  commit: "m0 9l3 3l-3 3l-3 -3z", output: "m0 -5l5 5l-5 5l-5 -5z", exit: "m-4 -4h8v8h-8z",
};

function draw() {
  const svg = byId("drawing"), test = currentTest();
  const width = Math.floor(byId("scroller").clientWidth * view.zoom);
  const height = AXIS + view.lanes.length * LANE;
  const x = view.x = makeScale(width);
  const y = (actor) => AXIS + (laneOf(actor) + 0.5) * LANE;
  svg.replaceChildren();
  svg.setAttribute("width", width);
  svg.setAttribute("height", height);

  // One path for each kind of thing keeps the page quick, however many there are.
  const paths = { rule: "", map: "", reduce: "", hold: "" }, labels = [];
  view.lanes.forEach((_, lane) => { paths.rule += `M0 ${AXIS + lane * LANE}H${width}`; });
  for (const [start, end, actor, kind, label] of test.spans) {
    const length = Math.max(x(end) - x(start), 2);
    const [top, thickness] = kind === "hold" ? [8, 4] : [-8, 16];
    paths[kind] += `M${x(start)} ${y(actor) + top}h${length}v${thickness}h${-length}z`;
    const text = [label, label.replace(/^\w+ (of )?/, "")].find((text) => text.length * 6.5 + 8 < length);
    if (kind !== "hold" && text && labels.length < MOST_LABELS) labels.push([x(start) + 5, y(actor) + 4, text]);
  }
  let free = 0;
  for (const event of view.events) {
    const kind = event.kind;
    const ownMark = kind !== "fault" || laneOf(event.actor) === view.lanes.length - 1;
    if (MARKS[kind] && ownMark) paths[kind] = `${paths[kind] ?? ""}M${x(event.time)} ${y(event.actor)}${MARKS[kind]}`;
    if (x(event.time) > free && x(event.time) < width - 50) {
      add(svg, "text", { class: "axis", x: x(event.time), y: 15 }, `${event.time.toFixed(3)} s`);
      free = x(event.time) + 90;
    }
  }
  for (const [kind, d] of Object.entries(paths)) add(svg, "path", { class: kind, d });
  for (const [left, base, text] of labels) add(svg, "text", { x: left, y: base }, text);
  const culprit = view.events.find((event) => event.culprit);
  if (culprit) add(svg, "circle", { class: "culprit", cx: x(culprit.time), cy: y(culprit.actor), r: 13 });
  add(svg, "line", { id: "cursor", class: "cursor", y1: AXIS, y2: height });
}

// Only the rows in sight exist.
function drawRows() {
  const list = byId("events");
  const first = Math.floor(list.scrollTop / ROW);
  byId("rows").replaceChildren();
  view.events.slice(first, first + Math.ceil(list.clientHeight / ROW) + 1).forEach((event, offset) => {
    const at = first + offset;
    const mark = event.culprit ? "✕" : " ";
    const row = add(byId("rows"), "div", {
      id: `row-${at}`, role: "option", "aria-selected": at === view.chosen,
      "aria-posinset": at + 1, "aria-setsize": view.events.length,
      class: event.culprit ? "culprit" : event.notable ? "" : "quiet",
    }, `${mark} ${event.time.toFixed(3).padStart(7)} s  ${event.actor} ${event.text}`);
    row.style.top = `${at * ROW}px`;
    row.onclick = () => choose(at);
  });
}

function showDetail(title, text) {
  show("detail-title", title);
  show("detail-text", text);
}

function indented(json) {
  try {
    return JSON.stringify(JSON.parse(json), null, 2);
  } catch {
    return json;  // It was cut short, or is no message.
  }
}

function choose(at) {
  view.chosen = Math.max(0, Math.min(view.events.length - 1, at));
  const event = view.events[view.chosen], list = byId("events"), scroller = byId("scroller");
  const top = view.chosen * ROW, left = view.x(event.time);
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW - list.clientHeight));
  list.setAttribute("aria-activedescendant", `row-${view.chosen}`);
  drawRows();
  for (const end of ["x1", "x2"]) byId("cursor").setAttribute(end, left);
  if (left < scroller.scrollLeft || left > scroller.scrollLeft + scroller.clientWidth) {
    scroller.scrollLeft = left - scroller.clientWidth / 2;
  }
  const title = `${event.actor}, at ${event.time.toFixed(3)} s${event.culprit ? ": the rule is broken here" : ""}`;
  showDetail(title, event.detail ? indented(event.detail) : event.text);
}

function redraw(zoom = view.zoom) {
  view.zoom = Math.max(1, Math.min(256, zoom));
  if (view.events.length === 0) return;
  draw();
  choose(view.chosen);
}

function chooseNearest(click) {
  const box = byId("drawing").getBoundingClientRect();
  const lane = Math.floor((click.clientY - box.top - AXIS) / LANE);
  const distances = view.events.map((event) =>
    Math.abs(view.x(event.time) - (click.clientX - box.left)) + (laneOf(event.actor) === lane ? 0 : 1e6));
  choose(distances.indexOf(distances.reduce((a, b) => Math.min(a, b))));
}

function onKeys(node, actions) {
  node.addEventListener("keydown", (key) => {
    if (!actions[key.key] || key.ctrlKey || key.metaKey || key.altKey) return;
    key.preventDefault();
    actions[key.key]();
  });
}

function stepTest(step) {
  const inList = byId("tests").contains(document.activeElement);
  showTest(view.test + step);
  if (inList) byId("tests").querySelector("[aria-current=true]").focus();
}

document.title = `${report.title}: ${report.heading}`;
show("title", report.title);
show("heading", report.heading);
report.tests.forEach((test, at) => {
  if (test.group !== report.tests[at - 1]?.group) add(byId("tests"), "h3", {}, test.group);
  const attributes = { class: test.status, "aria-label": `${test.name}, ${test.status}` };
  add(byId("tests"), "button", attributes, test.name).onclick = () => showTest(at);
});
byId("all-calls").onchange = () => listEvents(view.events[view.chosen]?.number);
byId("to-scale").onchange = window.onresize = () => redraw();
byId("zoom-in").onclick = () => redraw(view.zoom * 2);
byId("zoom-out").onclick = () => redraw(view.zoom / 2);
byId("drawing").onclick = chooseNearest;
byId("events").onscroll = drawRows;
onKeys(byId("events"), {
  ArrowDown: () => choose(view.chosen + 1), ArrowUp: () => choose(view.chosen - 1),
  PageDown: () => choose(view.chosen + 10), PageUp: () => choose(view.chosen - 10),
  Home: () => choose(0), End: () => choose(Infinity),
});
onKeys(byId("tests"), { ArrowDown: () => stepTest(1), ArrowUp: () => stepTest(-1) });
onKeys(document, {
  j: () => stepTest(1), k: () => stepTest(-1),
  "+": byId("zoom-in").onclick, "=": byId("zoom-in").onclick, "-": byId("zoom-out").onclick,
});
showTest(report.tests.findIndex((test) => test.status === "failed"));
