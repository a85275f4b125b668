// Small helpers. Text from a submission is only ever set through textContent.

const byId = (id) => document.getElementById(id);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const plural = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;

function add(parent, tag, attributes = {}, text = "") {
  const node = parent instanceof SVGElement || tag === "svg"
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function emptied(id) {
  byId(id).replaceChildren();
  return byId(id);
}

function show(id, text) {
  byId(id).textContent = text ?? "";
  byId(id).hidden = !text;
}

// Unlike scrollIntoView, this never moves the page itself. The box must have a CSS position.
function scrollWithin(box, node) {
  const around = box.clientHeight / 5;  // So that its neighbours are in sight too.
  const top = node.offsetTop - around, bottom = node.offsetTop + node.offsetHeight + around;
  box.scrollTop = Math.min(top, Math.max(box.scrollTop, bottom - box.clientHeight));
}

function onKeys(node, actions) {
  node.addEventListener("keydown", (key) => {
    if (!actions[key.key] || key.ctrlKey || key.metaKey || key.altKey) return;
    key.preventDefault();
    actions[key.key]();
  });
}
