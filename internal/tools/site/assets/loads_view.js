// The runs, the deliveries, and what people have decided.

/** @param {number|undefined} count @returns {HTMLElement} */
const numberCell = (count) => html("td", { class: "number" }, count?.toLocaleString("en"));

/** @param {Step} step @returns {HTMLElement} */
const secondsCell = (step) => html("td", { class: "number" }, step.at && (step.seconds ?? 0).toFixed(2));

/** @param {string|undefined} stamp @returns {HTMLElement} */
const timeCell = (stamp) => html("td", { class: "when" }, stamp && utc(stamp));

/** @param {string} name @returns {Content} a link, unless the node has left the project */
const linkByName = (name) => (byID.has(name) ? nodeLink(byID.get(name)) : html("code", {}, name));

/** @param {Step} step @returns {HTMLElement} */
const outcome = (step) => badge(step.status === "started" ? "not ended" : step.status);

/** @param {Step[]} steps the newest first @param {"rows"|"seconds"} measure @returns {SVGElement} a bar for each, the oldest at the left */
function bars(steps, measure) {
  const most = Math.max(...steps.map((step) => step[measure] ?? 0)) || 1;
  return svg("svg", { class: "bars", viewBox: `0 0 ${Math.max(12, steps.length) * 10} 100`, preserveAspectRatio: "none", role: "img", "aria-label": `${measure} of each run` },
    steps.toReversed().map((step, i) => {
      const height = Math.max(3, ((step[measure] ?? 0) / most) * 100);
      return svg("rect", { x: i * 10, y: 100 - height, width: 8, height, "data-status": step.status },
        svg("title", {}, `${step.at ? utc(step.at) : ""}: ${(step[measure] ?? 0).toLocaleString("en")} ${measure}, ${step.status}`));
    }));
}

/** @param {Step[]} steps @returns {HTMLElement} */
function stepTable(steps) {
  return table(["Result", "Node", "Rows added", "Seconds"], steps.toSorted((a, b) => Number(a.status === "ok") - Number(b.status === "ok")).map((step) =>
    html("tr", {}, html("td", {}, outcome(step)), html("td", { class: "wide" }, linkByName(step.node), step.message && html("p", { class: "note" }, step.message)),
      numberCell(step.rows), secondsCell(step))));
}

/** @param {Run[]} runs @returns {Content} */
function runList(runs) {
  return [
    html("div", { class: "charts" }, [["rows", "Rows added"], ["seconds", "Seconds"]].map(([measure, title]) =>
      html("figure", {}, bars(runs, measure), html("figcaption", {}, `${title}, up to ${Math.max(...runs.map((run) => run[measure] ?? 0)).toLocaleString("en")}`)))),
    html("div", { class: "runs" }, runs.map((run) => disclosure(
      [outcome(run), ` ${utc(run.at)} · ${run.command}`, run.status !== "started" && ` · ${counted(run.rows ?? 0, "row")} in ${(run.seconds ?? 0).toFixed(1)} s`],
      () => [run.message && html("p", { class: "note" }, run.message), run.steps && stepTable(run.steps)]))),
  ];
}

/** @param {Run[]} runs @returns {Content} each table's last load, and its loads over time */
function tableLoads(runs) {
  const byNode = Map.groupBy(runs.flatMap((run) => run.steps ?? []), (step) => step.node);
  const loaded = [...byNode].filter(([, steps]) => steps.some((step) => step.rows !== undefined));
  return loaded.length > 0 && table(["Result", "Table", "Rows added", "Seconds", "Rows over time", "Seconds over time"], loaded.map(([name, steps]) =>
    html("tr", {}, html("td", {}, outcome(steps[0])), html("td", {}, linkByName(name)), numberCell(steps[0].rows), secondsCell(steps[0]),
      html("td", {}, bars(steps, "rows")), html("td", {}, bars(steps, "seconds")))));
}

/** @param {Loads} loads @returns {Content} */
function deliveryTable({ deliveries, deliveryCount }) {
  return deliveries.length > 0 && [
    deliveryCount > deliveries.length && html("p", { class: "note" }, `These are ${deliveries.length} of ${deliveryCount}. dvkit deliveries lists them all.`),
    table(["State", "Source", "Delivery", "Landed", "Rows", "Rejected"], deliveries.map((delivery) => html("tr", {},
      html("td", {}, badge(delivery.state)), html("td", {}, linkByName(delivery.source)),
      html("td", { class: "wide" }, html("code", {}, delivery.name), delivery.unread && html("p", { class: "note" }, `Not yet read by ${delivery.unread.join(", ")}`)),
      timeCell(delivery.landed), numberCell(delivery.rows), numberCell(delivery.rejected)))),
  ];
}

/** @returns {Content} */
function loadsView() {
  const { runs, events } = site.loads;
  const { stale } = troubles();
  return html("article", {}, html("h1", {}, "Loads"),
    runs.length === 0 && html("p", { class: "description" }, "This page knows of no run on this target."),
    section("Stale tables", stale.length > 0 && table(["Result", "Node", "Why", "Last built"], stale.map((node) => html("tr", {},
      html("td", {}, badge(node.lastRun.status)), html("td", {}, nodeLink(node)),
      html("td", { class: "wide" }, html("p", { class: "note" }, node.lastRun.message)), timeCell(node.built))))),
    section("Runs", runs.length > 0 && runList(runs)),
    section("Tables", tableLoads(runs)),
    section("Unloaded, erased and accepted", events.length > 0 && table(["When", "Command", "Reason", "Tables"], events.map((event) => html("tr", {},
      timeCell(event.at), html("td", {}, html("code", {}, event.name)), html("td", {}, event.reason), html("td", {}, event.tables?.join(", ")))))),
    section("Deliveries", deliveryTable(site.loads)));
}
