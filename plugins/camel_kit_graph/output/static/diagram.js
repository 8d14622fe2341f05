// Draws nodes and edges. Every text of the project is inserted as a text node.

const MARGIN = 20;
const HUB_SENDER_COUNT = 7; // from here on, senders name a target instead of having an edge to it
const MIN_NODE_COUNT_FOR_HUBS = 20;
const MAX_HUBS_IN_NODE = 3;
const MIN_AUTOMATIC_ZOOM = 0.8;
const viewport = document.getElementById("viewport");
const canvas = document.getElementById("canvas");
let diagram = { nodes: [], edges: [], width: 0, height: 0, zoom: 1 };

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Draw `nodes`, each with a `title`, `lines`, `classes` and `href`, and the distinct ones of `allEdges`. */
function drawDiagram(nodes, allEdges) {
  const edges = selectDrawnEdges(nodes, allEdges);
  for (const node of nodes) {
    const lines = node.lines.map(([text, className = ""]) => createElement("span", { className }, text));
    const title = [node.title, ...node.lines.map(([text]) => text)].join("\n");
    const properties = { className: `node ${node.classes.filter(Boolean).join(" ")}`, title, tabIndex: -1, draggable: false };
    node.element = createElement("a", node.href ? { ...properties, href: node.href } : properties, createElement("strong", {}, node.title), ...lines);
    node.element.onpointerenter = node.element.onfocus = () => highlightNode(node);
    node.element.onpointerleave = node.element.onblur = () => highlightNode(null);
    node.element.onkeydown = event => moveFocus(node, event);
  }
  canvas.style.zoom = 1;
  canvas.replaceChildren(...nodes.map(node => node.element));
  for (const node of nodes) node.height = node.element.offsetHeight;
  const size = layOutGraph(nodes, edges, viewport.clientWidth / MIN_AUTOMATIC_ZOOM - 2 * MARGIN);
  diagram = { nodes, edges, width: size.width + 2 * MARGIN, height: size.height + 2 * MARGIN };
  for (const node of nodes) Object.assign(node.element.style, { left: `${node.x + MARGIN}px`, top: `${node.y + MARGIN}px` });
  canvas.prepend(createSvgElement("svg", { "aria-hidden": "true" }, ...edges.map(drawEdge)));
  Object.assign(canvas.style, { width: `${diagram.width}px`, height: `${diagram.height}px` });
  highlightNode(null);
  setZoom(Math.max(MIN_AUTOMATIC_ZOOM, Math.min(1, (viewport.clientWidth - MARGIN) / diagram.width)));
  viewport.scrollTo(0, 0);
  const subject = nodes.find(node => node.classes.includes("subject"));
  diagram.start = subject ?? nodes.toSorted((first, second) => first.x - second.x || first.y - second.y)[0];
  if (diagram.start) diagram.start.element.tabIndex = 0;
  diagram.start?.element.scrollIntoView({ block: subject ? "center" : "nearest", inline: subject ? "center" : "nearest" });
}

/** Return one edge for each pair of nodes, except those to a hub, which are added to the lines of their sources. */
function selectDrawnEdges(nodes, allEdges) {
  const edges = [];
  for (const [target, incoming] of Map.groupBy(allEdges.filter(edge => edge.source !== edge.target), edge => edge.target)) {
    const distinctEdges = [...Map.groupBy(incoming, edge => edge.source).values()].map(([edge]) => edge);
    const isHub = nodes.length >= MIN_NODE_COUNT_FOR_HUBS && distinctEdges.length >= HUB_SENDER_COUNT && !target.isOnlySubject;
    if (isHub) target.lines.push([`\u2190 ${distinctEdges.length} senders`, "hub"]);
    for (const edge of distinctEdges) isHub ? (edge.source.hubs ??= []).push(target) : edges.push(edge);
  }
  for (const node of nodes) {
    const titles = (node.hubs ?? []).map(hub => hub.title);
    const shownTitles = titles.length > MAX_HUBS_IN_NODE ? [titles.join(", ")] : titles;
    node.lines.push(...shownTitles.map(title => [`\u2192 ${title}`, "hub"]));
  }
  return edges;
}

function drawEdge(edge) {
  const [first, last] = edge.isReversed ? [edge.target, edge.source] : [edge.source, edge.target];
  const offset = MARGIN + (edge.isReversed ? 8 : 0); // beside an edge in the other direction
  const getMiddle = item => item.y + item.height / 2 + offset;
  const start = [first.x + NODE_WIDTH + MARGIN, getMiddle(first)];
  let [x, y] = start;
  let path = `M${x} ${y}`;
  for (const item of [...edge.waypoints, last]) {
    const [nextX, nextY] = [item.x + MARGIN, getMiddle(item)];
    path += `C${(x + nextX) / 2} ${y} ${(x + nextX) / 2 - 8} ${nextY} ${nextX} ${nextY}`;
    [x, y] = [item === last ? nextX : nextX + NODE_WIDTH, nextY];
    path += `H${x}`;
  }
  const [tipX, tipY, length] = edge.isReversed ? [...start, 7] : [x, y, -7];
  const points = `${tipX},${tipY} ${tipX + length},${tipY - 4} ${tipX + length},${tipY + 4}`;
  edge.element = createSvgElement("g", { class: `edge ${edge.kind}` }, createSvgElement("path", { d: path }), createSvgElement("polygon", { points }));
  return edge.element;
}

/** Emphasise the edges and the neighbours of `node`, or nothing if it is null. */
function highlightNode(node) {
  for (const element of canvas.querySelectorAll(".highlighted")) element.classList.remove("highlighted");
  canvas.classList.toggle("highlighting", Boolean(node) && !node.isOnlySubject);
  if (!node || node.isOnlySubject) return;
  const items = [...node.incoming, ...node.outgoing].flatMap(edge => [edge, edge.source, edge.target]);
  const hubSenders = diagram.nodes.filter(other => other.hubs?.includes(node));
  for (const item of [...items, ...(node.hubs ?? []), ...hubSenders]) item.element.classList.add("highlighted");
}

/** For an arrow key in `event`, focus the nearest node in that direction. Left and right prefer a linked node. */
function moveFocus(node, event) {
  const [stepX, stepY] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key] ?? [];
  if (stepX === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  const isAhead = other => (other.x - node.x) * stepX + (other.y - node.y) * stepY > 0;
  const linked = stepX ? [...node.incoming, ...node.outgoing].flatMap(edge => [edge.source, edge.target]).filter(isAhead) : [];
  const getDistance = other => Math.abs(other.x - node.x) * (stepY ? 100 : 1) + Math.abs(other.y - node.y);
  const [next] = (linked.length ? linked : diagram.nodes.filter(isAhead)).sort((first, second) => getDistance(first) - getDistance(second));
  if (!next) return;
  diagram.start.element.tabIndex = -1;
  diagram.start = next;
  next.element.tabIndex = 0;
  next.element.focus();
}

function setZoom(zoom) {
  canvas.style.zoom = diagram.zoom = Math.min(2, Math.max(0.05, zoom));
}

function fitDiagram() {
  setZoom(Math.min(1, (viewport.clientWidth - 2) / diagram.width, (viewport.clientHeight - 2) / diagram.height));
}

viewport.onpointermove = event => {
  if (event.buttons === 1 && event.pointerType === "mouse") viewport.scrollBy(-event.movementX, -event.movementY);
};
