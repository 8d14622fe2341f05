// Returns, for each of `elements`, whether it meets the condition and a description of what was observed.
// `kind`, `name` and `value` are data: nothing from an issue is evaluated as script.
(elements, { kind, name, value }) => {
  const normalizeText = (text) => text.replace(/\s+/g, " ").trim();
  const readText = (element) => normalizeText(element.innerText ?? element.textContent);
  const formatElement = (element) =>
    element.localName + (element.id ? `#${element.id}` : [...element.classList].map((item) => `.${item}`).join(""));

  // Returns why `element` cannot be seen, or "" if it can.
  const findHiddenCause = (element) => {
    if (getComputedStyle(element).display === "contents") {
      return [...element.children].some((child) => !findHiddenCause(child)) ? "" : "no visible child";
    }
    if (!element.checkVisibility()) return "not rendered, as with display: none";
    if (!element.checkVisibility({ visibilityProperty: true })) return "visibility: hidden";
    if (!element.checkVisibility({ opacityProperty: true })) return "opacity: 0";
    const box = element.getBoundingClientRect();
    if (!box.width || !box.height) return "zero width or height";
    const isLeftOfPage = box.right + scrollX <= 0 && getComputedStyle(document.body).direction === "ltr";
    if (isLeftOfPage || box.bottom + scrollY <= 0) return "outside the page";
    const clippingAncestor = findClippingAncestor(element, box);
    return clippingAncestor ? `clipped by ${formatElement(clippingAncestor)}` : "";
  };

  // Returns the ancestor whose hidden overflow excludes all of `box`, the bounding box of `element`.
  const findClippingAncestor = (element, box) => {
    for (let child = element; child.parentElement; child = child.parentElement) {
      const parent = child.parentElement;
      if (/absolute|fixed/.test(getComputedStyle(child).position) || parent === document.body) break;
      const { overflowX, overflowY, display } = getComputedStyle(parent);
      if (display === "inline" || display === "contents") continue;
      if (/auto|scroll/.test(overflowX + overflowY)) break;
      const clip = parent.getBoundingClientRect();
      const isOutsideX = Math.min(box.right, clip.right) <= Math.max(box.left, clip.left);
      const isOutsideY = Math.min(box.bottom, clip.bottom) <= Math.max(box.top, clip.top);
      if ((overflowX !== "visible" && isOutsideX) || (overflowY !== "visible" && isOutsideY)) return parent;
    }
    return null;
  };

  const isPainted = (element) => {
    const style = getComputedStyle(element);
    const hasBackground = !/^rgba\(.*, 0\)$/.test(style.backgroundColor) || style.backgroundImage !== "none";
    const hasText = [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
    const isMedia = element.matches("img, svg, canvas, video, iframe");
    return (hasBackground || hasText || isMedia) && element.checkVisibility({ opacityProperty: true });
  };

  // Scrolls to `element`, and returns an element that is painted over one of nine points in it.
  const findCoveringElement = (element) => {
    const originalScroll = { left: scrollX, top: scrollY, behavior: "instant" };
    const sheet = new CSSStyleSheet(); // hit testing ignores an element with `pointer-events: none`
    sheet.replaceSync("*, ::before, ::after { pointer-events: auto !important }");
    document.adoptedStyleSheets.push(sheet);
    element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
    const fractions = [0.5, 0.15, 0.85];
    const elementsAbove = fractions.flatMap((x) =>
      fractions.flatMap((y) => {
        const stack = element.getRootNode().elementsFromPoint(box.left + box.width * x, box.top + box.height * y);
        return stack.slice(0, Math.max(stack.indexOf(element), 0));
      }),
    );
    document.adoptedStyleSheets.pop();
    scrollTo(originalScroll);
    return elementsAbove.find((other) => !element.contains(other) && (other.contains(element) || isPainted(other)));
  };

  // Returns `value` in the form of a computed value, such as rgb(255, 0, 0) for red.
  const normalizeCssValue = () => {
    if (name === "font-weight") return { normal: "400", bold: "700" }[value] ?? value;
    if (!/(color|fill|stroke)$/.test(name) || !CSS.supports("color", value)) return value;
    const probe = document.documentElement.appendChild(document.createElement("span"));
    probe.style.setProperty("color", value, "important");
    const { color } = getComputedStyle(probe);
    probe.remove();
    return color;
  };

  const formatValue = (element, text) => (element.type === "password" && text ? "***" : text);
  const describeState = (isMet, metText, unmetText) => [isMet, isMet ? metText : unmetText];
  const observers = {
    visible: (element, hiddenCause) => describeState(!hiddenCause, "visible", `hidden (${hiddenCause})`),
    enabled: (element) =>
      describeState(!element.matches(":disabled") && !element.closest("[aria-disabled=true]"), "enabled", "disabled"),
    checked: (element) => describeState(element.matches(":checked, [aria-checked=true]"), "checked", "unchecked"),
    focused: (element) => describeState(element.getRootNode().activeElement === element, "focused", "not focused"),
    "in-viewport": (element) => {
      const { left, top, right, bottom } = element.getBoundingClientRect();
      const isInside = left > -1 && top > -1 && right < innerWidth + 1 && bottom < innerHeight + 1;
      const [x1, y1, x2, y2] = [left, top, right, bottom].map(Math.round);
      return [isInside, `from (${x1}, ${y1}) to (${x2}, ${y2}) in a viewport of ${innerWidth}x${innerHeight}`];
    },
    covered: (element) => {
      const other = findCoveringElement(element);
      return [Boolean(other), other ? `covered by ${formatElement(other)}` : "not covered"];
    },
    truncated: (element) => {
      const { scrollWidth, scrollHeight, clientWidth, clientHeight } = element;
      const isClippedVertically = getComputedStyle(element).overflowY !== "visible" && scrollHeight > clientHeight + 1;
      const description = `content of ${scrollWidth}x${scrollHeight} in a box of ${clientWidth}x${clientHeight}`;
      return [scrollWidth > clientWidth + 1 || isClippedVertically, description];
    },
    empty: (element) => {
      const text = element.matches("input, textarea") ? element.value : readText(element);
      return [!text, `text "${formatValue(element, text)}"`];
    },
    text: (element) => [readText(element) === normalizeText(value), `text "${readText(element)}"`],
    contains: (element) => [readText(element).includes(normalizeText(value)), `text "${readText(element)}"`],
    value: (element) => [
      "value" in element && String(element.value) === value,
      `value "${formatValue(element, element.value ?? "")}"`,
    ],
    attribute: (element) => {
      const actual = element.getAttribute(name);
      if (actual === null) return [false, `no attribute ${name}`];
      const text = name.toLowerCase() === "value" ? formatValue(element, actual) : actual;
      return [value === null || actual === value, `attribute ${name} "${text}"`];
    },
    class: (element) => [element.classList.contains(value), `class "${element.classList}"`],
    css: (element) => {
      const actual = getComputedStyle(element).getPropertyValue(name).trim();
      return [actual === normalizeCssValue() || (value === "0" && actual === "0px"), `css ${name} ${actual}`];
    },
  };

  return elements.map((element) => {
    const hiddenCause = findHiddenCause(element);
    const [isMet, description] = observers[kind](element, hiddenCause);
    return { is_met: isMet, description, hidden_cause: hiddenCause };
  });
}
