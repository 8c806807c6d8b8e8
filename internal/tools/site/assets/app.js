// The frame around the views, and the start.

/** @type {Map<string, {title: string, key?: string, render: (route: Route) => Content}>} */
const views = new Map([
  ["vault", { title: "Vault", key: "v", render: vaultView }],
  ["lineage", { title: "Lineage", key: "l", render: lineageView }],
  ["tests", { title: "Tests", key: "t", render: testsView }],
  ["loads", { title: "Loads", key: "r", render: loadsView }],
  ["node", { title: "", render: nodeView }],
]);

/** The visit whose page is shown. @type {Visit} */
let shownVisit;

/** @returns {HTMLElement[]} the places of the keyboard that a page has from the start */
const stops = () => [...document.querySelectorAll("main :is(a[href], input, select, summary)")].filter((stop) => !stop.closest("details > :not(summary)"));

function showRoute() {
  const route = currentRoute();
  const [main, view, node] = [document.querySelector("main"), views.get(route.view), byID.get(route.id)];
  const exists = view && (node || (!route.id && route.view !== "node"));
  const control = main.contains(document.activeElement) && document.activeElement.id;
  shownVisit = currentVisit();
  const { scroll, focus } = shownVisit;
  const content = exists ? view.render(route) : html("article", {}, html("h1", {}, "Not found"),
    html("p", {}, `This project has nothing named ${route.id || route.view}. It may have been renamed: try the search.`));
  main.replaceChildren();
  fill(main, {}, [content]);
  main.scrollTop = scroll ?? 0;
  if (scroll === undefined) main.querySelector(".marked")?.scrollIntoView({ block: "center" });
  (stops()[focus] ?? document.getElementById(control) ?? main.querySelector(":scope > .canvas > svg") ?? main).focus({ preventScroll: true });
  document.title = [node?.name, view?.title, site.project].filter(Boolean).join(" · ");
  markCurrent("#views", address(route.view));
  markCurrent("#nodes", node && address("node", node));
  setMenu(false);
}

/** @param {string} list @param {string|undefined} current the address of the link to mark */
function markCurrent(list, current) {
  for (const link of document.querySelectorAll(`${list} a`)) {
    link.ariaCurrent = link.getAttribute("href") === current ? "page" : null;
    if (!link.ariaCurrent) continue;
    link.closest("details")?.setAttribute("open", "");
    link.scrollIntoView({ block: "nearest" });
  }
}

/** @param {boolean} open whether a narrow window shows the list of nodes */
function setMenu(open) {
  document.body.classList.toggle("menu-open", open);
  document.getElementById("menu").ariaExpanded = String(open);
  if (open) document.querySelector("#nodes summary")?.focus();
}

function listNodes() {
  const lists = Object.entries(groups).map(([shape, name]) => {
    const members = site.nodes.filter((node) => node.shape === shape).sort(byName);
    const worst = ["fail", "stale"].find((trouble) => members.some((node) => troubleOf(node) === trouble));
    const open = members.length <= 30 && (worst === "fail" || (vaultNodes.length ? ["hub", "link", "model"].includes(shape) : shape !== "file"));
    return members.length > 0 && html("details", { open },
      html("summary", {}, name, troubleMark(worst), html("small", {}, members.length)), members.map(nodeLink));
  });
  fill(document.getElementById("nodes"), {}, [lists, html("p", { class: "note" }, `Target ${site.target}, on ${site.engine}.\nAs of ${utc(site.generated)}.`)]);
}

function setUpTheme() {
  const root = document.documentElement;
  const stored = (/** @type {(storage: Storage) => string|void} */ use) => {
    try {
      return use(localStorage);
    } catch {
      // A browser may deny storage. The choice then lasts for this visit.
    }
  };
  root.dataset.theme = stored((storage) => storage.getItem("dvkit-theme")) ?? "";
  document.getElementById("theme").addEventListener("click", () => {
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = isDark ? "light" : "dark";
    stored((storage) => storage.setItem("dvkit-theme", root.dataset.theme));
  });
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const help = document.getElementById("help");
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select") || help.open) return;
  const [name] = [...views].find(([, view]) => view.key === event.key) ?? [];
  if (name) location.hash = address(name);
  else if (event.key === "/") document.getElementById("search").focus();
  else if (event.key === "?") help.showModal();
  else if (event.key === "Escape") setMenu(false);
  else return;
  event.preventDefault();
}

fill(document.getElementById("views"), {}, [...views].map(([name, { title, key }]) =>
  key && (name !== "vault" || vaultNodes.length > 0) && html("a", { href: address(name) }, title)));
fill(document.getElementById("notices"), {}, [verdict(), site.notices.map((text) => html("p", { class: "notice" }, text))]);
listNodes();
setUpSearch();
setUpTheme();
document.getElementById("menu").addEventListener("click", () => setMenu(!document.body.classList.contains("menu-open")));
document.getElementById("keys").addEventListener("click", () => document.getElementById("help").showModal());
document.querySelector("main").addEventListener("scroll", (event) => (shownVisit.scroll = event.target.scrollTop));
document.querySelector("main").addEventListener("focusin", (event) => {
  const isByKeyboard = event.target.matches(":focus-visible");
  shownVisit.focus = isByKeyboard ? stops().indexOf(event.target.closest("details")?.querySelector("summary") ?? event.target) : undefined;
});
document.addEventListener("keydown", shortcut);
window.addEventListener("hashchange", showRoute);
showRoute();
