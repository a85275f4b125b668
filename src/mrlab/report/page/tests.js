// The list of causes and tests, and what is said about the chosen test.

const failures = report.tests.filter((test) => test.status === "failed");
const withCause = (cause) => failures.filter((test) => test.cause === cause);

function listTests() {
  const causes = [...new Set(failures.map((test) => test.cause))];
  if (failures.length > 1) {
    add(byId("causes"), "h3", {}, `${plural(causes.length, "cause")} behind ${failures.length} failures`);
    for (const cause of causes) {
      const tests = withCause(cause);
      const button = add(byId("causes"), "button", {}, `${cause} (${tests.length})`);
      button.onclick = () => goToTest(tests[0]);
    }
  }
  report.tests.forEach((test, at) => {
    if (test.group !== report.tests[at - 1]?.group) add(byId("tests"), "h3", {}, test.group);
    const first = test.status === "failed" && withCause(test.cause)[0] === test ? " first" : "";
    const attributes = { class: test.status + first, "aria-label": `${test.name}, ${test.status}` };
    add(byId("tests"), "button", attributes, test.name).onclick = () => goToTest(test);
  });
}

// `step` is 1 or -1. After the last failure comes the first.
function nextFailure(step) {
  const at = report.tests.indexOf(view.test);
  const inOrder = step > 0 ? failures : [...failures].reverse();
  return inOrder.find((test) => step * (report.tests.indexOf(test) - at) > 0) ?? inOrder[0];
}

function showTest() {
  const test = view.test;
  byId("tests").querySelectorAll("button").forEach((button, at) => {
    const current = report.tests[at] === test;
    button.setAttribute("aria-current", current);
    button.tabIndex = current ? 0 : -1;
    if (current) scrollWithin(byId("tests"), button);
  });
  const verdict = [test.status, test.rule && `rule ${test.rule}`, test.cause,
    test.max_score !== undefined && `${test.score} of ${test.max_score} points`];
  show("name", `${test.name}: ${verdict.filter(Boolean).join(", ")}`);
  show("summary", [test.summary, test.status === "skipped" && test.message].filter(Boolean).join(" "));
  byId("failures").hidden = !failures.some((other) => other !== test);
  show("position", failures.includes(test) && `Failure ${failures.indexOf(test) + 1} of ${failures.length}`);
  byId("failure").hidden = !test.seen;
  for (const part of ["seen", "excerpt", "again"]) show(part, test[part]);
  showProse("rule", `Rule ${test.rule}. `, test.rule_text);
  showProse("question", "", test.question);
}

// What stands between backticks is shown as code.
function showProse(id, lead, text) {
  const line = emptied(id);
  line.hidden = !text;
  add(line, "b", {}, lead);
  text?.split("`").forEach((part, at) => add(line, at % 2 ? "code" : "span", {}, part));
}
