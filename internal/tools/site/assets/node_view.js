// A node's own page.

/** @param {string} title @param {Content} content @returns {Content} nothing, if it has no content */
const section = (title, content) => content && html("section", {}, html("h2", {}, title), content);

/** @param {Item} node @returns {HTMLElement} */
function facts(node) {
  const fact = (/** @type {string} */ name, /** @type {Content} */ value, /** @type {Content} */ detail) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, value, detail && html("small", {}, detail)));
  const moment = (/** @type {string} */ name, /** @type {string|undefined} */ stamp) => stamp && fact(name, ago(stamp), utc(stamp));
  const { lastRun, freshness, rows, tests } = node;
  const lastFailed = isFailure(lastRun?.status) || isSkip(lastRun?.status);
  return html("dl", { class: "facts" },
    node.relation && fact("Rows", rows?.toLocaleString("en") ?? (node.absent ? "not in the database" : "not known"),
      [node.ghosts && `with ${counted(node.ghosts, "ghost record")}`, node.edited && "before the edit"].filter(Boolean).join(", ")),
    moment(node.shape === "source" ? "Last landed" : "Newest load date", node.newest),
    moment("Last built", node.built ?? (lastFailed || node.absent ? undefined : lastRun?.at)),
    lastFailed && fact("Last run", badge(lastRun.status), utc(lastRun.at)),
    freshness && fact("Freshness", badge(freshness.status), [freshness.newest && `newest row ${utc(freshness.newest)}; `, `checked ${ago(freshness.at)}`]),
    tests.length > 0 && fact("Tests", testSummary(tests)),
    node.owner && fact("Owner", node.owner));
}

/** @param {Item} node @returns {Content} its neighbours in the vault */
function relationships(node) {
  const line = (/** @type {string} */ name, /** @type {Content[]} */ items) => items.length > 0 && [html("dt", {}, name), html("dd", {}, items)];
  const lines = [
    line(node.shape === "link" ? "Joins" : "Belongs to", node.hangsFrom.map((holder) =>
      html("span", {}, nodeLink(byID.get(holder.node)), holder.column && html("span", { class: "muted" }, " by ", html("code", {}, holder.column))))),
    line("Spans", (node.spans ?? []).map((id) => html("span", {}, nodeLink(byID.get(id)), html("span", { class: "muted" }, " of ",
      holdersOf(byID.get(id)).map((hub) => hub.name).join(", "))))),
    ...["link", "satellite", "assistant"].map((shape) => line(groups[shape], node.attached.filter((other) => other.shape === shape).map(nodeLink))),
  ];
  return lines.some(Boolean) && html("dl", { class: "relationships" }, lines);
}

/** @param {Item} node @returns {HTMLElement} */
function heading(node) {
  const action = (/** @type {string} */ href, /** @type {string} */ text, /** @type {number} */ count) =>
    html("a", { class: "button", href }, text, count !== undefined && html("small", {}, String(count)));
  const hub = hubOf(node);
  return html("div", { class: "heading" },
    html("div", { class: `kind ${node.shape}` }, icon(node.shape), node.kind, node.materialized && ` · ${node.materialized}`,
      node.tags?.map((tag) => html("span", { class: "tag" }, tag))),
    html("h1", {}, node.name),
    html("p", { class: "muted places" }, joined([node.relation, node.file].filter(Boolean).map((text) => html("code", {}, text)), " · ")),
    node.label && node.label !== node.description && html("p", { class: "description" }, node.label),
    prose(node.description, "description"),
    node.sourceDescription && html("div", { class: "of-source" }, html("small", {}, "Its source"), prose(node.sourceDescription, "description")),
    node.url && html("p", {}, /^https?:\/\//i.test(node.url) ? html("a", { href: node.url, rel: "noreferrer" }, node.url) : node.url),
    html("div", { class: "actions" },
      action(address("lineage", node, { show: "up" }), "Where does this come from?", reach(node, "parents").length),
      action(address("lineage", node, { show: "down" }), "What does this break?", reach(node, "children").length),
      hub && action(address("vault", hub), "Show in the vault")));
}

/** @param {Route} route @returns {Content} */
function nodeView({ id, options }) {
  const node = byID.get(id);
  const { status, message } = node.lastRun ?? {};
  const notices = [
    isFailure(status) && message, isSkip(status) && `It is stale: the last run skipped it${message ? `, because ${message}` : ""}.`,
    node.edited, ...(node.notices ?? []), node.freshness?.message,
  ];
  return html("article", {},
    heading(node),
    notices.map((text) => text && html("p", { class: "notice" }, text)),
    facts(node),
    section("In the vault", relationships(node)),
    section(node.fileCount > node.files?.length ? `The last ${node.files.length} of ${counted(node.fileCount, "file")}` : "Files",
      node.files && html("ul", { class: "files" }, node.files.map((name) => html("li", {}, html("code", {}, name))))),
    section("Columns", node.columns.length > 0 && columnTable(node, options.get("column"))),
    section("Query", node.command && sqlBlock(node.command)),
    section("Can be grouped by", node.groupBy?.map((name) => html("code", { class: "chip" }, name))),
    section("Hashes", hashTable(node)),
    section("Lineage", node.parents.length + node.children.length > 0 && neighbourhood(node)),
    section("Tests", node.tests.length > 0 && testTable(node.tests, false)),
    section("SQL", (node.sql || node.written) && [
      node.written && disclosure("As written", () => sqlBlock(node.written.trim()), true),
      node.sql && (node.written ? disclosure("Compiled", () => sqlBlock(node.sql)) : sqlBlock(node.sql)),
    ]));
}
