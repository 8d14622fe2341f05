// The board page, with a column for each stage, and the inbox page.

import {
  renderBadge,
  capitalize,
  formatCount,
  formatDollars,
  renderEmptyState,
  html,
  getExternalLinkAttributes,
  formatPullRequestName,
  getRunUrl,
  renderTime,
  getVariant,
} from "./components.js";
import { loadSessionValue, saveSessionValue } from "./view-state.js";

const COLUMNS = ["brainstorm", "plan", "execute", "verify", "stamp", "done"];
const PROMPTS_BY_BADGE = {
  Interrupted: "No process is working on it.",
  "Needs agent": "Tell your agent to resume the run.",
};
const PAGE_SIZE = 30;

export const needsUserAction = (run) =>
  ["Approval", "Question", "Blocked", "Failed", "Interrupted", "Needs agent", "Damaged"].includes(run.badge);

function filterItems(items, search) {
  const query = search.trim().toLowerCase();
  const listFields = (item) => [item.title, `#${item.issue}`, item.id, item.badge, item.column];
  return items.filter((item) => listFields(item).some((field) => field?.toLowerCase().includes(query)));
}

// Renders PAGE_SIZE items at a time, so rendering time does not depend on the number of runs.
function renderPaginatedList(name, items, renderItem) {
  const limit = loadSessionValue(`count ${name}`) ?? PAGE_SIZE;
  const renderMoreButton = (startIndex) => {
    const onclick = (event) => {
      saveSessionValue(`count ${name}`, startIndex + PAGE_SIZE);
      event.target.replaceWith(
        ...[
          ...items.slice(startIndex, startIndex + PAGE_SIZE).map(renderItem),
          renderMoreButton(startIndex + PAGE_SIZE),
        ].filter(Boolean),
      );
    };
    return items.length > startIndex && html("button", { class: "more", onclick }, `${items.length - startIndex} more`);
  };
  return [items.slice(0, limit).map(renderItem), renderMoreButton(limit)];
}

const renderMetadata = (...items) =>
  html(
    "div",
    { class: "metadata" },
    items.filter(Boolean).map((item) => html("span", {}, item)),
  );

const renderRunCard = (run) =>
  html(
    "a",
    { class: `card ${needsUserAction(run) ? getVariant(run.badge) : ""}`, href: getRunUrl(run) },
    html("div", { class: "space-between" }, renderBadge(run.badge), renderTime(run.updated)),
    html("h3", {}, run.title),
    run.column !== "done" && run.flowCount > 0 && html("progress", { value: run.flowsDone, max: run.flowCount }),
    renderMetadata(
      run.issue && `#${run.issue}`,
      run.pullRequestUrl
        ? formatPullRequestName(run.pullRequestUrl)
        : run.flowCount > 0 && `${run.flowsDone}/${formatCount(run.flowCount, "flow")}`,
      formatDollars(run.cost),
    ),
  );

const renderIssueCard = (issue) =>
  html(
    "a",
    { class: "card", ...getExternalLinkAttributes(issue.url) },
    html("h3", {}, issue.title),
    renderMetadata(`#${issue.issue}`),
  );

const renderColumn = (name, items, renderItem, note) =>
  html(
    "section",
    { class: `column ${items.length || note ? "" : "vacant"}`, "aria-label": capitalize(name) },
    html("h2", {}, capitalize(name), html("span", { class: "muted" }, items.length)),
    html(
      "div",
      { class: "cards", "data-state-key": name },
      note && renderEmptyState(note),
      renderPaginatedList(name, items, renderItem),
    ),
  );

const renderNoMatch = (search) => renderEmptyState(`Nothing matches the filter "${search.trim()}".`);

export function renderBoardPage({ runs, backlog }, search) {
  const matchingRuns = filterItems(runs, search);
  const matchingIssues = filterItems(backlog.issues, search);
  const isFiltered = search.trim() !== "";
  if (isFiltered && !matchingRuns.length && !matchingIssues.length) return renderNoMatch(search);
  const note = !isFiltered && (backlog.note || (!backlog.issues.length && "Issues labelled camel-kit wait here."));
  const runsByColumn = Map.groupBy(matchingRuns, (run) => run.column);
  const columnNames = runsByColumn.has("damaged") ? [...COLUMNS, "damaged"] : COLUMNS;
  return html(
    "div",
    { class: `columns ${isFiltered ? "filtered" : ""}` },
    renderColumn("backlog", matchingIssues, renderIssueCard, note),
    columnNames.map((name) => renderColumn(name, runsByColumn.get(name) ?? [], renderRunCard)),
  );
}

const renderInboxRow = (run) =>
  html(
    "a",
    { class: "row", href: getRunUrl(run) },
    renderBadge(run.badge),
    html(
      "div",
      {},
      html("h3", {}, run.title),
      html("p", { class: "muted" }, run.prompt || PROMPTS_BY_BADGE[run.badge]),
    ),
    renderMetadata(run.issue && `#${run.issue}`, capitalize(run.column), renderTime(run.updated)),
  );

export function renderInboxPage({ runs }, search, filter = "") {
  const all = filterItems(runs, search).filter(needsUserAction);
  const approvals = all.filter((run) => run.badge === "Approval");
  const items = filter === "approval" ? approvals : all;
  const emptyText = filter === "approval" ? "Nothing needs your approval." : "Nothing needs you.";
  const emptyState = search.trim() ? renderNoMatch(search) : renderEmptyState(emptyText);
  const renderTab = (name, label, count) =>
    html(
      "a",
      { href: `#/inbox/${name}`, "aria-current": filter === name && "page" },
      label,
      html("span", { class: "muted" }, count),
    );
  return html(
    "div",
    { class: "page" },
    html("h1", {}, "Inbox"),
    html(
      "nav",
      { class: "tabs" },
      renderTab("", "All", all.length),
      renderTab("approval", "Needs approval", approvals.length),
    ),
    html(
      "div",
      { class: "panel rows" },
      items.length ? renderPaginatedList("inbox", items, renderInboxRow) : emptyState,
    ),
  );
}
