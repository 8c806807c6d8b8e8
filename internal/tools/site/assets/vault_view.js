// The vault diagram: the whole, or one hub's surroundings.

/** @param {Item} hub @param {number} steps @returns {Item[]} the hubs up to so many links away, and what hangs from all but the farthest */
function surroundings(hub, steps) {
  const away = distances(hub, (node) => (node.shape === "link" ? holdersOf(node) : node.attached.filter((other) => other.shape === "link")));
  return [...away].filter(([, count]) => count <= 2 * steps)
    .flatMap(([node, count]) => [node, ...node.attached.filter((other) => count < 2 * steps && other.shape !== "link")]);
}

/** @param {Item} node @returns {Item|undefined} the hub by which the diagram finds it */
const hubOf = (node) => [...distances(node, holdersOf).keys()].find((other) => other.shape === "hub");

/** @param {Item[]} nodes @param {boolean} fold @returns {{drawing: Drawing, folded: Set<Item>}} */
function drawVault(nodes, fold) {
  const room = diagramRoom();
  const folded = new Set(fold ? nodes.filter((node) => node.shape !== "link" && holdersOf(node).length > 0) : []);
  return { drawing: layOutVault(nodes.filter((node) => !folded.has(node)), Math.max(0.5, room.width / room.height)), folded };
}

/**
 * Chooses the most that can be read at once: the whole vault, its hubs and links, or one hub's surroundings.
 * @param {Item[]} hubs @returns {{hub?: Item, fold: boolean}}
 */
function openingVault(hubs) {
  const fold = [false, true].find((tried) => vaultNodes.length <= legibleNodes && fitsLegibly(drawVault(vaultNodes, tried).drawing));
  return { hub: fold === undefined && hubs.length ? best(hubs, (node) => node.attached.length) : undefined, fold: fold ?? false };
}

/** @param {Route} route @returns {Content} */
function vaultView({ id, options }) {
  if (!vaultNodes.length) return html("article", {}, html("h1", {}, "Vault"), html("p", {}, "This project has no hubs, links or satellites."));
  const hubs = vaultNodes.filter((node) => node.shape === "hub").sort(byName);
  const { hub, fold } = id || options.size ? { hub: id ? hubOf(byID.get(id)) : undefined, fold: options.has("fold") } : openingVault(hubs);
  const steps = Math.max(1, Math.min(3, Math.trunc(Number(options.get("steps"))) || 1));
  const around = (/** @type {Item} */ node, count = steps, more = {}) => address("vault", node, { ...(count > 1 && { steps: String(count) }), ...more });
  const whole = address("vault", undefined, { all: "1" });
  const { drawing, folded } = drawVault(hub ? surroundings(hub, steps) : vaultNodes, fold);
  const canvas = new Canvas(drawing, {
    label: "Vault diagram", centre: hub, folded, whole: options.has("all"),
    focusAddress: (node) => (node.shape === "hub" ? around(node) : undefined),
    related: (node) => (node.shape === "hub" ? surroundings(node, 1) : [...holdersOf(node), ...node.attached, ...spanned(node)]),
  });
  const kept = options.has("all") ? { all: "1" } : hub ? {} : { show: "1" };
  const isPart = drawing.boxes.length < vaultNodes.length || (!options.has("all") && !fitsLegibly(drawing));
  return [
    html("div", { class: "toolbar" }, html("h1", {}, "Vault"),
      finder("Focus", [["The whole vault", whole], ...hubs.map((node) => [node.name, around(node)])], hub ? around(hub) : whole),
      hub && chooser("Within", [1, 2, 3].map((count) => [counted(count, "link"), around(hub, count)]), around(hub)),
      html("a", { id: "fold", href: around(hub, steps, { ...kept, ...(!fold && { fold: "1" }) }) }, fold ? "Show the satellites" : "Fold the satellites"),
      isPart && html("span", { class: "hint" }, `${drawing.boxes.length} of ${vaultNodes.length} entities. `, html("a", { href: whole }, "Show all"))),
    canvas.element, legend(drawing),
  ];
}

/** @param {Item} node @returns {Item[]} the links of a bridge, and their hubs */
const spanned = (node) => (node.spans ?? []).map((id) => byID.get(id)).flatMap((link) => [link, ...holdersOf(link)]);
