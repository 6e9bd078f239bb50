// A table that scrolls sideways where it must, and can be sorted by its figures.

import { button, durationText, element, fillGradually } from "./dom.js";

/** @import { Child } from "./dom.js" */
/** @import { Figures } from "./report.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {"name" | "number" | "graphic" | "prose"} kind
 * @property {(row: Row) => Child | Child[]} cell
 * @property {(row: Row) => number} [size] What to sort by.
 */

/**
 * @template Row
 * @param {(row: Row) => Figures} figuresOf
 * @returns {Column<Row>[]}
 */
export function figureColumns(figuresOf) {
  return /** @type {const} */ (["min", "p50", "p90", "p99", "p99.9", "max", "mean"]).map(
    (name) => ({
      title: name,
      kind: "number",
      cell: (row) => durationText(figuresOf(row)[name]),
      size: (row) => Number(figuresOf(row)[name] ?? -Number.MAX_VALUE),
    }));
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {{first?: number, sortable?: boolean, footer?: Row}} options
 */
export function table(columns, rows, { first = 100, sortable = false, footer } = {}) {
  /** @param {Row} row */
  const line = (row) => element("tr", "", columns.map((column) =>
    element("td", column.kind, column.cell(row))));
  const body = element("tbody", "");
  let more = fillGradually(body, rows, first, line);

  /**
   * @param {HTMLElement} heading
   * @param {(row: Row) => number} size
   */
  function sort(heading, size) {
    const sign = heading.getAttribute("aria-sort") === "descending" ? 1 : -1;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const sorted = [...rows].sort((a, b) => sign * (size(a) - size(b)));
    more.replaceWith(more = fillGradually(body, sorted, first, line));
  }

  const headings = columns.map(({ title, kind, size }) => {
    const heading = element("th", { scope: "col", class: kind }, !(sortable && size) && title);
    if (sortable && size) heading.append(button("", () => sort(heading, size), title));
    return heading;
  });
  return element("div", "",
    element("div", "scrolls", element("table", "",
      element("thead", "", element("tr", "", headings)),
      body,
      footer && element("tfoot", "", line(footer)))),
    more);
}
