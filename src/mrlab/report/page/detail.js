// All about the chosen event: its call and reply, its source line, and the folder at that moment.

const MOST_FILES = 200;

function beginDetail(title) {
  show("detail-title", title);
  byId("detail").scrollTop = 0;
  return emptied("detail-parts");
}

function addPart(parent, id, title, text = "") {
  const part = add(parent, "section", { id });
  if (title) add(part, "h4", {}, title);
  return add(part, "pre", {}, text);
}

function showPrinted(name) {
  addPart(beginDetail(`What ${name} printed`), "printed", "", view.test.printed[name] || "Nothing.");
}

function showDetail() {
  const event = view.events[view.chosen];
  const broken = event.culprit ? `: ${view.test.rule ? "the rule is broken" : "the test fails"} here` : "";
  const parts = beginDetail(`${event.actor}, at ${event.time.toFixed(3)} s${broken}`);
  if (event.detail) showCall(parts, event); else addPart(parts, "deed", "", event.text);
  if (event.place) showSource(parts, event.place);
  if (view.test.changes.length > 0) showFolder(parts, event.time);
}

function showCall(parts, event) {
  const find = (kind) => (event.kind === kind ? event
    : event.call && view.all.find((other) => other.call === event.call && other.kind === kind));
  const request = find("request"), reply = find("reply"), pair = add(parts, "div", { id: "pair" });
  const title = (what, { time, withheld }) =>
    `${what}, at ${time.toFixed(3)} s${withheld ? ": the network loses or delays it" : ""}`;
  if (request) addPart(pair, "request", title("The call", request), indented(request.detail));
  if (reply) addPart(pair, "reply", title("The reply", reply), indented(reply.detail));
  else addPart(pair, "reply", "The reply", "None was seen before the run ended.");
}

// Works on the text, since JSON.parse would round a 64-bit number and refuse a message that is cut short.
function indented(text) {
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(clamp(depth, 0, 20))}`;
  return text.replace(/"(?:\\.|[^"\\])*"?|\{\}|\[\]|[{[}\]]|, /g, (token) => {
    if (token === ", ") return `,${newLine()}`;
    if (token === "{" || token === "[") { depth++; return token + newLine(); }
    if (token === "}" || token === "]") { depth--; return newLine() + token; }
    return token;
  });
}

function showSource(parts, place) {
  const code = addPart(parts, "source", place);
  for (const [number, text] of view.test.sources[place]) {
    add(code, place.endsWith(`:${number}`) ? "mark" : "span", {}, `${String(number).padStart(4)}  ${text}`);
  }
}

function showFolder(parts, time) {
  const files = new Map();
  for (const [at, name, state] of view.test.changes) {
    if (at > time) break;
    if (state) files.set(name, state); else files.delete(name);
  }
  const names = [...files.keys()].sort();
  const list = addPart(parts, "folder", `The job's folder now: ${plural(names.length, "file")} besides the inputs`);
  for (const name of names.slice(0, MOST_FILES)) add(add(list, "span", {}, name), "i", {}, `  ${files.get(name)}`);
  if (names.length > MOST_FILES) add(list, "span", {}, `and ${names.length - MOST_FILES} more`);
}
