// Elements. Whatever comes from a profile enters the page as a text node.

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const span = (className, ...children) => element("span", className, ...children);

function gauge(fraction, className = "") {
  const fill = element("i", className);
  fill.style.width = `${100 * Math.min(fraction || 0, 1)}%`;
  return fill;
}

function legend(id, entries) {
  byId(id).replaceChildren(
    ...entries.map(([colour, text]) => {
      const swatch = element("i");
      swatch.style.background = colour;
      return span("", swatch, text);
    }),
  );
}

// `key` tells replaceKeepingFocus() which new button takes the place of an old one.
function button(key, action, ...children) {
  const made = element("button", "", ...children);
  made.type = "button";
  made.dataset.key = key;
  made.addEventListener("click", action);
  return made;
}

function replaceKeepingFocus(parent, children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...children);
  [...parent.querySelectorAll("button")].find((made) => made.dataset.key === key)?.focus();
}

// Buttons of which one is pressed. A choice has a `key`, a `title` and perhaps a `count`.
function drawChoices(id, choices, chosen, choose) {
  replaceKeepingFocus(
    byId(id),
    choices.map(({ key, title, count }) => {
      const made = button(key, () => choose(key), title);
      if (count !== undefined) made.append(" ", span("muted", formatCount(count)));
      made.setAttribute("aria-pressed", key === chosen);
      return made;
    }),
  );
}
