// Making elements. The project's text becomes text nodes and attribute values. Only markdown.go writes markup.

/** @typedef {Node|string|number|false|null|undefined|Content[]} Content */
/** @typedef {Record<string, string|number|boolean|undefined|((event: any) => void)>} Attributes */

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Content[]} content @returns {E} */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  for (const part of content.flat(Infinity)) if (part) element.append(part);
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {...Content} content @returns {HTMLElement} */
const html = (tag, attributes = {}, ...content) => fill(document.createElement(tag), attributes, content);

/** @param {string} tag @param {Attributes} attributes @param {...Content} content @returns {SVGElement} */
const svg = (tag, attributes = {}, ...content) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);

/** @param {Content[]} parts @param {string} separator @returns {Content[]} */
const joined = (parts, separator) => parts.map((part, i) => [i > 0 && separator, part]);

/** @param {number} count @param {string} noun @returns {string} */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} stamp @returns {string} */
const utc = (stamp) => `${stamp.slice(0, 19).replace("T", " ")} UTC`;

/** @param {string} stamp @returns {string} how long before now it was */
function ago(stamp) {
  const minutes = (Date.parse(stamp) - Date.now()) / 60000;
  const [unit, size] = [["year", 525960], ["month", 43830], ["day", 1440], ["hour", 60], ["minute", 1]].find(([, size]) => Math.abs(minutes) >= size) ?? [];
  return unit ? new Intl.RelativeTimeFormat("en").format(Math.trunc(minutes / size), unit) : "just now";
}

/** @param {string} status @returns {HTMLElement} */
const badge = (status) => html("span", { class: "badge", "data-status": status }, status);

/** @param {string|undefined} description @param {string} className @returns {Content} */
function prose(description, className) {
  if (!description) return undefined;
  if (!Object.hasOwn(site.html ?? {}, description)) return html("p", { class: className }, description);
  const element = html("div", { class: `${className} prose` });
  element.innerHTML = site.html[description];
  for (const link of element.querySelectorAll("a")) {
    if (/^(https?:\/\/|mailto:|#\/)/i.test(link.getAttribute("href"))) link.rel = "noreferrer";
    else link.replaceWith(...link.childNodes);
  }
  return element;
}

/** @param {string[]} headings @param {Content[]} rows @returns {HTMLElement} */
function table(headings, rows) {
  return html("div", { class: "table" },
    html("table", {}, html("thead", {}, html("tr", {}, headings.map((text) => html("th", { scope: "col" }, text)))), html("tbody", {}, rows)));
}

/** @param {Content} summary @param {() => Content} content made when it is first opened @param {boolean} open @returns {HTMLElement} */
function disclosure(summary, content, open = false) {
  const details = html("details", { open }, html("summary", {}, summary));
  const show = () => details.children.length === 1 && fill(details, {}, [content()]);
  if (open) show();
  details.addEventListener("toggle", show);
  return details;
}

/**
 * @param {string} label
 * @param {[string, string][]} options each a text, and the address that it goes to
 * @param {string} chosen
 * @returns {HTMLElement}
 */
function chooser(label, options, chosen) {
  return html("label", {}, label, html("select", { id: `choose-${label.toLowerCase()}`, onchange: (event) => (location.hash = event.target.value) },
    options.map(([text, address]) => html("option", { value: address, selected: address === chosen }, text))));
}

/**
 * A chooser for a long list. It waits for Enter or a pick, since a name may be the start of another.
 * @param {string} label
 * @param {[string, string][]} options each a text, and the address that it goes to; the first is for no text
 * @param {string} chosen
 * @returns {HTMLElement}
 */
function finder(label, options, chosen) {
  const [[nothing, start], ...named] = options;
  const id = `choose-${label.toLowerCase()}`;
  const go = (/** @type {HTMLInputElement} */ input) => {
    const typed = input.value.trim().toLowerCase();
    const tests = [(text) => text === typed, (text) => text.startsWith(typed), (text) => text.includes(typed)];
    const found = typed ? tests.map((fits) => named.find(([text]) => fits(text.toLowerCase()))).find(Boolean)?.[1] : start;
    input.ariaInvalid = String(!found);
    if (found) location.hash = found;
  };
  return html("label", {}, label,
    html("input", {
      id, list: `${id}-options`, placeholder: nothing, value: named.find(([, address]) => address === chosen)?.[0], autocomplete: "off", spellcheck: "false",
      onfocus: (event) => event.target.select(),
      oninput: (event) => (event.inputType ?? "insertReplacementText") === "insertReplacementText" && go(event.target),
      onkeydown: (event) => event.key === "Enter" && go(event.target),
    }),
    html("datalist", { id: `${id}-options` }, named.map(([text]) => html("option", { value: text }))));
}
