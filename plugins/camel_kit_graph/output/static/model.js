// The routes, origins and links of the page's data.

const data = JSON.parse(document.getElementById("data").textContent);
const routes = [...data.routes, ...data.relatedRoutes];
const routesByName = new Map(routes.map(route => [route.name, Object.assign(route, { senders: [], receivers: [], externalTargets: [] })]));
const GROUP_KEYS = {
  module: route => route.module,
  directory: route => route.file.split("/").slice(0, -1).join("/") || ".",
  file: route => route.file,
};

function findRoutes(names) {
  return names.map(name => routesByName.get(name)).filter(Boolean);
}

function linkRoutes() {
  for (const endpoint of data.endpoints) {
    const consumers = endpoint.links ? findRoutes(endpoint.consumers) : [];
    const kind = endpoint.dynamic ? "dynamic" : endpoint.synchronous ? "synchronous" : "asynchronous";
    const origins = endpoint.origins.map(origin => ({ ...origin, name: origin.label, isOrigin: true, senders: [], receivers: [] }));
    const senders = [
      ...[...findRoutes(endpoint.producers), ...origins].map(sender => [sender, kind]),
      ...findRoutes(endpoint.handlerProducers).map(sender => [sender, "handler"]),
    ];
    for (const [sender, linkKind] of senders) {
      if (!consumers.length && linkKind !== "handler") sender.externalTargets?.push(endpoint.uri);
      for (const consumer of consumers) {
        sender.receivers.push({ other: consumer, kind: linkKind });
        consumer.senders.push({ other: sender, kind: linkKind });
      }
    }
  }
}

/** Return `starts` and what is at most `maxDistance` links from them in `direction`, "senders" or "receivers". */
function findNeighborhood(starts, direction, maxDistance, isFollowed = () => true) {
  const distances = new Map(starts.map(start => [start, 0]));
  for (const [item, distance] of distances) {
    for (const link of distance < maxDistance ? item[direction].filter(isFollowed) : []) {
      if (!distances.has(link.other)) distances.set(link.other, distance + 1);
    }
  }
  return [...distances.keys()];
}

/** Return the routes that use one of the beans called `names`, directly or through other beans. */
function findBeanUsers(names) {
  const beansByName = Map.groupBy(data.beans, bean => bean.name);
  const reachedNames = new Set(names);
  const routeNames = [];
  for (const name of reachedNames) {
    for (const bean of beansByName.get(name) ?? []) {
      routeNames.push(...bean.routes);
      for (const dependent of bean.usedByBeans) reachedNames.add(dependent);
    }
  }
  return findRoutes(routeNames);
}

/** Return the routes that the subject `name` of `kind` stands for, and the definitions of that subject. */
function findSubject(kind, name) {
  if (kind === "bean") return { subjects: findBeanUsers([name]), definitions: data.beans.filter(bean => bean.name === name) };
  if (kind === "property") {
    const definitions = data.properties.filter(entry => entry.key === name);
    return { subjects: definitions.flatMap(entry => [...findRoutes(entry.routes), ...findBeanUsers(entry.beans)]), definitions };
  }
  const endpoints = kind === "endpoint" ? data.endpoints.filter(endpoint => endpoint.uri === name) : [];
  const names = endpoints.flatMap(endpoint => [...endpoint.consumers, ...endpoint.producers, ...endpoint.handlerProducers]);
  if (Object.hasOwn(GROUP_KEYS, kind)) return { subjects: routes.filter(route => GROUP_KEYS[kind](route) === name), definitions: [] };
  return { subjects: findRoutes(kind === "route" ? [name] : kind === "focus" ? data.impact?.routes ?? [] : names), definitions: [] };
}

/** Return the shortest end of each of `paths` that no other has, by path. */
function abbreviatePaths(paths) {
  const getEnd = (path, length) => path.replace(/src\/main\/(java|resources)\/?|(\.camel)?\.(java|xml|ya?ml)$/g, "").split("/").filter(Boolean).slice(-length).join("/") || path;
  const labels = new Map(paths.map(path => [path, path]));
  for (let length = 6; length > 0; length--) {
    for (const [end, group] of Map.groupBy(labels.keys(), path => getEnd(path, length))) if (group.length === 1) labels.set(group[0], end);
  }
  return labels.has(".") ? labels.set(".", data.project) : labels;
}

linkRoutes();
