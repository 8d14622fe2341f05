// The Evidence tab of a run: first what failed or is not proven, then each result.

import { getEvidenceFileUrl } from "./api.js";
import {
  formatCount,
  html,
  renderBadge,
  renderCode,
  renderDiff,
  renderList,
  renderPanel,
  renderTable,
  renderTableOrEmpty,
} from "./components.js";

const renderFinding = (finding) =>
  html(
    "div",
    { class: "finding" },
    html("p", { class: "text" }, renderBadge(finding.severity), " ", finding.text),
    finding.diff && renderDiff(finding.diff),
    finding.timeline.length > 0 && renderList(finding.timeline.map(renderCode)),
  );

const renderFindingsPanel = (title, findings) => findings.length > 0 && renderPanel(title, findings.map(renderFinding));

const renderTablePanel = (title, headings, rows) => rows.length > 0 && renderPanel(title, renderTable(headings, rows));

function renderBrowserCheck(runId, check) {
  const screenshotUrl = check.screenshot_path && getEvidenceFileUrl(runId, check.screenshot_path);
  return html(
    "div",
    { class: "browser-check" },
    html("h3", {}, renderBadge(check.status), " ", check.name),
    html("p", { class: "muted" }, renderCode([check.route, check.selector, check.assertion].filter(Boolean).join(" · "))),
    check.reason && html("p", { class: "text" }, check.reason),
    screenshotUrl &&
      html("a", { href: screenshotUrl, target: "_blank" }, html("img", { src: screenshotUrl, alt: `Screenshot of ${check.name}` })),
    check.trace_path &&
      html(
        "p",
        { class: "muted" },
        html("a", { href: getEvidenceFileUrl(runId, check.trace_path), download: "" }, "Download the trace"),
        ", and open it with ",
        renderCode("playwright show-trace"),
      ),
  );
}

function renderMutantsPanel(mutants) {
  const { killed = [], survived = [], "not-run": notRun = [] } = Object.groupBy(mutants, (mutant) => mutant.status);
  const rows = [...survived, ...notRun].map((mutant) => [
    renderCode(`${mutant.file}:${mutant.line}`),
    renderBadge(mutant.status === "survived" ? "survived" : "not run"),
    [`${mutant.kind}: ${mutant.change}`, mutant.reason && ` (${mutant.reason})`],
  ]);
  return renderPanel(
    "Mutation check",
    html("p", {}, `The examples killed ${killed.length} of ${formatCount(killed.length + survived.length, "mutant")}.`),
    rows.length > 0 && renderTable(["Location", "Result", "Change"], rows),
  );
}

export const renderEvidenceTab = ({ id, evidence }) => [
  renderFindingsPanel(
    "Failures",
    evidence.findings.filter((finding) => finding.blocks),
  ),
  renderTablePanel(
    "Requirements",
    ["Id", "Result", "Requirement", "Evidence"],
    evidence.requirements.map((item) => [item.id, renderBadge(item.status), item.text, item.reason || item.proofs.join("; ")]),
  ),
  evidence.standIns.length > 0 && renderPanel("Stand-ins", renderList(evidence.standIns)),
  evidence.mutants.length > 0 && renderMutantsPanel(evidence.mutants),
  renderPanel(
    "Criteria",
    renderTableOrEmpty(
      "No test has run yet.",
      ["Criterion", "Result", "Expected", "Actual"],
      evidence.criteria.map((item) => [item.id, renderBadge(item.status), renderCode(item.expected), renderCode(item.actual)]),
    ),
  ),
  renderTablePanel(
    "Resilience",
    ["Scenario", "Result", "Messages", "Reason"],
    evidence.scenarios.map((item) => [
      item.id,
      renderBadge(item.status),
      item.status !== "SKIPPED" &&
        `${item.delivered} delivered, ${item.duplicated} duplicated, ${item.dead_lettered} dead-lettered, ${item.lost} lost`,
      item.reason,
    ]),
  ),
  evidence.browserChecks.length > 0 &&
    renderPanel(
      "Browser checks",
      evidence.browserChecks
        .toSorted((a, b) => (b.status === "FAIL") - (a.status === "FAIL"))
        .map((check) => renderBrowserCheck(id, check)),
    ),
  renderTablePanel(
    "Checks",
    ["Check", "Result", "Reason"],
    evidence.checks.map((item) => [item.id, renderBadge(item.status), item.reason]),
  ),
  renderFindingsPanel(
    "Suggestions",
    evidence.findings.filter((finding) => !finding.blocks),
  ),
];
