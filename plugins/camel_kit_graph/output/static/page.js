// The page's views: the overview, a group, and the neighbourhood of a subject. The URL's fragment names the view.

const MAX_UNGROUPED_ROUTE_COUNT = 60;
const MAX_GROUP_COUNT = 48;
const MAX_TARGETS_IN_NODE = 3;
const MAX_OPEN_ITEM_COUNT = 25;
const getElement = id => document.getElementById(id);
const formatCount = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const formatLocation = item => `${item.file.split("/").at(-1)}:${item.line}`;
const removeOptions = uri => uri.replace(/(?<!\{\{)\?.*/, "") || "(computed)";
const listDistinct = items => [...new Set(items)];
const buildHref = (kind, name) => `#${new URLSearchParams({ [kind]: name })}`;
const createLink = (kind, name) => createElement("a", { href: buildHref(kind, name), title: name }, name);
const isShownLink = link => link.kind !== "handler" || getElement("handlers").checked;

function createRouteNode(item) {
  if (item.isOrigin) return { title: item.label, lines: [[`${item.kind === "rest" ? "REST" : "code"}, ${formatLocation(item)}`]], classes: ["origin"] };
  const targets = [...item.externalTargets, ...(item.computedEndpoints > (item.from ? 0 : 1) ? ["(computed)"] : [])];
  const shownTargets = targets.length > MAX_TARGETS_IN_NODE ? [...targets.slice(0, MAX_TARGETS_IN_NODE - 1), `${targets.length - MAX_TARGETS_IN_NODE + 1} more`] : targets;
  const lines = [[removeOptions(item.from)], ...shownTargets.map(uri => [`\u2192 ${uri}`]), ...(item.dead ? [["dead: no sender", "warning"]] : [])];
  const classes = [item.dead ? "dead" : !item.senders.length && "entry"];
  return { title: item.name.replace(`${item.module}/`, ""), lines, classes, href: buildHref("route", item.name) };
}

/** Return the edges between the nodes in `nodesByItem`, which maps routes and origins to them. */
function listEdges(nodesByItem) {
  return [...nodesByItem].flatMap(([item, source]) => item.receivers
    .filter(link => isShownLink(link) && nodesByItem.has(link.other))
    .map(link => ({ source, target: nodesByItem.get(link.other), kind: link.kind })));
}

/** Draw the routes and origins in `items`. `decorateNode(node, item)` may change each node first. */
function drawRoutes(items, decorateNode = () => {}) {
  const nodesByItem = new Map(items.map(item => [item, createRouteNode(item)]));
  nodesByItem.forEach(decorateNode);
  drawDiagram([...nodesByItem.values()], listEdges(nodesByItem));
}

function drawGroups(grouping) {
  const groups = Map.groupBy(routes, GROUP_KEYS[grouping]);
  const labels = abbreviatePaths([...groups.keys()]);
  const nodesByItem = new Map();
  for (const [name, members] of groups) {
    const entries = members.filter(route => !route.dead && route.senders.every(link => link.other.isOrigin));
    const schemes = listDistinct(entries.map(route => route.senders[0]?.other.kind ?? (route.from.split(":")[0] || "computed")));
    const deadCount = members.filter(route => route.dead).length;
    const summary = `${formatCount(members.length, "route")}${schemes.length ? `, from ${schemes.join(", ")}` : ""}`;
    const lines = [[summary], ...(deadCount ? [[`${deadCount} dead`, "warning"]] : [])];
    const node = { title: labels.get(name), lines, classes: [entries.length && "entry"], href: buildHref(grouping, name) };
    for (const route of members) nodesByItem.set(route, node);
  }
  drawDiagram(listDistinct(nodesByItem.values()), listEdges(nodesByItem));
}

function createSection(heading, items) {
  const summary = createElement("summary", {}, heading, items.length > 1 && createElement("span", { className: "muted" }, String(items.length)));
  const list = createElement("ul", {}, ...items.map(item => createElement("li", {}, ...[item].flat())));
  return items.length ? createElement("details", { open: items.length <= MAX_OPEN_ITEM_COUNT }, summary, list) : "";
}

function addLocation(content, item) {
  return [content, createElement("small", { title: item.file }, formatLocation(item))];
}

function createRouteItem(item) {
  return item.isOrigin ? addLocation(item.label, item) : createLink("route", item.name);
}

function createEndpointLink(uri) {
  return createElement("a", { href: buildHref("endpoint", removeOptions(uri)) }, uri || "(computed)");
}

function showOverview() {
  const grouping = getElement("grouping").value;
  getElement("heading").textContent = routes.length ? "All routes" : "No route was found";
  if (grouping === "nothing") drawRoutes(findNeighborhood(routes, "senders", 1));
  else drawGroups(grouping);
  const external = data.endpoints.filter(endpoint => !/^(direct|seda|disruptor|kamelet|log|bean|mock):/.test(endpoint.uri));
  const listUris = isListed => listDistinct(external.filter(isListed).map(endpoint => endpoint.uri)).sort().map(createEndpointLink);
  return [
    createElement("h2", {}, "Overview"),
    createSection("Dead routes", data.routes.filter(route => route.dead).map(route => addLocation(createRouteItem(route), route))),
    createSection("Unused properties", data.properties.filter(entry => entry.unused).map(entry => addLocation(entry.key, entry))),
    createSection("Sources", listUris(endpoint => endpoint.consumers.length && !endpoint.dynamic)),
    createSection("Targets", listUris(endpoint => endpoint.producers.length + endpoint.handlerProducers.length)),
    createSection("Unresolved", data.unresolved.map(item => addLocation(item.text, item))),
  ];
}

function showSubject(kind, name) {
  const { subjects: matches, definitions } = findSubject(kind, name);
  const subjectSet = new Set(matches);
  const subjects = [...subjectSet];
  const isGroup = Object.hasOwn(GROUP_KEYS, kind);
  const distance = isGroup ? 1 : Number(getElement("distance").value);
  const items = new Set(["senders", "receivers"].flatMap(direction => findNeighborhood(subjects, direction, distance, isShownLink)));
  getElement("heading").textContent = isGroup ? abbreviatePaths([name]).get(name) : name;
  drawRoutes([...items], (node, item) => {
    node.isOnlySubject = subjects.length === 1 && subjectSet.has(item);
    node.classes.push(subjectSet.has(item) ? !isGroup && "subject" : isGroup && "outside");
    const hiddenCount = new Set([...item.senders, ...item.receivers].filter(link => isShownLink(link) && !items.has(link.other)).map(link => link.other)).size;
    if (hiddenCount) node.lines.push([`+ ${formatCount(hiddenCount, "link")} not shown`]);
  });
  const listReached = (direction, isFollowed) => findNeighborhood(subjects, direction, Infinity, isFollowed).slice(subjects.length);
  const callers = listReached("senders", link => link.kind === "synchronous");
  return [
    createElement("p", { className: "muted" }, kind),
    createElement("h2", {}, name),
    createSection("Defined in", definitions.map(item => `${item.file}:${item.line}`)),
    ...(kind === "route" ? subjects.flatMap(describeRoute) : [createSection(isGroup ? "Routes" : "Used by", subjects.map(createRouteItem))]),
    subjects.length ? "" : createElement("p", {}, "No route is known to use it."),
    createSection("Fed by", listReached("senders").map(createRouteItem)),
    createSection("Affects: receivers", listReached("receivers").map(createRouteItem)),
    createSection("Affects: callers", callers.map(createRouteItem)),
  ];
}

function describeRoute(route) {
  const keys = listDistinct(data.properties.filter(entry => entry.routes.includes(route.name)).map(entry => entry.key));
  return [
    createElement("p", {}, route.description),
    createElement("p", { className: "muted" }, `${route.file}:${route.line}`),
    createSection("From", [createEndpointLink(route.from)]),
    createSection("Polls", route.polls.map(createEndpointLink)),
    createSection("To", route.to.map(createEndpointLink)),
    createSection("Handlers send to", route.handlersTo.map(createEndpointLink)),
    createSection("Beans", route.beans.map(bean => createLink("bean", bean))),
    createSection("Properties", keys.map(key => createLink("property", key))),
  ];
}

function showView() {
  const [kind, name] = new URLSearchParams(location.hash.slice(1)).entries().next().value ?? [];
  const isControlFocused = document.querySelector("nav :focus, #toolbar select:focus, #handlers:focus");
  getElement("back").hidden = !kind;
  getElement("grouping").parentNode.hidden = Boolean(kind);
  getElement("distance").parentNode.hidden = !kind || Object.hasOwn(GROUP_KEYS, kind);
  getElement("details").replaceChildren(...(kind ? showSubject(kind, name) : showOverview()));
  for (const link of getElement("index").querySelectorAll("a")) link.ariaCurrent = link.hash === location.hash ? "true" : null;
  const currentLink = getElement("index").querySelector("[aria-current]");
  if (currentLink) currentLink.parentNode.open = true;
  currentLink?.scrollIntoView({ block: "nearest" });
  if (kind && !isControlFocused) diagram.start?.element.focus({ preventScroll: true });
}

function showIndex() {
  const words = getElement("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const isMatch = (...texts) => words.every(word => texts.some(text => text.toLowerCase().includes(word)));
  const matches = routes.filter(route => isMatch(route.name, route.description, route.from, route.file.split("/").at(-1), ...route.to));
  const groups = Map.groupBy(matches, GROUP_KEYS[indexGrouping]);
  const labels = abbreviatePaths([...groups.keys()]);
  const sections = words.length
    ? [
      ["Routes", "route", matches.map(route => route.name).sort((first, second) => isMatch(second) - isMatch(first))],
      ["Endpoints", "endpoint", data.endpoints.map(endpoint => endpoint.uri).filter(uri => isMatch(uri))],
      ["Beans", "bean", data.beans.filter(bean => isMatch(bean.name, bean.type)).map(bean => bean.name)],
      ["Properties", "property", data.properties.map(entry => entry.key).filter(key => isMatch(key))],
    ].filter(([, , names]) => names.length)
    : [...groups].map(([path, members]) => [labels.get(path), "route", members.map(route => route.name)])
      .sort(([first], [second]) => first.localeCompare(second));
  getElement("index").replaceChildren(...sections.map(([heading, kind, names]) => {
    const links = listDistinct(names).map(name => createLink(kind, name));
    const summary = createElement("summary", { title: heading }, createElement("span", {}, heading), createElement("span", { className: "muted" }, String(links.length)));
    return createElement("details", { open: words.length > 0 || routes.length <= MAX_UNGROUPED_ROUTE_COUNT }, summary, ...links);
  }), sections.length ? "" : "Nothing matches.");
}

/** Return the finest grouping that gives at most MAX_GROUP_COUNT groups, else the coarsest that gives several. */
function chooseGrouping() {
  const countGroups = grouping => new Set(routes.map(GROUP_KEYS[grouping])).size;
  const groupings = Object.keys(GROUP_KEYS).filter(grouping => countGroups(grouping) > 1);
  return groupings.findLast(grouping => countGroups(grouping) <= MAX_GROUP_COUNT) ?? groupings[0];
}

function moveInIndex(event) {
  const items = [getElement("search"), ...getElement("index").querySelectorAll("summary, [open] a")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) items[items.indexOf(event.target) + step]?.focus();
  else if (event.key === "Enter" && event.target === items[0] && items[0].value && items[2]) {
    event.target.blur();
    items[2].click();
  } else return;
  event.preventDefault();
}

function handleShortcut(event) {
  const isTyping = event.target === getElement("search");
  if (event.key === "Escape" && !(isTyping && event.target.value)) location.hash = "";
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/") {
    event.preventDefault();
    getElement("search").focus();
    getElement("search").select();
  } else if (event.key.startsWith("Arrow") && event.target === document.body) diagram.start?.element.focus();
  getElement({ "+": "zoom-in", "=": "zoom-in", "-": "zoom-out", 0: "zoom-fit" }[event.key])?.click();
}

function toggleTheme() {
  const root = document.documentElement;
  const isDark = root.className ? root.className === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.className = isDark ? "light" : "dark";
}

const indexGrouping = chooseGrouping() ?? "file";
const isLarge = routes.length > MAX_UNGROUPED_ROUTE_COUNT;
getElement("grouping").value = (isLarge && chooseGrouping()) || "nothing";
getElement("handlers").checked = !isLarge;
for (const id of ["grouping", "distance", "handlers"]) getElement(id).onchange = showView;
getElement("search").oninput = showIndex;
getElement("theme").onclick = toggleTheme;
getElement("zoom-in").onclick = () => setZoom(diagram.zoom * 1.25);
getElement("zoom-out").onclick = () => setZoom(diagram.zoom / 1.25);
getElement("zoom-fit").onclick = fitDiagram;
document.querySelector("nav").onkeydown = moveInIndex;
document.onkeydown = handleShortcut;
window.onhashchange = showView;
if (data.impact && !location.hash) {
  const isOneRoute = String(data.impact.kinds) === "route" && data.impact.routes.length === 1;
  history.replaceState(null, "", isOneRoute ? buildHref("route", data.impact.routes[0]) : buildHref("focus", data.impact.name));
}
showIndex();
showView();
