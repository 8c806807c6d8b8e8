// Addresses: #/VIEW/NODE?OPTION=VALUE.

/** @typedef {{view: string, id: string, options: URLSearchParams}} Route */

/** @param {string} view @param {Item} [node] @param {Record<string, string>} [options] @returns {string} */
function address(view, node, options) {
  const query = new URLSearchParams(options).toString();
  return `#/${view}${node ? "/" + encodeURIComponent(node.id) : ""}${query && "?" + query}`;
}

/** @returns {Route} */
function currentRoute() {
  const [, view, id, query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)/s.exec(location.hash);
  const route = { view: view || (vaultNodes.length ? "vault" : "lineage"), id, options: new URLSearchParams(query) };
  try {
    route.id = decodeURIComponent(id);
  } catch {
    // A stray % stands for itself.
  }
  return route;
}

/** @param {Item} node @returns {HTMLElement} */
const nodeLink = (node) => html("a", { href: address("node", node), class: "node-link", title: node.name },
  icon(node.shape), html("span", {}, node.name), troubleMark(troubleOf(node)));

const troubleWords = { fail: "failed", stale: "stale", warn: "has a warning" };

/** @param {string|undefined} trouble @returns {Content} */
const troubleMark = (trouble) => trouble && html("i", { class: `mark ${trouble}`, role: "img", "aria-label": troubleWords[trouble], title: troubleWords[trouble] });

/**
 * What a reader has done on one entry of the browser's history, so that going back finds it so.
 * @typedef {{scroll?: number, camera?: Camera, focus?: number}} Visit
 * @type {Map<number, Visit>}
 */
const visits = new Map();

/** @returns {Visit} */
function currentVisit() {
  if (!history.state?.visit) history.replaceState({ visit: Math.random() + 1 }, "");
  if (!visits.has(history.state.visit)) visits.set(history.state.visit, {});
  return visits.get(history.state.visit);
}
