"""Takes a screenshot in which password inputs and the elements that show a secret are covered."""

lazy from collections.abc import Iterator
lazy from pathlib import Path

lazy from playwright.sync_api import Frame, Locator, Page

lazy from camel_kit_verify.masking.secret_masker import SecretMasker

_MAX_ELEMENT_TEXT_LENGTH = 4000
# Returns the text nodes, and the whole text of each element that has several children, as markup can split a secret.
_READ_TEXTS_SCRIPT = """(elements, maxLength) => {
  const nodes = elements.flatMap((element) => [...element.childNodes, ...(element.shadowRoot?.childNodes ?? [])]);
  const nodeTexts = nodes.filter((node) => node.nodeType === Node.TEXT_NODE).map((node) => node.data);
  const elementTexts = elements
    .filter((element) => element.childNodes.length > 1)
    .map((element) => element.textContent)
    .filter((text) => text.length <= maxLength);
  return [nodeTexts, elementTexts].map((texts) => [...new Set(texts.map((text) => text.trim()))]);
}"""
_READ_FIELDS_SCRIPT = """(fields) => fields.map((field) =>
  [field.value, field.placeholder ?? "", ...[...(field.options ?? [])].map((option) => option.label)])"""
# Playwright's mask covers only the bounding box of an element, which a long text overflows.
_HIDE_TEXT_SCRIPT = """(elements) => elements.forEach((element) =>
  element.style.setProperty("-webkit-text-fill-color", "transparent", "important"))"""


def save_masked_screenshot(page: Page, path: Path, masker: SecretMasker) -> None:
    """Save a screenshot of the whole `page` as `path`, covering what `masker` detects in any of its frames."""
    loaded_frames = (frame for frame in page.frames if frame.url)  # an evaluation would wait for a lazy frame forever
    locators = [locator for frame in loaded_frames for locator in _locate_secrets(frame, masker)]
    for locator in locators:
        locator.evaluate_all(_HIDE_TEXT_SCRIPT)
    page.screenshot(path=path, full_page=True, mask=locators)


def _locate_secrets(frame: Frame, masker: SecretMasker) -> Iterator[Locator]:
    yield frame.locator("input[type=password]")
    fields = frame.locator("input, textarea, select")
    for index, texts in enumerate(fields.evaluate_all(_READ_FIELDS_SCRIPT)):
        if any(masker.mask_text(text) != text for text in texts):
            yield fields.nth(index)
    elements = frame.locator("body, body :not(script, style)")
    node_texts, element_texts = elements.evaluate_all(_READ_TEXTS_SCRIPT, _MAX_ELEMENT_TEXT_LENGTH)
    secret_texts = [text for text in node_texts if masker.mask_text(text) != text]
    for text in sorted(element_texts, key=len):  # a descendant precedes its ancestors
        remainder = text
        for secret_text in reversed(secret_texts):
            remainder = remainder.replace(secret_text, "")
        if masker.contains_known_secret(remainder):
            secret_texts.append(text)
    yield from map(frame.get_by_text, secret_texts)
