// A layered, left-to-right layout. Nodes have a `height`; edges have a `source` and a `target` node.

const NODE_WIDTH = 190;
const COLUMN_WIDTH = NODE_WIDTH + 46;
const ROW_GAP = 10;
const COMPONENT_GAP = 22;
const SWEEP_COUNT = 8;
const MAX_WAYPOINT_COUNT = 12; // a longer edge is drawn straight, so that the layout stays linear

/** Set `x` and `y` of `nodes` and `waypoints` of `edges`, and return the size. Unconnected parts fill `maxWidth`. */
function layOutGraph(nodes, edges, maxWidth) {
  for (const node of nodes) Object.assign(node, { incoming: [], outgoing: [] });
  for (const edge of edges) {
    edge.source.outgoing.push(edge);
    edge.target.incoming.push(edge);
  }
  const components = findComponents(nodes).map(layOutComponent);
  components.sort((first, second) => second.columnCount - first.columnCount);
  const visibleColumnCount = Math.max(1, Math.floor((maxWidth + COLUMN_WIDTH - NODE_WIDTH) / COLUMN_WIDTH));
  const bottoms = Array(Math.max(visibleColumnCount, components[0]?.columnCount ?? 0)).fill(0);
  for (const component of components) {
    const length = Math.max(1, visibleColumnCount - component.columnCount + 1);
    const tops = Array.from({ length }, (_, index) => Math.max(...bottoms.slice(index, index + component.columnCount)));
    const top = Math.min(...tops);
    const column = tops.indexOf(top);
    for (const item of component.items) Object.assign(item, { x: (column + item.layer) * COLUMN_WIDTH, y: item.y + top });
    bottoms.fill(top + component.height + COMPONENT_GAP, column, column + component.columnCount);
  }
  const usedColumnCount = bottoms.findLastIndex(bottom => bottom > 0) + 1;
  return { width: (usedColumnCount - 1) * COLUMN_WIDTH + NODE_WIDTH, height: Math.max(...bottoms) - COMPONENT_GAP };
}

function findComponents(nodes) {
  const seen = new Set();
  const components = [];
  for (const start of nodes) {
    if (seen.has(start)) continue;
    const members = new Set([start]);
    for (const node of members) {
      seen.add(node);
      for (const edge of [...node.outgoing, ...node.incoming]) members.add(edge.source).add(edge.target);
    }
    components.push([...members]);
  }
  return components;
}

function layOutComponent(nodes) {
  const sorted = sortTopologically(nodes);
  assignLayers(sorted);
  const items = [...sorted];
  for (const node of sorted) Object.assign(node, { left: [], right: [] });
  for (const edge of sorted.flatMap(node => node.outgoing)) {
    const [first, last] = edge.isReversed ? [edge.target, edge.source] : [edge.source, edge.target];
    const gapCount = last.layer - first.layer - 1;
    edge.waypoints = Array.from({ length: gapCount > MAX_WAYPOINT_COUNT ? 0 : gapCount }, (_, index) => (
      { layer: first.layer + index + 1, height: 0, left: [], right: [] }
    ));
    items.push(...edge.waypoints);
    [first, ...edge.waypoints, last].reduce((previous, item) => {
      previous.right.push(item);
      item.left.push(previous);
      return item;
    });
  }
  const layers = [...Map.groupBy(items, item => item.layer)].sort(([first], [second]) => first - second).map(([, layer]) => layer);
  for (const layer of layers) placeLayer(layer, () => []);
  for (let sweep = 0; sweep <= SWEEP_COUNT; sweep++) {
    const isForward = sweep % 2 === 0;
    for (const layer of isForward ? layers : layers.toReversed()) placeLayer(layer, item => (isForward ? item.left : item.right));
  }
  const top = items.reduce((minimum, item) => Math.min(minimum, item.y), Infinity);
  for (const item of items) item.y -= top;
  const height = items.reduce((maximum, item) => Math.max(maximum, item.y + item.height), 0);
  return { items, height, columnCount: layers.at(-1)[0].layer + 1 };
}

/** Return `nodes` with each before its targets. An edge that closes a cycle is marked `isReversed`. */
function sortTopologically(nodes) {
  const visited = new Set();
  const finished = [];
  for (const start of nodes.toSorted((first, second) => first.incoming.length - second.incoming.length)) {
    const stack = visited.has(start) ? [] : [[start, start.outgoing.values()]];
    visited.add(start);
    while (stack.length) {
      const target = stack.at(-1)[1].next().value?.target;
      if (!target) finished.push(stack.pop()[0]);
      else if (!visited.has(target)) stack.push([target, target.outgoing.values()]);
      visited.add(target);
    }
  }
  const sorted = finished.reverse();
  sorted.forEach((node, index) => { node.rank = index; });
  for (const edge of nodes.flatMap(node => node.outgoing)) edge.isReversed = edge.target.rank < edge.source.rank;
  return sorted;
}

/** Put each node right of those that precede it, then move each node that has none up to its successors. */
function assignLayers(sorted) {
  const listNeighbors = node => [...node.incoming.map(edge => edge.source), ...node.outgoing.map(edge => edge.target)];
  for (const node of sorted) {
    node.layer = listNeighbors(node).reduce((layer, other) => (other.rank < node.rank ? Math.max(layer, other.layer + 1) : layer), 0);
  }
  for (const node of sorted) {
    const neighbors = listNeighbors(node);
    if (node.layer === 0 && neighbors.length) node.layer = neighbors.reduce((layer, other) => Math.min(layer, other.layer), Infinity) - 1;
  }
}

/** Order `layer`, and put each item as near to the middle of `getNeighbors(item)` as the others allow. */
function placeLayer(layer, getNeighbors) {
  for (const item of layer) {
    const neighbors = getNeighbors(item);
    const middle = neighbors.reduce((sum, other) => sum + other.y + other.height / 2, 0) / neighbors.length;
    item.preferredMiddle = neighbors.length ? middle : (item.y ?? 0) + item.height / 2;
  }
  layer.sort((first, second) => first.preferredMiddle - second.preferredMiddle);
  // Isotonic regression: items that would overlap form a block, which is placed at their mean.
  const blocks = [];
  let offset = 0;
  for (const item of layer) {
    item.offset = offset;
    offset += item.height + ROW_GAP;
    const block = { size: 1, sum: item.preferredMiddle - item.height / 2 - item.offset };
    while (blocks.length && blocks.at(-1).sum / blocks.at(-1).size > block.sum / block.size) {
      const previous = blocks.pop();
      block.size += previous.size;
      block.sum += previous.sum;
    }
    blocks.push(block);
  }
  const shifts = blocks.flatMap(block => Array(block.size).fill(block.sum / block.size));
  layer.forEach((item, index) => { item.y = item.offset + shifts[index]; });
}
