// What a reader sees first: the main figures, and anything that puts them in doubt.

import { durationText, element } from "../parts/dom.js";
import { formatCount } from "../parts/format.js";

/** @import { Figures } from "../parts/report.js" */

/**
 * @param {Figures} figures
 * @param {string} counted What `count` is the number of.
 */
export function headlineView(figures, counted) {
  /**
   * @param {string} name
   * @param {Node | string} value
   */
  const tile = (name, value) =>
    element("div", "", element("dt", "", name), element("dd", "", value));
  return element("dl", "headline",
    tile(counted, formatCount(figures.count)),
    /** @type {const} */ (["p50", "p90", "p99", "p99.9", "max"]).map((name) =>
      tile(name, durationText(figures[name]))));
}

/** @param {string[]} notes */
export function notesView(notes) {
  return notes.length ? element("ul", { class: "notes", "aria-label": "Warnings" },
    notes.map((note) => element("li", note.includes("\n") ? "lines" : "", note))) : null;
}
