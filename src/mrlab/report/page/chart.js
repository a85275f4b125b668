// The chart: a lane for each process. Only the part in sight is drawn, so any zoom is quick.

const AXIS = 20, LANE = 40, MARGIN = 18, LETTER = 6.4;  // Pixels, as in style.css.
const LEAST_WIDTH = 700, LEAST_BAR = 4, CROWDED = 5;
const OTHERS = "output, network";

// All that the chart can show: its words in the legend, and its shape from the middle of a lane.
const BAR = "m-8 -5h16v10h-16z";
const SHAPES = {
  map: ["map", BAR], reduce: ["reduce", BAR], repeat: ["repeated task", BAR],
  hold: ["held", "m-8 -1h16v3h-16z"],
  start: ["start", "m-3 -4l7 4l-7 4z"],
  request: ["call", "m-3 3l3 -6l3 6z"],
  reply: ["reply", "m-3 -3l3 6l3 -6z"],
  crowd: ["many calls", "m-8 0h16"],
  file: ["file step", "m-1 -1h2v2h-2z"],
  commit: ["rename", "m0 -3.5l3.5 3.5l-3.5 3.5l-3.5 -3.5z"],
  output: ["output changes", "m0 -5l5 5l-5 5l-5 -5z"],
  print: ["prints", "m-4 -2.5h8m-8 2.5h8m-8 2.5h5"],
  fault: ["fault by the grader", "m0 -8v16"],
  kill: ["death", "m-5 -5l10 10m0 -10l-10 10"],
  exit: ["exit", "m-4 -4h8v8h-8z"],
  culprit: ["rule broken", "m-8 0a8 8 0 1 0 16 0a8 8 0 1 0 -16 0"],
  cursor: ["chosen", "m0 -8v16"],
};
const BELOW_THE_BAR = ["request", "reply", "file", "commit", "print"];

const chart = { lanes: [], scale: null, bars: [], width: 0 };
const xOf = (share) => MARGIN + share * (chart.width - 2 * MARGIN);
const yOf = (actor) => AXIS + laneOf(actor) * LANE + 22;

function laneOf(actor) {
  const lane = chart.lanes.indexOf(actor);
  return lane < 0 ? chart.lanes.length - 1 : lane;
}

function drawLegend() {
  for (const [kind, [words, shape]] of Object.entries(SHAPES)) {
    const item = add(byId("legend"), "span");
    add(add(item, "svg", { width: 20, height: 20 }), "path", { class: kind, d: `M10 10${shape}` });
    item.append(words);
  }
}

function drawLanes() {
  const printed = view.test.printed, lanes = emptied("lanes");
  chart.lanes = [...Object.keys(printed), OTHERS];
  for (const [name, text] of Object.entries(printed)) {
    const label = add(lanes, "button", {}, name.replace("the ", ""));
    label.onclick = () => showPrinted(name);
    if (text) add(label, "small", {}, `printed ${plural(text.trimEnd().split("\n").length, "line")}`);
  }
  add(lanes, "div", {}, OTHERS);
}

function layOutChart() {
  const scroller = byId("scroller");
  chart.scale = makeScale();
  chart.width = Math.max(scroller.clientWidth, LEAST_WIDTH) * view.zoom;
  chart.bars = view.spans.map((span) => {
    const [left, right] = chart.scale.ofSpan(span).map(xOf);
    return { ...span, left, right };
  });
  byId("extent").style.width = `${chart.width}px`;
  byId("drawing").setAttribute("width", scroller.clientWidth);
  byId("drawing").setAttribute("height", AXIS + chart.lanes.length * LANE);
}

// After a zoom, the chosen event goes to the middle. If no task is near it, the nearest task does.
function centreChart() {
  const scroller = byId("scroller"), half = scroller.clientWidth / 2;
  const chosen = xOf(chart.scale.ofEvent(view.chosen));
  const nearest = chart.bars
    .map((bar) => clamp(chosen, bar.left, bar.right))
    .reduce((best, x) => (Math.abs(x - chosen) < Math.abs(best - chosen) ? x : best), Infinity);
  const far = view.zoom > 1 && nearest < Infinity && Math.abs(nearest - chosen) > half - MARGIN;
  scroller.scrollLeft = (far ? nearest : chosen) - half;
}

function followChosen() {
  const scroller = byId("scroller"), x = xOf(chart.scale.ofEvent(view.chosen));
  if (x < scroller.scrollLeft + MARGIN || x > scroller.scrollLeft + scroller.clientWidth - MARGIN) {
    scroller.scrollLeft = x - scroller.clientWidth / 2;
  }
}

function drawChart() {
  const svg = emptied("drawing"), { scrollLeft, clientWidth: width } = byId("scroller");
  const x = (share) => xOf(share) - scrollLeft;
  const inSight = (edge) => clamp(edge - scrollLeft, -2, width + 2);
  const bars = chart.bars
    .filter((bar) => bar.right >= scrollLeft && bar.left <= scrollLeft + width)
    .map((bar) => ({ ...bar, left: inSight(bar.left), right: inSight(bar.right) }));
  const marks = view.events
    .map((event, at) => ({ event, x: x(chart.scale.ofEvent(at)) }))
    .filter((mark) => mark.x >= -MARGIN && mark.x <= width + MARGIN);

  // One path for each kind of thing keeps the page quick, however many there are.
  const paths = Object.fromEntries(["rule", ...Object.keys(SHAPES)].map((kind) => [kind, ""]));
  chart.lanes.forEach((_, lane) => { paths.rule += `M0 ${AXIS + lane * LANE}H${width}`; });
  paths.cursor = `M${x(chart.scale.ofEvent(view.chosen))} ${AXIS}v${chart.lanes.length * LANE}`;
  traceBars(paths, bars);
  traceMarks(paths, marks);
  for (const [kind, d] of Object.entries(paths)) if (d) add(svg, "path", { class: kind, d });
  drawAxis(svg, marks, width);
  for (const lane of chart.lanes) {
    drawLabels(svg, bars.filter((bar) => bar.actor === lane && bar.kind !== "hold"), width);
  }
}

function traceBars(paths, bars) {
  for (const { actor, kind, left, right, attempt } of bars) {
    const length = Math.max(right - left, LEAST_BAR);
    const [top, thickness] = kind === "hold" ? [5, 3] : [-5, 10];
    const shape = `M${left} ${yOf(actor) + top}h${length}v${thickness}h${-length}z`;
    paths[kind] += shape;
    if (attempt > 1) paths.repeat += shape;
  }
}

// Calls that would overlap become one line. Other small marks that would overlap are left out.
function traceMarks(paths, marks) {
  const lastAt = new Map();
  const rowOf = ({ actor, kind }) => `${laneOf(actor)} ${kind === "reply" ? "request" : kind}`;
  for (const { event, x } of marks) {
    const { kind, actor } = event, small = BELOW_THE_BAR.includes(kind);
    const y = yOf(actor) + (small ? 13 : 0), last = lastAt.get(rowOf(event)) ?? -Infinity;
    const isCall = kind === "request" || kind === "reply", crowded = small && x - last < CROWDED;
    if (event.culprit) paths.culprit += `M${x} ${yOf(actor)}${SHAPES.culprit[1]}`;
    if (crowded && isCall) paths.crowd += `M${last} ${y}H${x}`;
    if (!crowded || isCall) lastAt.set(rowOf(event), x);
    if (!crowded && SHAPES[kind] && SHAPES[kind][1] !== BAR) paths[kind] += `M${x} ${y}${SHAPES[kind][1]}`;
  }
}

function drawAxis(svg, marks, width) {
  const digits = marks.length > 0 && marks.at(-1).event.time - marks[0].event.time < 0.02 ? 5 : 3;
  let free = 0, last = "";
  for (const { event, x } of marks) {
    const text = `${event.time.toFixed(digits)} s`;
    if (x < free || x > width - 60 || text === last) continue;
    add(svg, "text", { class: "axis", x, y: 14 }, text);
    [free, last] = [x + 90, text];
  }
}

// Labels stand above their bars. A bar that has no room for its own shares the one before it.
function drawLabels(svg, bars, width) {
  const name = (bar, label) => (bar.attempt > 1 ? `${label} (attempt ${bar.attempt})` : label);
  const labels = [];
  // The label is for `count` bars from `first` on, and names one of them: a repeat, if there is one.
  const place = (first, named, count) => {
    const text = name(named, named.label.replace(/^map of (.*\/)?/, "")) + (count > 1 ? ` +${count - 1} more` : "");
    const before = labels.at(-1), length = text.length * LETTER + 6;
    const left = Math.max(before?.right ?? 2, Math.min(first.left, width - length));
    const fits = left <= Math.max(first.left, first.right - 3 * LETTER) && left + length <= width;
    if (fits || !before) return labels.push({ first, named, count, text, left, right: left + length });
    labels.pop();
    return place(before.first, named.attempt > before.named.attempt ? named : before.named, before.count + count);
  };
  for (const bar of bars) place(bar, bar, 1);
  labels.forEach(({ named, count, text, left }, at) => {
    const whole = name(named, named.label), room = (labels[at + 1]?.left ?? width) - left;
    const attributes = { class: named.attempt > 1 ? "label again" : "label", x: left, y: yOf(named.actor) - 9 };
    add(svg, "text", attributes, count === 1 && whole.length * LETTER + 6 < room ? whole : text);
  });
}

// The position in view.events of the event nearest to a click, in that lane if it has any.
function eventAt(click) {
  const box = byId("extent").getBoundingClientRect();
  const lane = Math.floor((click.clientY - box.top - AXIS) / LANE);
  const distances = view.events.map((event, at) =>
    Math.abs(xOf(chart.scale.ofEvent(at)) - (click.clientX - box.left)) + (laneOf(event.actor) === lane ? 0 : 1e9));
  return distances.indexOf(distances.reduce((a, b) => Math.min(a, b)));
}
