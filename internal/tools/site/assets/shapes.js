// How nodes are drawn.

/** @typedef {{node: Item, x: number, y: number, width: number, height: number}} Box */

/** @param {Shape} shape @param {number} w @param {number} h @returns {SVGElement} */
function outline(shape, w, h) {
  const cut = Math.min(h * 0.36, 14);
  const corners = {
    link: [cut, 0, w - cut, 0, w, h / 2, w - cut, h, cut, h, 0, h / 2],
    assistant: [cut * 0.7, 0, w, 0, w - cut * 0.7, h, 0, h],
    stage: [0, 0, w - cut, 0, w, h / 2, w - cut, h, 0, h],
    file: [0, 0, w - cut, 0, w, cut, w, h, 0, h],
  }[shape];
  if (corners) return svg("polygon", { class: "outline", points: corners.join(" ") });
  return svg("rect", { class: "outline", width: w, height: h, rx: { hub: h / 2, satellite: 1.5 }[shape] ?? h / 6 });
}

/** @param {Shape} shape @returns {SVGElement} */
const icon = (shape) => svg("svg", { class: `icon ${shape}`, viewBox: "-1 -1 19 13", "aria-hidden": "true" }, outline(shape, 17, 11));

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `600 13px ${getComputedStyle(document.body).fontFamily}`;

/** @param {string} text @returns {number} */
const textWidth = (text) => Math.ceil(ruler.measureText(text).width);

/** Shortens a name in the middle, since its end often tells it from others. @param {string} text @param {number} room @returns {string} */
function shortened(text, room) {
  const letters = [...text];
  for (let kept = Math.min(letters.length, 80); textWidth(text) > room && kept > 2; kept--) {
    text = `${letters.slice(0, Math.ceil(kept / 2)).join("")}…${letters.slice(-Math.floor(kept / 2)).join("")}`;
  }
  return text;
}

/** @param {Box[]} boxes @returns {string[]} their names, shortened where they must be, so that no two that differ look the same */
function labelsOf(boxes) {
  const labels = boxes.map(({ node, width }) => shortened(node.name, width - 26));
  for (let round = 0; round < 3; round++) {
    for (const alike of Map.groupBy(labels.keys(), (i) => labels[i]).values()) {
      const names = alike.map((i) => [...boxes[i].node.name]);
      const differs = best(names, (name) => name.length).findIndex((letter, at) => names.some((name) => name[at] !== letter));
      if (differs >= 0) alike.forEach((i, n) => (labels[i] = lettersAround(names[n], differs, boxes[i].width - 26)));
    }
  }
  return labels;
}

/** @param {string[]} letters @param {number} at @param {number} room @returns {string} a name's start, and its letters around a place */
function lettersAround(letters, at, room) {
  const start = at > 12 ? `${letters.slice(0, 6).join("")}…${letters.slice(at - 4, at).join("")}` : letters.slice(0, at).join("");
  let end = Math.min(letters.length, at + 40);
  const label = () => `${start}${letters.slice(at, end).join("")}${end < letters.length ? "…" : ""}`;
  while (end > at + 1 && textWidth(label()) > room) end--;
  return label();
}

/** @param {Item} node @returns {string} the small line under its name */
function captionOf(node) {
  const size = node.fileCount ?? node.rows;
  if (node.shape === "file") return counted(size ?? 0, "file");
  const kind = node.kind.replace("non-historized", "non-hist.").replace(/ satellite$/, "");
  return size === undefined ? kind : `${kind} · ${counted(size, "row")}`;
}

/** @param {Item} node @returns {number} the width that its texts need */
const widthOf = (node) => Math.min(260, Math.max(textWidth(node.name), textWidth(captionOf(node)) * 0.8) + 34);

/**
 * @param {Box} box
 * @param {string} name as much of it as fits
 * @param {CanvasOptions} options
 * @returns {SVGElement}
 */
function drawNode({ node, x, y, width, height }, name, options) {
  const [focusAddress, isCentre] = [options.focusAddress(node), node === options.centre];
  const hidden = node.attached.filter((other) => options.folded?.has(other));
  const trouble = ["fail", "stale", "warn"].find((worst) => [node, ...hidden].some((at) => troubleOf(at) === worst));
  const label = `${node.name}, ${node.kind}${trouble ? `, last result: ${trouble}` : ""}`;
  return svg("g", { class: `node ${node.shape}${isCentre ? " centre" : ""}`, "data-id": node.id, transform: `translate(${x} ${y})` },
    svg("a", { href: address("node", node), "aria-label": label },
      svg("title", {}, label, node.description && `\n${node.description.slice(0, 300)}`),
      outline(node.shape, width, height),
      svg("text", { class: "name", x: width / 2, y: height / 2 - 1.5 }, name),
      svg("text", { class: "caption", x: width / 2, y: height / 2 + 12 }, hidden.length ? `${node.kind} · ${hidden.length} folded` : captionOf(node)),
      trouble && svg("g", { class: `trouble ${trouble}` }, svg("circle", { cx: 8, cy: 2, r: 8 }), svg("text", { x: 8, y: 6 }, "!"))),
    focusAddress && !isCentre && svg("a", { class: "focus", href: focusAddress, tabindex: -1, "aria-label": `Focus on ${node.name}` },
      svg("title", {}, `Focus on ${node.name}`),
      svg("circle", { cx: width - 8, cy: 2, r: 11 }),
      svg("path", { d: `M${width - 12} 2a4 4 0 1 0 8 0a4 4 0 1 0-8 0m-3 0h3m8 0h3m-7-7v3m0 8v3` })));
}

/** @param {{x: number, y: number}[]} points @returns {string} a line that passes each point level */
function curve(points) {
  return points.map(({ x, y }, i) => {
    const before = points[i - 1];
    return before ? `C${(before.x + x) / 2} ${before.y} ${(before.x + x) / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
  }).join("");
}
