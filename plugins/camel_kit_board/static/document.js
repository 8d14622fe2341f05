// Renders the tree that the server parses from a Markdown document.

import { getExternalLinkAttributes, html, labelTableCells, renderBadge, renderDiff } from "./components.js";
import { renderFlowchart } from "./flowchart.js";

const VERDICTS = ["PASS", "FAIL", "SKIPPED", "PROVEN", "UNPROVEN"];
const PLAIN_TAGS = ["p", "ul", "li", "blockquote", "hr", "br", "em", "strong", "s", "code", "thead", "tbody", "tr", "th"];

function renderNode(node, key) {
  if (typeof node === "string") return node;
  if (node.flowchart) return html("figure", { class: "graph", "data-state-key": key }, renderFlowchart(node.flowchart));
  if (node.language === "diff") return renderDiff(node.children[0]);
  const children = node.children.map((child, index) => renderNode(child, `${key}.${index}`));
  if (/^h[1-6]$/.test(node.tag)) return html(`h${Math.min(6, Number(node.tag[1]) + 1)}`, {}, children); // the page has the h1
  switch (node.tag) {
    case "a":
      return html("a", getExternalLinkAttributes(node.url), children);
    case "ol":
      return html("ol", { start: node.start ?? 1 }, children);
    case "pre":
      return html("pre", { "data-state-key": key }, children);
    case "table":
      return html("div", { class: "table-frame", "data-state-key": key }, labelTableCells(html("table", {}, children)));
    case "td": {
      const isVerdict = children.length === 1 && VERDICTS.includes(children[0]);
      return html("td", {}, children.length > 0 && html("div", {}, isVerdict ? renderBadge(children[0]) : children));
    }
    default:
      return html(PLAIN_TAGS.includes(node.tag) ? node.tag : "span", {}, children);
  }
}

export const renderDocument = (nodes) =>
  html(
    "article",
    { class: "panel document" },
    nodes.map((node, index) => renderNode(node, `document ${index}`)),
  );
