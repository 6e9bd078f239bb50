// The one way that elements are made. A string always becomes text, never markup.

import { formatCount, formatDuration, formatValue } from "./format.js";

/** @import { Fields, Integer } from "./report.js" */
/** @typedef {Node | string | null | undefined | false} Child */

// Controls, and the marks that would make the text around them read backwards.
const UNPRINTABLE = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** @param {string} text */
export function printable(text) {
  return text.replace(UNPRINTABLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes A string is the class.
 * @param {...(Child | Child[])} children
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  if (typeof attributes === "object") {
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  } else if (attributes) {
    made.className = attributes;
  }
  for (const child of children.flat()) {
    if (child) made.append(typeof child === "string" ? printable(child) : child);
  }
  return made;
}

/**
 * @param {string | Record<string, string>} attributes
 * @param {() => void} press
 * @param {...Child} children
 */
export function button(attributes, press, ...children) {
  const made = element("button", attributes, ...children);
  made.type = "button";
  made.addEventListener("click", press);
  return made;
}

/**
 * @param {string} kind The class.
 * @param {string} title
 * @param {string} hint How to read it.
 * @param {...(Child | Child[])} children
 */
export function panel(kind, title, hint, ...children) {
  return element("section", `panel ${kind}`,
    element("h3", "", title), element("p", "hint", hint), ...children);
}

/**
 * Shows the view of one of the choices, with a menu of them if there are several.
 * @template {{name: string}} Choice
 * @param {string} label
 * @param {Choice[]} choices At least one.
 * @param {(choice: Choice) => HTMLElement} view Makes a panel.
 */
export function chooser(label, choices, view) {
  const shown = view(choices[0]);
  if (choices.length === 1) return shown;
  const menu = element("select", { "aria-label": label },
    choices.map((choice) => element("option", "", choice.name)));
  menu.addEventListener("change", () => {
    while (menu.nextSibling) menu.nextSibling.remove();
    shown.append(...view(choices[menu.selectedIndex]).childNodes);
  });
  shown.prepend(menu);
  return shown;
}

/**
 * Rounded, with every digit in its tooltip.
 * @param {Integer | null} ns
 */
export function durationText(ns) {
  if (ns === null) return formatDuration(ns);
  return element("data", { value: String(ns), title: `${formatCount(ns)} ns` }, formatDuration(ns));
}

/** @param {Fields} fields */
export function fieldList(fields) {
  return element("div", "fields", Object.entries(fields).flatMap(([name, value]) =>
    [element("span", "", element("span", "faint", `${name} = `), formatValue(value)), " "]));
}

/**
 * Fills `holder` with the first of the items, and returns a button that adds more while there are
 * any. So a report of 100,000 groups opens as fast as one of ten.
 * @template Item
 * @param {HTMLElement} holder
 * @param {Item[]} items
 * @param {number} first
 * @param {(item: Item, index: number) => Node} make
 */
export function fillGradually(holder, items, first, make) {
  const STEP = 200;
  let shown = 0;
  const more = button("more", () => show(STEP));
  /** @param {number} count */
  function show(count) {
    for (const item of items.slice(shown, shown + count)) holder.append(make(item, shown++));
    const left = items.length - shown;
    more.hidden = !left;
    more.textContent = `Show ${left > STEP ? `${STEP} of ` : ""}${formatCount(left)} more`;
  }
  holder.replaceChildren();
  show(first);
  return more;
}
