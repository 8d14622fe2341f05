// The page of one run, with a tab for each of its documents, its evidence, tasks, diff and settings.

import { renderTaskGraph } from "./graph.js";
import {
  renderBadge,
  capitalize,
  renderCode,
  formatDollars,
  renderEmptyState,
  html,
  getExternalLinkAttributes,
  renderPanel,
  formatPullRequestName,
  getRunUrl,
  renderSettingsTable,
  renderTableOrEmpty,
  renderDiffLine,
  renderList,
  renderNotice,
  formatTokenCount,
} from "./components.js";
import { renderActionButton, renderActionError, renderQuestionPanel } from "./actions.js";
import { getJson } from "./api.js";
import { renderDocument } from "./document.js";
import { renderEvidenceTab } from "./evidence.js";

const STAGES = ["brainstorm", "plan", "execute", "verify", "stamp"];

function renderStages(run) {
  const currentIndex = run.status === "COMPLETED" ? STAGES.length : STAGES.indexOf(run.stage);
  const renderStage = (name, index) =>
    html("li", { class: index < currentIndex ? "completed" : index === currentIndex && "current" }, capitalize(name));
  return html("ol", { class: "stages" }, STAGES.map(renderStage));
}

const renderTasksTab = (run) => [
  renderPanel(
    "Task graph",
    run.flows.length
      ? html("div", { class: "graph", "data-state-key": "graph" }, renderTaskGraph(run.flows, run.tasks))
      : renderEmptyState("There is no plan yet."),
  ),
  renderPanel(
    "Tasks and cost",
    renderTableOrEmpty(
      "No model has been called.",
      ["Role", "Flow", "Result", "Model", "Tokens", "Cost", "Summary"],
      run.tasks.map((task) => [
        capitalize(task.role),
        renderCode(task.flow),
        renderBadge(task.status),
        task.model || task.backend,
        formatTokenCount(task.tokens),
        formatDollars(task.cost),
        task.summary,
      ]),
    ),
  ),
  run.defaults.length > 0 && renderPanel("Defaults taken", renderList(run.defaults)),
];

function renderFileDiff(file) {
  const counts = [
    html("span", { class: "success" }, `+${file.added}`),
    html("span", { class: "error" }, `−${file.removed}`),
  ];
  const lines = html("pre", { class: "diff" });
  const ontoggle = () => lines.hasChildNodes() || lines.append(...file.lines.map(renderDiffLine));
  return html(
    "details",
    { class: "panel file", "data-state-key": file.path, open: file.path.endsWith(".camel.yaml"), ontoggle },
    html("summary", {}, renderCode(file.path), counts),
    lines,
  );
}

const createDocumentTab = (emptyText) => (_, nodes) =>
  nodes.length ? renderDocument(nodes) : renderEmptyState(emptyText);

const TABS = {
  report: createDocumentTab("There is no report: it is written when the whole project is verified. Evidence has the results so far."),
  design: createDocumentTab("The run has no design yet."),
  plan: createDocumentTab("The run has no plan yet."),
  evidence: renderEvidenceTab,
  tasks: renderTasksTab,
  diff: (_, files) => (files.length ? files.map(renderFileDiff) : renderEmptyState("The run has changed no file yet.")),
  settings: (run) => renderPanel("What this run uses", renderSettingsTable(run.settings)),
};

// Returns the tab with the subject of the run's question or result.
function selectDefaultTab(run) {
  if (run.status === "RUNNING") return "tasks";
  if (run.status !== "COMPLETED" && run.evidence.findings.some((finding) => finding.blocks)) return "evidence";
  if (run.documents.includes("report")) return "report";
  if (run.evidence.criteria.length) return "evidence";
  return run.documents.includes("design") ? "design" : "tasks";
}

// Returns the page of the run `id` as [render function, ...arguments].
export async function loadRunPage(id, requestedTab) {
  const run = await getJson(`runs/${id}`);
  const tab = Object.hasOwn(TABS, requestedTab) ? requestedTab : selectDefaultTab(run);
  const path = ["report", "design", "plan"].includes(tab) ? `documents/${tab}` : tab === "diff" && tab;
  return [renderRunPage, run, tab, path && (await getJson(`runs/${id}/${path}`))];
}

function renderStatus(run) {
  if (run.question) return renderQuestionPanel(run);
  const needsAgent = run.native && ["Needs agent", "Failed"].includes(run.badge);
  return [
    renderActionError(run),
    run.status !== "RUNNING" && run.message && html("p", { class: "panel text" }, run.message),
    needsAgent &&
      renderNotice(
        "warning",
        "Nothing is working on this run. Tell your agent to resume it: ",
        renderCode(`camel-kit ship --resume ${run.id}`),
      ),
  ];
}

function renderRunPage(run, tab, tabContent) {
  const renderTabLink = (name) =>
    html("a", { href: `${getRunUrl(run)}/${name}`, "aria-current": name === tab && "page" }, capitalize(name));
  const metadata = [
    run.issue && `Issue #${run.issue}`,
    run.pullRequestUrl &&
      html("a", getExternalLinkAttributes(run.pullRequestUrl), formatPullRequestName(run.pullRequestUrl)),
    run.backend,
    run.tokens && `${formatTokenCount(run.tokens)} tokens`,
    formatDollars(run.cost),
    renderCode(run.id),
  ];
  return html(
    "div",
    { class: "page", "data-run-id": run.id },
    html(
      "div",
      { class: "space-between" },
      html("h1", {}, run.title, renderBadge(run.badge)),
      html(
        "div",
        { class: "buttons" },
        !run.native &&
          ["Failed", "Interrupted"].includes(run.badge) &&
          renderActionButton(run, "Resume", "resume", () => ({})),
        run.column !== "done" && renderActionButton(run, "Abort", "abort", () => ({}), "danger"),
      ),
    ),
    html(
      "div",
      { class: "metadata" },
      metadata.filter(Boolean).map((item) => html("span", {}, item)),
    ),
    renderStages(run),
    renderStatus(run),
    html("nav", { class: "tabs" }, Object.keys(TABS).map(renderTabLink)),
    TABS[tab](run, tabContent),
  );
}
