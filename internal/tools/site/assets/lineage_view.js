// The lineage graph: the whole, or what lies above or below one node.

/**
 * Gives each node the first column that it can have, so that sources, stages and the raw vault each line up.
 * @param {Item[]} nodes @param {{from: Item, to: Item}[]} pairs @returns {Map<Item, number>}
 */
function lineageColumns(nodes, pairs) {
  const [into, outOf] = [Map.groupBy(pairs, ({ to }) => to), Map.groupBy(pairs, ({ from }) => from)];
  const columns = new Map();
  const columnOf = (/** @type {Item} */ node) => {
    if (!columns.has(node)) columns.set(node, Math.max(node.shape === "file" ? 0 : 1, ...(into.get(node) ?? []).map(({ from }) => columnOf(from) + 1)));
    return columns.get(node);
  };
  nodes.forEach(columnOf);
  // What reads nothing, such as a seed, stands just before its first reader.
  for (const [node, out] of outOf) if (!into.has(node)) columns.set(node, Math.min(...out.map(({ to }) => columns.get(to))) - 1);
  return columns;
}

/** @param {Item[]} nodes @param {(from: Item, to: Item) => boolean} joins @returns {Drawing} */
function layOutLineage(nodes, joins = () => true) {
  const height = 38;
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 10, edgesep: 6, ranksep: 72, ranker: "tight-tree" });
  const keys = new Map(nodes.map((node, i) => [node, `n${i}`]));
  const pairs = nodes.flatMap((to) => to.parents.map((id) => ({ from: byID.get(id), to }))).filter(({ from, to }) => keys.has(from) && joins(from, to));
  const columns = lineageColumns(nodes, pairs);
  for (const [node, key] of keys) graph.setNode(key, { width: widthOf(node), height });
  for (const { from, to } of pairs) graph.setEdge(keys.get(from), keys.get(to), { minlen: columns.get(to) - columns.get(from) });
  // In a large graph, the search for fewer crossings takes seconds.
  dagre.layout(graph, { disableOptimalOrderHeuristic: nodes.length > 2 * legibleNodes });

  const placed = (/** @type {Item} */ node) => graph.node(keys.get(node));
  const widths = new Map();
  for (const { x, width } of nodes.map(placed)) widths.set(x, Math.max(width, widths.get(x) ?? 0));
  const sides = (/** @type {{x: number, y: number}} */ { x, y }) => [-1, 1].map((side) => ({ x: x + (side * widths.get(x)) / 2, y }));
  const boxes = nodes.map((node) => ({ node, x: sides(placed(node))[0].x, y: placed(node).y - height / 2, width: widths.get(placed(node).x), height }));
  const lines = pairs.map(({ from, to }) => {
    const passed = graph.edge(keys.get(from), keys.get(to)).points.slice(1, -1).filter(({ x }) => widths.has(x));
    return { from, to, path: curve([sides(placed(from))[1], ...passed.flatMap(sides), sides(placed(to))[0]]) };
  });
  return { boxes: boxes.sort((a, b) => a.x - b.x || a.y - b.y), lines, width: graph.graph().width, height: graph.graph().height };
}

/** @param {Item} node @returns {Item[]} */
const relatives = (node) => [...reach(node, "parents"), ...reach(node, "children")];

/** @param {Item} node @returns {HTMLElement} what it reads and what reads it, for its own page */
function neighbourhood(node) {
  const near = [...node.parents, ...node.children].map((id) => byID.get(id));
  const drawing = layOutLineage([node, ...near], (from, to) => from === node || to === node);
  const { element } = new Canvas(drawing, {
    label: `What ${node.name} reads, and what reads it`, centre: node, directed: true, inline: true, related: () => [node], focusAddress: () => undefined,
  });
  element.style.height = `${Math.min(420, drawing.height + 96)}px`;
  return element;
}

/** @param {Route} route @returns {Content} */
function lineageView({ id, options }) {
  if (!site.nodes.length) return html("article", {}, html("h1", {}, "Lineage"), html("p", {}, "This project has no sources or models yet."));
  const isLarge = site.nodes.length > legibleNodes;
  const centre = id ? byID.get(id) : isLarge && !options.has("all") ? best(site.nodes, (node) => node.parents.length) : undefined;
  const show = ["up", "down"].find((way) => way === options.get("show"));
  const around = (/** @type {Item} */ node, /** @type {string} */ way) => address("lineage", node, way ? { show: way } : {});
  const whole = address("lineage", undefined, { all: "1" });
  const [above, below] = centre ? [reach(centre, "parents"), reach(centre, "children")] : [[], []];
  const drawing = layOutLineage(centre ? [...(show === "down" ? [] : above), centre, ...(show === "up" ? [] : below)] : site.nodes);
  const canvas = new Canvas(drawing, {
    label: "Lineage graph", centre, directed: true, whole: options.has("all"), related: relatives, focusAddress: (node) => around(node, show),
  });
  const choice = (/** @type {string} */ way, /** @type {Content} */ text) =>
    html("a", { href: around(centre, way), id: `show-${way ?? "both"}`, "aria-current": way === show && "true" }, text);
  const namesakes = Map.groupBy(site.nodes, (node) => node.name);
  const choices = site.nodes.toSorted(byName).map((node) => [namesakes.get(node.name).length > 1 ? `${node.name} (${node.id})` : node.name, around(node, show)]);
  const isCropped = centre || (!options.has("all") && !fitsLegibly(drawing));
  return [
    html("div", { class: "toolbar" }, html("h1", {}, "Lineage"),
      finder("Focus", [["The whole project", whole], ...choices], centre ? around(centre, show) : whole),
      centre && html("span", { class: "segments" },
        choice("up", ["Where does this come from?", html("small", {}, String(above.length))]),
        choice("down", ["What does this break?", html("small", {}, String(below.length))]),
        choice(undefined, "Both")),
      isCropped && html("span", { class: "hint" }, centre && `${drawing.boxes.length} of ${site.nodes.length} nodes. `, html("a", { href: whole }, "Show all"))),
    canvas.element, legend(drawing),
  ];
}
