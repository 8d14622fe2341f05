// Polls the API and renders the page that the URL's fragment selects.

import { renderBoardPage, renderInboxPage, needsUserAction } from "./overview.js";
import { formatAge, renderEmptyState, html, renderNotice, renderPanel, renderSettingsTable } from "./components.js";
import { loadRunPage } from "./run.js";
import { evictUnusedResponses, getJson, ApiError, ConnectionError } from "./api.js";
import { loadSessionValue, restoreViewState, saveSessionValue, saveViewState } from "./view-state.js";

const RESPONSE_TIMEOUT_MS = 5000;
const TIMEOUT_MESSAGE =
  "The board is not responding, so this page may be out of date. If you suspended it with Ctrl+Z, run `fg` in its terminal.";
const [main, search, connection] = ["main", "#search", "#connection"].map((name) => document.querySelector(name));
const connectionError = document.querySelector("#connection-error");
let renderedPage = [];
let renderedRoute = "";
let latestRefreshId = 0;

// Returns the page as [render function, ...arguments]. It is rendered again only if one of these changes.
async function loadCurrentPage(board) {
  const [name, id, tab] = location.hash.split("/").slice(1);
  if (name === "inbox") return [renderInboxPage, board, search.value, id];
  if (name === "settings") return [renderSettingsPage, await getJson("settings")];
  if (name !== "runs") return [renderBoardPage, board, search.value];
  return loadRunPage(id, tab);
}

const renderSettingsPage = ({ rows, errors }) =>
  html(
    "div",
    { class: "page" },
    html("h1", {}, "Settings"),
    Object.values(errors).map((message) => renderNotice("error", `No run can start until this is corrected. ${message}`)),
    renderPanel("What a new run gets", renderSettingsTable(rows, errors)),
  );

function renderHeader(board) {
  const count = board.runs.filter(needsUserAction).length;
  const counter = document.querySelector("#inbox-count");
  [counter.textContent, counter.hidden] = [count, !count];
  document.querySelector("#project").textContent = board.project;
  document.title = `${count ? `(${count}) ` : ""}${board.project} · Camel-Kit`;
  const page = location.hash.split("/")[1] || "board";
  search.hidden = !["board", "inbox"].includes(page);
  for (const link of document.querySelectorAll("header nav a"))
    link.ariaCurrent = link.dataset.page === page ? "page" : null;
  for (const time of document.querySelectorAll("time")) time.textContent = formatAge(time.dataset.timestamp);
}

function renderPage(page) {
  if (page.length === renderedPage.length && page.every((part, index) => part === renderedPage[index])) return;
  if (renderedRoute) saveViewState(renderedRoute, main);
  // The tabs of a run share one view state, so that a change of tab keeps the scroll position and the focus.
  [renderedPage, renderedRoute] = [page, `/${location.hash.split("/").slice(1, 3).filter(Boolean).join("/")}`];
  main.replaceChildren(page[0](...page.slice(1)));
  restoreViewState(renderedRoute, main);
}

// An empty `errorMessage` means that the board is connected.
function renderConnection(errorMessage) {
  [connection.textContent, connection.className] = errorMessage ? ["Not connected", ""] : ["Live", "live"];
  if (connectionError.textContent !== errorMessage) connectionError.textContent = errorMessage;
  connectionError.hidden = !errorMessage;
}

async function refreshPage() {
  const refreshId = ++latestRefreshId;
  // The request is not cancelled: a suspended board answers it when it continues.
  const timeoutId = setTimeout(renderConnection, RESPONSE_TIMEOUT_MS, TIMEOUT_MESSAGE);
  try {
    const board = await getJson("board");
    renderHeader(board);
    const page = await loadCurrentPage(board);
    if (refreshId !== latestRefreshId) return;
    renderPage(page);
    evictUnusedResponses();
    renderConnection("");
  } catch (error) {
    if (!(error instanceof ApiError || error instanceof ConnectionError)) reportError(error);
    if (refreshId !== latestRefreshId) return;
    renderConnection(error instanceof ConnectionError ? error.message : "");
    if (!(error instanceof ConnectionError)) renderPage([renderEmptyState, error.message]);
  } finally {
    clearTimeout(timeoutId);
  }
}

search.value = loadSessionValue("filter") ?? "";
search.addEventListener("input", () => saveSessionValue("filter", search.value));
addEventListener("pagehide", () => renderedRoute && saveViewState(renderedRoute, main));
addEventListener("hashchange", refreshPage);
addEventListener("actioncompleted", refreshPage);
search.addEventListener("input", refreshPage);
for (;;) {
  await refreshPage();
  await new Promise((resolve) => setTimeout(resolve, document.hidden ? 5000 : 1000));
}
