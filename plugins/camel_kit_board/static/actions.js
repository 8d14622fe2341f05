// A run's open question, and the buttons that answer, resume or abort it.

import { postJson } from "./api.js";
import { html, renderCode, renderNotice } from "./components.js";
import { loadSessionValue, saveSessionValue } from "./view-state.js";

let lastError = { key: "", message: "" }; // it survives a redraw, and ends with the next action or question

const getQuestionKey = (run) => `${run.id}/${run.question?.id}`;

export function renderActionError(run) {
  const message = lastError.key === getQuestionKey(run) && lastError.message;
  return html("p", { id: "action-error", role: "alert", class: "notice error", hidden: !message && "" }, message);
}

function showActionError(run, message) {
  lastError = { key: getQuestionKey(run), message };
  const element = renderActionError(run);
  document.querySelector(`[data-run-id="${run.id}"] #action-error`)?.replaceWith(element);
  element.scrollIntoView({ block: "nearest" });
}

export function renderActionButton(run, label, action, getFields, style = "") {
  async function onclick(event) {
    if (action === "abort" && !confirm("Abort this run? It cannot be resumed.")) return;
    event.target.disabled = true;
    showActionError(run, "");
    await postJson(`runs/${run.id}/${action}`, getFields()).catch((error) => showActionError(run, error.message));
    event.target.disabled = false;
    dispatchEvent(new Event("actioncompleted"));
  }
  // The key includes the question, so that a key press cannot answer the next question unseen.
  return html("button", { class: style, "data-focus-key": `${getQuestionKey(run)}/${label}`, onclick }, label);
}

function renderTextInput(run) {
  const { options, textOptions } = run.question;
  const key = `text ${getQuestionKey(run)}`;
  const labels = options.filter((option) => textOptions.includes(option.id)).map((option) => `"${option.label}"`);
  const attributes = {
    rows: 2,
    placeholder: textOptions.includes("") ? "Your own words, if any" : `Your own words, for ${labels.join(" or ")}`,
    "aria-label": "Your own words",
    "data-focus-key": key,
    oninput: (event) => saveSessionValue(key, event.target.value),
  };
  return html("textarea", attributes, loadSessionValue(key));
}

// An indented line belongs to a diff or a log.
const renderLine = (line) => (line.startsWith("    ") ? renderCode(line) : line);

export function renderQuestionPanel(run) {
  const { id, text, options, blocker, textOptions } = run.question;
  const textInput = textOptions.length > 0 && renderTextInput(run);
  const renderAnswerButton = (option) => {
    const getFields = () => ({ question: id, option: option.id, text: textInput ? textInput.value : "" });
    return renderActionButton(run, option.label, "answer", getFields, option.id === "approve" ? "primary" : "");
  };
  return html(
    "section",
    { class: `panel question ${blocker ? "error" : "warning"}` },
    html("h2", {}, { Approval: "Needs your approval", Blocked: "Blocked" }[run.badge] ?? "Needs your answer"),
    html("p", { class: "text", "data-state-key": `question ${id}` }, text.split(/(?<=\n)/).map(renderLine)),
    run.modifiedInputs.map((path) =>
      renderNotice(
        "warning",
        `${path} was modified after this question, and this page does not show the change yet. `,
        "If its text differs, your answer only imports it, and the run asks again.",
      ),
    ),
    textInput,
    html(
      "div",
      { class: "buttons" },
      options.filter((option) => option.id !== "abort").map(renderAnswerButton),
      textOptions.includes("") && !blocker && renderAnswerButton({ id: "", label: "Answer in words" }),
    ),
    renderActionError(run),
    run.native && html("p", { class: "muted" }, "After you answer, tell your agent to resume the run."),
  );
}
