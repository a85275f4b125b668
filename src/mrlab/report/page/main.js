// Joins the parts. Every action makes a new choice, which is shown and then put in the address.

const ADDRESS_DELAY = 150;  // Milliseconds. Browsers limit how often a page may change its address.
let addressTimer = 0;

function render(choice, resized = false) {
  const before = { ...view };
  setView(choice);
  byId("all-calls").checked = view.everything;
  byId("to-scale").checked = view.toScale;
  show("zoom", view.zoom > 1 && `× ${view.zoom}`);
  byId("job").hidden = view.events.length === 0;
  if (view.test !== before.test) {
    showTest();
    drawLanes();
  }
  if (view.events.length === 0) return;
  if (resized || ["events", "toScale", "zoom"].some((part) => view[part] !== before[part])) {
    layOutChart();
    centreChart();
  } else {
    followChosen();
  }
  drawChart();
  showEvents();
  showDetail();
}

function updateAddress() {
  clearTimeout(addressTimer);
  history.replaceState(null, "", addressOf(currentChoice()));
}

// A change that the Back button undoes.
function go(change) {
  updateAddress();
  render({ ...currentChoice(), ...change });
  const address = addressOf(currentChoice());
  if (address !== location.hash) history.pushState(null, "", address);
}

// A small step, which the Back button skips.
function adjust(change) {
  render({ ...currentChoice(), ...change });
  clearTimeout(addressTimer);
  addressTimer = setTimeout(updateAddress, ADDRESS_DELAY);
}

function goToTest(test) {
  if (test) go({ test, event: undefined, zoom: 1 });
}

const numberAt = (at) => view.events[clamp(at, 0, view.events.length - 1)].number;
const goToEvent = (at) => go({ event: numberAt(at) });
const stepEvent = (step) => adjust({ event: numberAt(view.chosen + step) });
const zoomBy = (factor) => adjust({ zoom: view.zoom * factor });

function stepTest(step) {
  const inList = byId("tests").contains(document.activeElement);
  goToTest(report.tests[report.tests.indexOf(view.test) + step]);
  if (inList) byId("tests").querySelector("[aria-current=true]").focus();
}

byId("all-calls").onchange = () => go({ everything: byId("all-calls").checked });
byId("to-scale").onchange = () => go({ toScale: byId("to-scale").checked });
byId("zoom-in").onclick = () => zoomBy(2);
byId("zoom-out").onclick = () => zoomBy(1 / 2);
byId("next-failure").onclick = () => goToTest(nextFailure(1));
byId("previous-failure").onclick = () => goToTest(nextFailure(-1));
byId("drawing").onclick = (click) => goToEvent(eventAt(click));
byId("scroller").onscroll = () => view.events.length > 0 && drawChart();
window.onresize = () => render(currentChoice(), true);
window.onpopstate = () => render(choiceInAddress());
onKeys(byId("events"), {
  ArrowDown: () => stepEvent(1), ArrowUp: () => stepEvent(-1),
  PageDown: () => stepEvent(10), PageUp: () => stepEvent(-10),
  Home: () => stepEvent(-Infinity), End: () => stepEvent(Infinity),
});
onKeys(byId("tests"), { ArrowDown: () => stepTest(1), ArrowUp: () => stepTest(-1) });
onKeys(document, {
  j: () => stepTest(1), k: () => stepTest(-1),
  n: byId("next-failure").onclick, p: byId("previous-failure").onclick,
  "+": () => zoomBy(2), "=": () => zoomBy(2), "-": () => zoomBy(1 / 2),
});

document.title = `${report.title}: ${report.heading}`;
show("title", report.title);
show("heading", report.heading);
listTests();
drawLegend();
if (report.tests.length > 0) render(choiceInAddress());
