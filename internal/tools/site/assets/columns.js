// A node's columns: where each comes from, what it feeds, and what the hashes are made of.

/** @param {Reference} reference @returns {Column|undefined} */
const columnAt = (reference) => byID.get(reference.node).columns.find((column) => column.name === reference.column);

/** @param {Reference} reference @returns {string} */
const referenceKey = (reference) => JSON.stringify([reference.node, reference.column]);

/** @param {Reference[]} references @returns {Reference[]} */
const distinct = (references) => [...new Map(references.map((reference) => [referenceKey(reference), reference])).values()];

/** The columns that are made from each one, by referenceKey. @type {Map<string, Reference[]>|undefined} */
let fedColumns;

/** @param {Reference} reference @param {boolean} down @returns {Reference[]} the columns next to it */
function nextColumns(reference, down) {
  if (!down) return columnAt(reference).from ?? [];
  fedColumns ??= new Map([...Map.groupBy(
    site.nodes.flatMap((node) => node.columns.flatMap((column) => (column.from ?? []).map((from) => ({ from, to: { node: node.id, column: column.name } })))),
    ({ from }) => referenceKey(from))].map(([key, pairs]) => [key, pairs.map(({ to }) => to)]));
  return fedColumns.get(referenceKey(reference)) ?? [];
}

/** @param {Reference} start @param {boolean} down @returns {Reference[]} all that it comes from, or feeds */
function allColumns(start, down) {
  const found = new Map([[referenceKey(start), start]]);
  for (const at of found.values()) for (const next of nextColumns(at, down)) found.set(referenceKey(next), next);
  return [...found.values()].slice(1);
}

/** @param {Reference} reference @returns {Reference[]} what it feeds, beyond any stage */
const fedBy = (reference) => distinct(nextColumns(reference, true).flatMap((fed) => (byID.get(fed.node).shape === "stage" ? fedBy(fed) : [fed])));

/** @param {Column} column @returns {Content} how it is made */
function making(column) {
  return [
    column.hash && html("div", { class: "note" }, "a hash of ", html("code", {}, column.hash.inputs.join(", "))),
    column.steps?.map((step) => html("div", { class: "note" }, step.startsWith("!") ? ["the constant ", html("code", {}, step.slice(1))] : html("code", {}, step))),
  ];
}

/** @param {string[]} doubts @returns {Content} */
const doubtNotes = (doubts) => [...new Set(doubts)].map((doubt) => html("div", { class: "note doubt" }, `Not traced: ${doubt}`));

/** @param {Reference} start @param {boolean} down @returns {HTMLElement} every way up or down, with the expressions on it */
function pathTree(start, down) {
  const seen = new Set();
  const branch = (/** @type {Reference} */ at) => {
    const [isRepeated, next] = [seen.has(referenceKey(at)), nextColumns(at, down)];
    seen.add(referenceKey(at));
    const file = byID.get(at.node).parents.map((id) => byID.get(id)).find((parent) => parent.shape === "file");
    if (isRepeated) return [html("li", {}, columnLinks([at]), next.length > 0 && html("div", { class: "note" }, "as above"))];
    const own = [columnLinks([at]), making(columnAt(at)), doubtNotes(columnAt(at).doubts), file && !down && html("div", { class: "note" }, "in ", nodeLink(file))];
    // A chain stays at one depth, and only a fork goes deeper.
    return next.length === 1 ? [html("li", {}, own), branch(next[0])] : [html("li", {}, own, next.map((other) => html("ul", { class: "path" }, branch(other))))];
  };
  return html("ul", { class: "path" }, branch(start));
}

/** @param {Item} node @param {Column} column @returns {{stage: Item, hash: Hash}[]} how each stage makes it */
function hashesOf(node, column) {
  if (column.hash) return [{ stage: node, hash: column.hash }];
  if (!["hub", "link", "satellite"].includes(node.shape)) return [];
  return distinct(column.from ?? []).map((from) => ({ stage: byID.get(from.node), hash: columnAt(from)?.hash })).filter(({ hash }) => hash);
}

/** @param {Reference[]} references @returns {Content} a line for each node, with its columns */
function columnLinks(references) {
  return [...new Set(references.map(({ node }) => byID.get(node)))].map((node) => html("div", { class: "references" },
    icon(node.shape), html("span", { class: "muted" }, node.name, " "),
    joined(references.filter((reference) => reference.node === node.id).map(({ column }) => html("a", { href: address("node", node, { column }) }, column)), ", ")));
}

/** @param {Item} node @param {Column} column @returns {Content} */
function columnHeading(node, column) {
  const failed = node.tests.filter((test) => test.column?.toLowerCase() === column.name.toLowerCase() && /fail|error|warn/.test(verdictOf(test)));
  const { describedAt } = column;
  return [
    html("code", { class: "column" }, column.name),
    [column.role, column.personal && "personal", ...(column.tags ?? [])].map((tag) => tag && html("span", { class: "tag" }, tag)),
    failed.map((test) => html("div", {}, badge(verdictOf(test)), " ", html("a", { href: address("tests", undefined, { find: test.name }) }, test.name))),
    html("div", { title: describedAt && `As described in ${byID.get(describedAt.node).name}.${describedAt.column}` }, prose(column.description, "note")),
  ];
}

/** @param {Item} node @param {string|null} marked the column that the address names @returns {HTMLElement} */
function columnTable(node, marked) {
  const cells = node.columns.map((column) => {
    const own = { node: node.id, column: column.name };
    const above = allColumns(own, false);
    const origins = above.filter((reference) => byID.get(reference.node).shape === "source");
    const maker = [column, ...above.map(columnAt)].find((at) => at.steps || at.hash || at.from?.length !== 1);
    const path = (/** @type {string} */ title, /** @type {boolean} */ down) =>
      nextColumns(own, down).length > 0 && disclosure(title, () => pathTree(own, down));
    return {
      from: [columnLinks(origins), maker && making({ steps: maker.steps?.slice(0, 1) }),
        doubtNotes([column, ...above.map(columnAt)].flatMap((at) => at.doubts ?? [])), path("Path", false)].flat(2).filter(Boolean),
      feeds: [...columnLinks(fedBy(own)), path("All that it feeds", true)].filter(Boolean),
    };
  });
  const [hasFrom, hasFeeds] = ["from", "feeds"].map((key) => cells.some((cell) => cell[key].length));
  return table(["Column", "Type", hasFrom && "Source column", hasFeeds && "Feeds"].filter(Boolean), node.columns.map((column, i) =>
    html("tr", { class: column.name === marked && "marked" },
      html("td", {}, columnHeading(node, column)),
      html("td", { class: "type" }, column.type),
      hasFrom && html("td", { class: "lineage" }, cells[i].from),
      hasFeeds && html("td", { class: "lineage" }, cells[i].feeds))));
}

/** @param {Item} node @returns {HTMLElement|false} */
function hashTable(node) {
  const chips = (/** @type {string[]} */ names) => names.map((name) => html("code", { class: "chip" }, name));
  const rows = node.columns.flatMap((column) => hashesOf(node, column).map(({ stage, hash }, i) => html("tr", {},
    html("td", {}, i === 0 && html("code", { class: "column" }, column.name)),
    html("td", {}, nodeLink(stage)),
    html("td", {}, chips(hash.inputs), hash.group && ["over each key's rows, ordered by ", chips(hash.group)]),
    html("td", { class: "muted" }, hash.method))));
  return rows.length > 0 && table(["Hash", "Made in", "From, in this order", "Method"], rows);
}
