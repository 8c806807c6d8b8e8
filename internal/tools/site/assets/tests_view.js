// Tests and their last results.

const worstFirst = ["error", "fail", "skipped", "warn", "not run", "pass"];

/** @param {Test[]} tests @returns {string} such as "1 fail, 4 pass" */
function testSummary(tests) {
  return worstFirst.map((status) => [tests.filter((test) => statusOf(test) === status).length, status])
    .filter(([count]) => count > 0).map(([count, status]) => `${count} ${status}`).join(", ");
}

/** @param {Test[]} tests @param {boolean} withNodes @returns {HTMLElement} */
function testTable(tests, withNodes) {
  const sorted = tests.toSorted((a, b) => worstFirst.indexOf(statusOf(a)) - worstFirst.indexOf(statusOf(b)));
  return table(["Result", "Test", ...(withNodes ? ["Of"] : []), "Last run"], sorted.map((test) => {
    const { result, sql } = test;
    const name = [html("code", {}, test.name), test.unit && html("span", { class: "tag" }, "unit test")];
    const notes = [
      result?.message,
      isSkip(result?.status) && result.earlier && `Its last result was ${result.earlier.status}, ${utc(result.earlier.at)}.`,
      result?.outdated && "The test has changed since it ran.",
      result?.rebuilt && "What it tests has been built again since.",
    ];
    const hasRows = isFailure(verdictOf(test)) || verdictOf(test) === "warn";
    return html("tr", {},
      html("td", {}, badge(statusOf(test))),
      html("td", { class: "wide" }, sql ? disclosure(name, () => sqlBlock(sql)) : name,
        prose(test.description, "note"), notes.map((text) => text && html("p", { class: "note" }, text)),
        hasRows && html("p", { class: "note remedy" }, "In ", html("code", {}, test.file), ". To see the rows: ", html("code", {}, test.command))),
      withNodes && html("td", {}, test.nodes?.map((id) => html("div", {}, nodeLink(byID.get(id))))),
      html("td", { class: "when", title: result && utc(result.at) }, result && ago(result.at)));
  }));
}

/** @param {Route} route @returns {Content} */
function testsView({ options }) {
  if (!site.tests.length) return html("article", {}, html("h1", {}, "Tests"), html("p", { class: "description" }, "This project has no tests."));
  const list = html("div", {});
  const update = () => {
    const words = text.value.toLowerCase().split(/\s+/);
    const fits = (/** @type {Test} */ test) => words.every((word) => [test.name, test.nodes, test.column].join(" ").toLowerCase().includes(word));
    const found = site.tests.filter((test) => fits(test) && [statusOf(test), ""].includes(status.value));
    list.replaceChildren(found.length ? testTable(found, true) : html("p", {}, "No test matches."));
  };
  const keep = () => {
    history.replaceState(history.state, "", address("tests", undefined, { find: text.value, status: status.value }));
    update();
  };
  const text = html("input", { id: "find-tests", type: "search", placeholder: "Name, table or column", "aria-label": "Filter the tests", value: options.get("find") ?? "", oninput: keep });
  const status = html("select", { id: "find-status", "aria-label": "Result", onchange: keep }, html("option", { value: "" }, "Any result"),
    worstFirst.map((name) => html("option", { selected: name === options.get("status") }, name)));
  update();
  return html("article", {}, html("h1", {}, "Tests"),
    html("p", { class: "description" }, `${counted(site.tests.length, "test")}: ${testSummary(site.tests)}.`),
    html("div", { class: "actions" }, text, status), list);
}
