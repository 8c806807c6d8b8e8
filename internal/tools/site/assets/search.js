// Finding nodes, columns and tests by name, and by what is said of them.

/**
 * @typedef {object} Entry
 * @property {string[]} names Its own first, and then any alias or label.
 * @property {string} kind
 * @property {string} address
 * @property {string} text All that is searched, in lower case.
 * @property {Shape} [shape]
 * @property {string} [table] The node of a column or test, in lower case.
 */

/** @type {Entry[]|undefined} */
let searchEntries;

/** @returns {Entry[]} */
function allEntries() {
  const entry = (/** @type {Omit<Entry, "text">} */ known, /** @type {unknown[]} */ ...said) =>
    ({ ...known, text: [...known.names, ...said].filter(Boolean).join(" ").toLowerCase() });
  const aliasOf = (/** @type {Item} */ node) => node.relation?.split(".").at(-1).replace(/["`]/g, "");
  return [
    ...site.nodes.flatMap((node) => [
      entry({ names: [node.name, aliasOf(node), node.label].filter(Boolean), kind: node.kind, shape: node.shape, address: address("node", node) },
        node.kind, node.description, node.sourceDescription, node.tags, node.files),
      ...node.columns.map((column) => entry({
        names: [column.name], kind: `column of ${node.name}`, shape: node.shape, table: node.name.toLowerCase(), address: address("node", node, { column: column.name }),
      }, !column.describedAt && column.description, column.tags, column.personal && "personal")),
    ]),
    ...site.tests.map((test) => entry({ names: [test.name], kind: "test", table: "", address: address("tests", undefined, { find: test.name }) }, test.description)),
  ];
}

/** @param {string} query @returns {Entry[]} those that hold every word, the best first */
function search(query) {
  searchEntries ??= allEntries();
  const phrase = query.toLowerCase().trim();
  const words = phrase.split(/\s+/);
  const matches = (/** @type {Entry} */ { table, text }) => {
    if (!table) return words.every((word) => text.includes(word));
    return words.every((word) => `${table}.${text}`.includes(word)) && words.some((word) => text.includes(word.slice(word.lastIndexOf(".") + 1)));
  };
  // An exact name comes first. Within each degree of likeness, nodes come before columns, and those before tests.
  const rank = (/** @type {Entry} */ { names, table }) => Math.min(...names.map((spelt) => {
    const name = spelt.toLowerCase();
    if (name === phrase || `${table}.${name}` === phrase) return 0;
    return words.every((word) => name.includes(word)) ? (name.startsWith(phrase) ? 10 : 11) : 20;
  })) + (table === undefined ? 0 : table ? 2 : 4);
  return searchEntries.filter(matches).map((entry) => ({ entry, rank: rank(entry) }))
    .sort((a, b) => a.rank - b.rank || a.entry.names[0].length - b.entry.names[0].length).map(({ entry }) => entry);
}

function setUpSearch() {
  const shown = 50;
  const input = /** @type {HTMLInputElement} */ (document.getElementById("search"));
  const list = document.getElementById("found");
  /** @type {Entry[]} */
  let found = [];
  let active = 0;

  const setOpen = (/** @type {boolean} */ open) => {
    list.hidden = !open;
    input.setAttribute("aria-expanded", String(open));
  };
  const activate = (/** @type {number} */ index) => {
    active = index;
    list.querySelectorAll("[role=option]").forEach((option, i) => option.setAttribute("aria-selected", String(i === index)));
    input.setAttribute("aria-activedescendant", found.length ? `found-${index}` : "");
    list.children[index]?.scrollIntoView({ block: "nearest" });
  };
  const leave = () => {
    input.value = "";
    document.querySelector("main").focus();
  };
  const go = (/** @type {Entry} */ entry) => {
    location.hash = entry.address;
    leave();
  };
  const update = () => {
    const all = input.value.trim() ? search(input.value) : [];
    found = all.slice(0, shown);
    list.replaceChildren(...found.map((entry, i) => html("li", { role: "option", id: `found-${i}`, onclick: () => go(entry) },
      entry.shape && icon(entry.shape), html("span", {}, entry.names[0]), html("small", {}, entry.kind))));
    if (all.length > shown || !all.length) list.append(html("li", { class: "muted" }, all.length ? `${all.length - shown} more; add a word to narrow them` : "Nothing matches"));
    setOpen(input.value.trim() !== "");
    activate(0);
  };
  list.addEventListener("mousedown", (event) => event.preventDefault()); // the input keeps the focus until the click
  fill(input, {
    oninput: update,
    onfocus: update,
    onblur: () => setOpen(false),
    onkeydown: (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step && found.length) activate((active + step + found.length) % found.length);
      else if (event.key === "Enter" && found.length) go(found[active]);
      else if (event.key === "Escape") leave();
      else return;
      event.preventDefault();
    },
  }, []);
}
