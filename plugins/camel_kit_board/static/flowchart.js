// Draws a document's flow diagram: flows as boxes, and endpoints with round ends.

import { svg } from "./components.js";
import { layOutGraph, NODE_WIDTH } from "./layout.js";

const [MARGIN, LINE_HEIGHT, LINE_LENGTH, PADDING] = [2, 15, 24, 20];

// Breaks `text` into lines of at most LINE_LENGTH characters, after a separator if there is one.
const wrapText = (text) =>
  text.match(new RegExp(`.{1,${LINE_LENGTH}}$|.{${LINE_LENGTH / 3},${LINE_LENGTH - 1}}[ :/.-]|.{${LINE_LENGTH}}`, "gu")) ?? [];

function renderEdge({ source, target, waypoints, isReversed, isDashed }) {
  const [first, last] = isReversed ? [target, source] : [source, target];
  const getMiddle = (item) => item.y + item.height / 2;
  let [x, y] = [first.x + NODE_WIDTH, getMiddle(first)];
  let path = `M${x} ${y}`;
  for (const item of [...waypoints, last]) {
    const controlX = (x + item.x) / 2;
    path += `C${controlX} ${y} ${controlX} ${getMiddle(item)} ${item.x} ${getMiddle(item)}`;
    [x, y] = [item.x + NODE_WIDTH, getMiddle(item)];
    if (item !== last) path += `H${x}`;
  }
  const arrowhead = `M${target.x + (isReversed ? NODE_WIDTH : 0)} ${getMiddle(target)}l${isReversed ? 7 : -7} -4v8z`;
  return [svg("path", { class: `arrow ${isDashed ? "dashed" : ""}`, d: path }), svg("path", { class: "arrowhead", d: arrowhead })];
}

const renderNode = (node) =>
  svg(
    "g",
    { class: `node ${node.isEndpoint ? "neutral" : "active"}`, transform: `translate(${node.x} ${node.y})` },
    svg("rect", { width: NODE_WIDTH, height: node.height, rx: node.isEndpoint ? 17 : 6 }),
    node.lines.map(([text, style], index) =>
      svg("text", { x: NODE_WIDTH / 2, y: PADDING / 2 + 11 + index * LINE_HEIGHT, "text-anchor": "middle", class: style }, text),
    ),
  );

export function renderFlowchart(flowchart) {
  const nodesById = new Map(flowchart.nodes.map((node) => [node.id, { ...node }]));
  const nodes = [...nodesById.values()];
  const edges = flowchart.edges
    .filter((edge) => edge.source !== edge.target)
    .map((edge) => ({ ...edge, source: nodesById.get(edge.source), target: nodesById.get(edge.target) }));
  const edgesByTarget = Map.groupBy(edges, (edge) => edge.target);
  for (const node of nodes) {
    // The gap between two columns is too narrow for an edge's label, so its target shows it.
    const edgeLabels = new Set((edgesByTarget.get(node) ?? []).map((edge) => edge.label).filter(Boolean));
    node.lines = [
      ...wrapText([...edgeLabels].join(", ")).map((text) => [text, "label"]),
      ...wrapText(node.label).map((text) => [text, node.isEndpoint ? "address" : "name"]),
    ];
    node.height = PADDING + node.lines.length * LINE_HEIGHT;
  }
  const size = layOutGraph(nodes, edges, 0);
  const [width, height] = [size.width + 2 * MARGIN, size.height + 2 * MARGIN];
  const attributes = { role: "img", "aria-label": "Flow diagram", width, height, viewBox: `${-MARGIN} ${-MARGIN} ${width} ${height}` };
  const diagram = svg("svg", attributes, edges.map(renderEdge), nodes.map(renderNode));
  Object.assign(diagram.style, { maxWidth: "100%", minWidth: `${width * 0.75}px`, height: "auto" }); // then it scrolls
  return diagram;
}
