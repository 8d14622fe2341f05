// Keeps scroll positions, expanded sections and the focus across redraws, navigation and reloads of one browser tab.

export const loadSessionValue = (key) => JSON.parse(sessionStorage.getItem(key));

export const saveSessionValue = (key, value) => sessionStorage.setItem(key, JSON.stringify(value));

const listStatefulNodes = (root) => [root, ...root.querySelectorAll("[data-state-key]")];

const listFocusableNodes = (root) => [...root.querySelectorAll("a[href], button, summary, textarea")];

const getFocusKey = (node) => node.dataset.focusKey ?? node.getAttribute("href") ?? node.textContent;

export function saveViewState(route, root) {
  const focused = document.activeElement;
  const nodes = listStatefulNodes(root).map((node) => [
    node.dataset.stateKey ?? "",
    { open: node.open, scrollTop: node.scrollTop, scrollLeft: node.scrollLeft },
  ]);
  const focus = focused !== root && root.contains(focused) && {
    key: getFocusKey(focused),
    selection: [focused.selectionStart, focused.selectionEnd, focused.selectionDirection],
  };
  saveSessionValue(`view ${route}`, { nodes, focus });
}

export function restoreViewState(route, root) {
  const { nodes, focus } = loadSessionValue(`view ${route}`) ?? { nodes: [["", { scrollTop: 0 }]] };
  const statesByKey = new Map(nodes);
  // The root is last, because its height depends on which sections are expanded.
  for (const node of listStatefulNodes(root).toReversed()) Object.assign(node, statesByKey.get(node.dataset.stateKey ?? ""));
  if (!focus || document.activeElement !== document.body) return;
  const focused = listFocusableNodes(root).find((node) => getFocusKey(node) === focus.key);
  focused?.focus({ preventScroll: true });
  focused?.setSelectionRange?.(...focus.selection);
}
