// Shared DOM components and formatters. Text is only inserted as text nodes, never as HTML.

function populateElement(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const html = (tag, attributes, ...children) =>
  populateElement(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const VALUES_BY_VARIANT = {
  success: ["Passed", "PASS", "PROVEN", "accepted"],
  error: ["Failed", "Blocked", "Damaged", "FAIL", "failed", "invalid", "critical", "important"],
  warning: [
    "Approval",
    "Question",
    "Checks skipped",
    "Partly proven",
    "Interrupted",
    "Needs agent",
    "SKIPPED",
    "UNPROVEN",
    "survived",
  ],
  active: ["Running", "pending", "user", "project", "file", "command line"],
  queued: ["Waiting", "issue"],
};

export const getVariant = (value) =>
  Object.keys(VALUES_BY_VARIANT).find((variant) => VALUES_BY_VARIANT[variant].includes(value)) ?? "neutral";

export const renderBadge = (value) => html("span", { class: `badge ${getVariant(value)}` }, value);

export const capitalize = (value) => value[0].toUpperCase() + value.slice(1);

export const formatDollars = (cost) => (cost ? `$${cost.toFixed(2)}` : "");

const compactNumberFormat = new Intl.NumberFormat("en", { notation: "compact" });
export const formatTokenCount = (count) => (count ? compactNumberFormat.format(count) : "");

export function formatAge(timestamp) {
  const minutes = Math.max(0, Date.now() / 1000 - timestamp) / 60;
  if (minutes < 1) return "now";
  if (minutes < 60) return `${Math.floor(minutes)} min`;
  return minutes < 1440 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} d`;
}

export const renderTime = (timestamp) =>
  timestamp > 0 && html("time", { "data-timestamp": timestamp }, formatAge(timestamp));

export const getRunUrl = (run) => `#/runs/${encodeURIComponent(run.id)}`;

export const formatPullRequestName = (url) => `PR #${url.split("/").pop()}`;

export const getExternalLinkAttributes = (url) => ({
  href: /^https?:\/\//.test(url ?? "") && url,
  target: "_blank",
  rel: "noopener noreferrer",
});

export const renderEmptyState = (text) => html("p", { class: "empty" }, text);

export const renderPanel = (title, ...content) => html("section", { class: "panel" }, html("h2", {}, title), content);

export function renderTable(headings, rows) {
  const renderRow = (cells, tag) =>
    html(
      "tr",
      {},
      cells.map((cell) => html(tag, {}, cell && html("div", {}, cell))),
    );
  const body = rows.map((cells) => renderRow(cells, "td"));
  return labelTableCells(html("table", {}, html("thead", {}, renderRow(headings, "th")), html("tbody", {}, body)));
}

// Gives each cell its column's heading, which a narrow window shows beside it.
export function labelTableCells(table) {
  const headings = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  for (const cell of table.querySelectorAll("td")) cell.dataset.heading = headings[cell.cellIndex];
  table.classList.toggle("wide", headings.length > 2);
  return table;
}

export const renderTableOrEmpty = (emptyText, headings, rows) =>
  rows.length ? renderTable(headings, rows) : renderEmptyState(emptyText);

export const renderList = (items) =>
  html(
    "ul",
    {},
    items.map((item) => html("li", {}, item)),
  );

export const renderNotice = (variant, ...content) => html("p", { class: `notice ${variant}` }, content);

export const renderDiffLine = (text) =>
  html("span", { class: { "+": "success", "-": "error", "@": "muted" }[text[0]] ?? false }, text || " ");

export const renderDiff = (text) => html("pre", { class: "diff" }, text.split("\n").map(renderDiffLine));

export const formatCount = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const renderCode = (text) => text && html("code", {}, text);

export const renderSettingsTable = (settings, errors = {}) =>
  renderTable(
    ["Setting", "Value", "From", "Meaning"],
    settings
      .toSorted((a, b) => (a.origin === "default") - (b.origin === "default"))
      .map((setting) => [
        renderCode(setting.key),
        Object.hasOwn(errors, setting.key) ? [renderCode(setting.value), " ", renderBadge("invalid")] : renderCode(setting.value),
        renderBadge(setting.origin),
        html("span", { class: "muted" }, setting.help),
      ]),
  );
