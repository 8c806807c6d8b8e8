// Placing a vault. Each hub or link is a stack with its satellites below it, and dagre places the stacks.

/**
 * @typedef {{head: Item, below: Item[], height: number, column: number, x: number, y: number, turnsRight?: boolean}} Stack
 * @typedef {{stacks: Stack[], width: number, height: number}} Block
 */

const stackSizes = { head: 44, member: 36, gap: 6, indent: 22, betweenColumns: 52, betweenStacks: 30, betweenBlocks: 56, turn: 50 };

/** @param {Item[]} nodes @param {number} aspect the width of the room over its height @returns {Drawing} */
function layOutVault(nodes, aspect) {
  const { head: headHeight, member, gap, indent } = stackSizes;
  const shown = new Set(nodes);
  const holderOf = (/** @type {Item} */ node) => node.shape !== "link" && holdersOf(node).find((holder) => shown.has(holder));
  const stacks = new Map(nodes.filter((node) => !holderOf(node)).map((head) => {
    const below = head.attached.filter((node) => shown.has(node) && holderOf(node) === head).sort((a, b) => b.shape.localeCompare(a.shape) || byName(a, b));
    return [head, { head, below, height: headHeight + below.length * (member + gap) + (below.length ? 4 : 0), column: 0, x: 0, y: 0 }];
  }));
  const width = nodes.reduce((most, node) => Math.max(most, widthOf(node) + (stacks.has(node) ? 0 : indent)), 130);
  const neighbours = (/** @type {Item} */ head) => [...holdersOf(head), ...head.attached].filter((other) => stacks.has(other));

  const blocks = [];
  const waiting = new Set(stacks.keys());
  for (const start of waiting) {
    const connected = [...distances(start, neighbours).keys()];
    connected.forEach((head) => waiting.delete(head));
    // Starting at the rim gives a long drawing, and at the busiest hub a tall one.
    const busiest = best(connected, (head) => neighbours(head).length);
    const roots = new Set([busiest, connected.at(-1), ...(connected.length <= 20 ? connected : [])]);
    const tries = [onBothSides(busiest, neighbours), ...[...roots].map((root) => distances(root, neighbours))]
      .map((columns) => folded(inColumns(columns, stacks, neighbours), width, aspect));
    blocks.push(best(tries, (block) => scaleOf(block, aspect) / (1 + crossings(block, neighbours) / connected.length * 3)));
  }
  const whole = shelved(blocks, aspect);
  const margin = reachOfTurns(whole.stacks);
  const placed = whole.stacks.map((stack) => ({ ...stack, x: stack.x + margin }));
  return { ...drawStacks(placed, width), width: whole.width + 2 * margin, height: whole.height };
}

/** @param {Stack[]} stacks @returns {number} how far the lines within one column reach out of it */
function reachOfTurns(stacks) {
  const columnOf = new Map(stacks.map((stack) => [stack.head, stack.x]));
  const reaches = stacks.flatMap(({ head, below, x }) => [
    ...holdersOf(head).filter((holder) => columnOf.get(holder) === x).map(() => stackSizes.turn + 13 * head.hangsFrom.length),
    ...below.flatMap((node) => node.spans ?? []).filter((id) => columnOf.get(byID.get(id)) === x).map(() => stackSizes.turn),
  ]);
  return 0.75 * Math.max(0, ...reaches); // a curve stops short of its control points
}

/** @param {{width: number, height: number}} size @param {number} aspect @returns {number} how large it can be shown */
const scaleOf = (size, aspect) => Math.min(aspect / size.width, 1 / size.height);

/**
 * Shares out, between the left and the right of a hub, the branches that meet only in it.
 * @param {Item} root @param {(head: Item) => Item[]} neighbours @returns {Map<Item, number>} the column of each
 */
function onBothSides(root, neighbours) {
  const away = distances(root, neighbours);
  const [left, right] = [new Set(), new Set()];
  for (const first of neighbours(root)) {
    if (left.has(first) || right.has(first)) continue;
    const side = left.size < right.size ? left : right;
    for (const head of distances(first, (at) => neighbours(at).filter((other) => other !== root)).keys()) side.add(head);
  }
  const middle = Math.max(0, ...[...left].map((head) => away.get(head)));
  return new Map([...away].map(([head, steps]) => [head, left.has(head) ? middle - steps : middle + steps]));
}

/** @param {Block} block @param {(head: Item) => Item[]} neighbours @returns {number} how often its lines cross */
function crossings({ stacks }, neighbours) {
  const byHead = new Map(stacks.map((stack) => [stack.head, stack]));
  const lines = stacks.flatMap((from) => neighbours(from.head).map((head) => [from, byHead.get(head)])).filter(([from, to]) => to.column > from.column);
  return lines.reduce((sum, [a, b]) => sum + lines.filter(([c, d]) => c.column === a.column && c.y < a.y && d.y > b.y).length, 0);
}

/**
 * Hubs and links take turns, a column each, so that every line joins neighbouring columns.
 * @param {Map<Item, number>} columns
 * @param {Map<Item, Stack>} stacks
 * @param {(head: Item) => Item[]} neighbours
 * @returns {Stack[]}
 */
function inColumns(columns, stacks, neighbours) {
  const graph = new dagre.graphlib.Graph().setGraph({ rankdir: "LR", nodesep: stackSizes.betweenStacks, ranker: "tight-tree" });
  const keys = new Map([...columns.keys()].map((head, i) => [head, `n${i}`]));
  for (const [head, key] of keys) graph.setNode(key, { width: 1, height: stacks.get(head).height });
  for (const [head, column] of columns) {
    for (const other of neighbours(head)) if (columns.get(other) > column) graph.setEdge(keys.get(head), keys.get(other), {});
  }
  dagre.layout(graph);
  return [...columns].map(([head, column]) => ({ ...stacks.get(head), column, y: graph.node(keys.get(head)).y - stacks.get(head).height / 2 }));
}

/**
 * Winds a long run of columns to and fro in bands, where that lets it be shown much larger.
 * @param {Stack[]} stacks @param {number} width of a stack @param {number} aspect @returns {Block}
 */
function folded(stacks, width, aspect) {
  const count = Math.max(...stacks.map((stack) => stack.column)) + 1;
  const step = width + stackSizes.betweenColumns;
  const inBandsOf = (/** @type {number} */ perBand) => {
    const block = { stacks: [], width: perBand * step - stackSizes.betweenColumns, height: -stackSizes.betweenBlocks };
    for (let band = 0; band * perBand < count; band++) {
      const members = stacks.filter((stack) => Math.floor(stack.column / perBand) === band);
      const shift = block.height + stackSizes.betweenBlocks - Math.min(...members.map((stack) => stack.y));
      for (const stack of members) {
        const place = stack.column % perBand;
        block.stacks.push({ ...stack, x: step * (band % 2 ? perBand - 1 - place : place), y: stack.y + shift, turnsRight: band % 2 === 0 });
        block.height = Math.max(block.height, stack.y + shift + stack.height);
      }
    }
    return block;
  };
  const straight = inBandsOf(count);
  const perBand = Math.max(5, Math.round(count * Math.sqrt((aspect * (straight.height + stackSizes.betweenBlocks)) / straight.width)));
  return perBand < count * 0.7 ? best([straight, inBandsOf(perBand)], (block) => scaleOf(block, aspect)) : straight;
}

/** Sets the parts of a vault that no link joins side by side, in rows. @param {Block[]} blocks @param {number} aspect @returns {Block} */
function shelved(blocks, aspect) {
  const space = stackSizes.betweenBlocks;
  blocks.sort((a, b) => b.stacks.length - a.stacks.length || b.height - a.height);
  const within = (/** @type {number} */ limit) => {
    const whole = { stacks: [], width: 0, height: 0 };
    let [x, y] = [0, 0];
    for (const block of blocks) {
      if (x > 0 && x + block.width > limit) [x, y] = [0, whole.height + space];
      whole.stacks.push(...block.stacks.map((stack) => ({ ...stack, x: stack.x + x, y: stack.y + y })));
      whole.width = Math.max(whole.width, x + block.width);
      whole.height = Math.max(whole.height, y + block.height);
      x += block.width + space;
    }
    return whole;
  };
  const square = Math.sqrt(aspect * blocks.reduce((area, block) => area + (block.width + space) * (block.height + space), 0));
  return best([0.8, 1, 1.25, 1.6].map((stretch) => within(square * stretch)), (whole) => scaleOf(whole, aspect));
}

/** @param {Stack[]} stacks @param {number} width @returns {{boxes: Box[], lines: Line[]}} */
function drawStacks(stacks, width) {
  const { head: headHeight, member, gap, indent } = stackSizes;
  const byHead = new Map(stacks.map((stack) => [stack.head, stack]));
  const [boxes, lines] = [[], []];
  for (const stack of stacks) {
    const { head, below, x, y } = stack;
    boxes.push({ node: head, x, y, width, height: headHeight });
    below.forEach((node, i) => {
      const top = y + headHeight + 4 + gap + i * (member + gap);
      boxes.push({ node, x: x + indent, y: top, width: width - indent, height: member });
      lines.push({ from: head, to: node, path: `M${x + 12} ${y + headHeight / 2}V${top + member / 2 - 5}q0 5 5 5h${indent}` });
      for (const link of (node.spans ?? []).map((id) => byHead.get(byID.get(id))).filter(Boolean)) {
        const own = { x, y: top + (member - headHeight) / 2, turnsRight: true };
        lines.push({ from: link.head, to: node, path: between(own, { ...link, turnsRight: true }, width, 0) });
      }
    });
    for (const holder of holdersOf(head).filter((other) => byHead.has(other))) {
      const roles = head.hangsFrom.filter((reference) => reference.node === holder.id);
      lines.push(...roles.map((_, i) => ({ from: holder, to: head, path: between(byHead.get(holder), stack, width, (i - (roles.length - 1) / 2) * 26) })));
    }
  }
  return { boxes, lines };
}

/**
 * @param {Stack} a @param {Stack} b @param {number} width
 * @param {number} bend parts the lines of a link that meets one hub several times
 * @returns {string} the line from one's head to the other's
 */
function between(a, b, width, bend) {
  const [left, right] = a.x < b.x || (a.x === b.x && a.y < b.y) ? [a, b] : [b, a];
  const [y1, y2] = [left.y + stackSizes.head / 2, right.y + stackSizes.head / 2];
  if (a.x !== b.x) {
    const middle = (left.x + width + right.x) / 2;
    return `M${left.x + width} ${y1}C${middle} ${y1 + bend} ${middle} ${y2 + bend} ${right.x} ${y2}`;
  }
  // They meet across a fold.
  const [x, out] = left.turnsRight ? [a.x + width, stackSizes.turn + bend] : [a.x, -stackSizes.turn - bend];
  return `M${x} ${y1}C${x + out} ${y1} ${x + out} ${y2} ${x} ${y2}`;
}
