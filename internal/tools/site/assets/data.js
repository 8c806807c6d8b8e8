// The project's data, as data.go writes it, and the walks over it.

/**
 * @typedef {"file"|"source"|"stage"|"hub"|"link"|"satellite"|"assistant"|"view"|"model"|"metric"|"exposure"} Shape
 * @typedef {{node: string, column: string}} Reference
 * @typedef {{inputs: string[], group?: string[], method: string}} Hash
 * @typedef {{node?: string, status: string, at?: string, seconds?: number, rows?: number, message?: string}} Step
 * @typedef {Step & {command: string, steps?: Step[]}} Run
 * @typedef {{source: string, name: string, landed?: string, rows?: number, rejected?: number, state: string, unread?: string[]}} Delivery
 * @typedef {{name: string, at: string, reason?: string, tables?: string[]}} Decision
 * @typedef {{runs: Run[], deliveries: Delivery[], deliveryCount: number, events: Decision[]}} Loads The newest come first.
 */

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string} [type]
 * @property {string} [role]
 * @property {string} [description]
 * @property {Reference} [describedAt] The column that it copies, and has its description from.
 * @property {Reference[]} [from]
 * @property {string[]} [steps] The expressions that make it, the last one first.
 * @property {string[]} [doubts] Why it may come from more.
 * @property {Hash} [hash]
 * @property {string[]} [tags]
 * @property {boolean} [personal]
 */

/**
 * @typedef {object} Result
 * @property {string} status
 * @property {string} at
 * @property {string} [message]
 * @property {string} [newest]
 * @property {boolean} [outdated] The definition has changed since.
 * @property {boolean} [rebuilt] A table that the test reads has been built since.
 * @property {Result} [earlier] The result before a skip or an error.
 */

/**
 * @typedef {object} Test
 * @property {string} name
 * @property {string} file
 * @property {string} command It shows the failing rows.
 * @property {string} [description]
 * @property {string[]} [nodes]
 * @property {string} [column]
 * @property {boolean} [unit]
 * @property {string} [sql]
 * @property {Result} [result]
 */

/**
 * @typedef {object} Item A node of the project.
 * @property {string} id
 * @property {string} name
 * @property {string} kind
 * @property {Shape} shape
 * @property {string[]} parents What it reads.
 * @property {string[]} children What reads it.
 * @property {Reference[]} hangsFrom The hubs or links whose keys it holds, each with its own column.
 * @property {Item[]} attached What hangs from it.
 * @property {Column[]} columns
 * @property {Test[]} tests
 * @property {string} [label]
 * @property {string} [description]
 * @property {string} [sourceDescription]
 * @property {string[]} [spans] The links of a bridge.
 * @property {string} [edited] How it differs from what was built.
 * @property {string} [file]
 * @property {string} [relation]
 * @property {string} [materialized]
 * @property {string[]} [tags]
 * @property {string} [written] Its SQL before compiling.
 * @property {string} [sql]
 * @property {string[]} [notices]
 * @property {boolean} [absent] The database lacks it.
 * @property {number} [rows]
 * @property {number} [ghosts]
 * @property {string} [newest] Its newest load date.
 * @property {string} [built]
 * @property {Result} [lastRun]
 * @property {Result} [freshness]
 * @property {string[]} [files]
 * @property {number} [fileCount]
 * @property {string} [url]
 * @property {string} [owner]
 * @property {string[]} [groupBy] What a metric can be grouped by.
 * @property {string} [command] The command that computes it.
 */

/**
 * @type {{project: string, target: string, engine: string, generated: string, notices: string[], nodes: Item[], tests: Test[],
 *   html?: Record<string, string>, refused?: Result, loads: Loads}}
 */
const site = { notices: [], nodes: [], tests: [], ...JSON.parse(document.getElementById("data").textContent) };
site.loads = { runs: [], deliveries: [], deliveryCount: 0, events: [], ...site.loads };
site.nodes = site.nodes.map((node) => ({ parents: [], hangsFrom: [], columns: [], children: [], attached: [], tests: [], ...node }));

/** @type {Map<string, Item>} */
const byID = new Map(site.nodes.map((node) => [node.id, node]));
for (const node of site.nodes) {
  node.parents.forEach((id) => byID.get(id).children.push(node.id));
  holdersOf(node).forEach((holder) => holder.attached.push(node));
}
site.tests.forEach((test) => test.nodes?.forEach((id) => byID.get(id).tests.push(test)));

/** The shapes in the order of the data's flow, with the name of each one's group. */
const groups = {
  file: "Files", source: "Sources and seeds", stage: "Stages", hub: "Hubs", link: "Links", satellite: "Satellites",
  assistant: "PITs and bridges", view: "Vault views", model: "Models", metric: "Metrics", exposure: "Exposures",
};

/** A diagram of more nodes than this cannot be read as a whole, and opens on a part. */
const legibleNodes = 120;

const byName = (/** @type {{name: string}} */ a, /** @type {{name: string}} */ b) => collator.compare(a.name, b.name);
const collator = new Intl.Collator("en", { numeric: true });
const vaultNodes = site.nodes.filter((node) => ["hub", "link", "satellite", "assistant"].includes(node.shape));

/** @param {Item} node @returns {Item[]} the hubs or links that it hangs from, each once */
function holdersOf(node) {
  return [...new Set(node.hangsFrom.map((reference) => byID.get(reference.node)))];
}

/**
 * @param {Item} start
 * @param {(node: Item) => Item[]} next
 * @returns {Map<Item, number>} all that can be reached, and in how many steps, nearest first
 */
function distances(start, next) {
  const steps = new Map([[start, 0]]);
  for (const [node, count] of steps) {
    for (const other of next(node)) if (!steps.has(other)) steps.set(other, count + 1);
  }
  return steps;
}

/** @param {Item} node @param {"parents"|"children"} way @returns {Item[]} all that lies above or below it */
function reach(node, way) {
  return [...distances(node, (at) => at[way].map((id) => byID.get(id))).keys()].slice(1);
}

/** @template T @param {T[]} items @param {(item: T) => number} score @returns {T} the first with the highest score */
function best(items, score) {
  return items.reduce((winner, item) => (score(item) > score(winner) ? item : winner));
}

/** @param {Test} test @returns {string} */
const statusOf = (test) => test.result?.status ?? "not run";

/** @param {string|undefined} status @returns {boolean} */
const isFailure = (status) => /fail|error/.test(status);

/** @param {string|undefined} status @returns {boolean} */
const isSkip = (status) => /^(skip|cancel)/.test(status);

/** @param {Test} test @returns {string} how it ended when it last ran, since a skip repairs nothing */
const verdictOf = (test) => (isSkip(statusOf(test)) ? test.result.earlier?.status : statusOf(test));

/** @param {Item} node @returns {"fail"|"stale"|"warn"|undefined} the worst of its last results */
function troubleOf(node) {
  const statuses = [node.lastRun?.status, node.freshness?.status, ...node.tests.map(verdictOf)];
  if (statuses.some(isFailure)) return "fail";
  return isSkip(node.lastRun?.status) || node.edited ? "stale" : statuses.includes("warn") ? "warn" : undefined;
}
