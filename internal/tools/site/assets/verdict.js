// What every page says first if the last build went wrong.

/** @param {Content[]} items @returns {Content} the first few */
function firstFew(items) {
  const shown = 3;
  return [joined(items.slice(0, shown), ", "), items.length > shown && ` and ${items.length - shown} more`];
}

/** @returns {{failed: Content[], stale: Item[], skippedTests: Test[]}} */
function troubles() {
  const failedNodes = site.nodes.filter((node) => isFailure(node.lastRun?.status));
  const failedTests = site.tests.filter((test) => isFailure(verdictOf(test)));
  return {
    failed: [
      ...failedNodes.map((node) => html("a", { href: address("node", node) }, node.name)),
      ...failedTests.map((test) => html("a", { href: address("tests", undefined, { find: test.name }) }, test.name)),
    ],
    stale: site.nodes.filter((node) => isSkip(node.lastRun?.status) || isFailure(node.lastRun?.status)),
    skippedTests: site.tests.filter((test) => isSkip(statusOf(test))),
  };
}

/** @returns {string|undefined} a sentence, unless the last command ended well */
function lastEnding() {
  const [run] = site.loads.runs;
  if (site.refused) return `The last run, ${utc(site.refused.at)}, did not start: ${site.refused.message?.split("\n")[0]}.`;
  const ending = { error: "failed", cancelled: "was stopped", started: "has not ended: it was killed, or was still running" }[run?.status];
  return ending && `The last ${run.command}, ${utc(run.at)}, ${ending}.`;
}

/** @returns {Content} */
function verdict() {
  const { failed, stale, skippedTests } = troubles();
  const ending = lastEnding();
  const edited = site.nodes.filter((node) => node.edited);
  const links = (/** @type {Item[]} */ nodes) => firstFew(nodes.map((node) => html("a", { href: address("node", node) }, node.name)));
  const sentences = [
    ending && html("strong", {}, ending),
    failed.length > 0 && ["Failed: ", firstFew(failed), "."],
    stale.length > 0 && ["Stale: ", links(stale), "."],
    skippedTests.length > 0 && `${counted(skippedTests.length, "test")} did not run.`,
    edited.length > 0 && ["Edited since the last build: ", links(edited), "."],
  ].filter(Boolean);
  return sentences.length > 0 && html("p", { id: "verdict", class: ending || failed.length ? "notice failed" : "notice" },
    joined([...sentences, html("a", { href: address("loads") }, "See the loads")], " "));
}
