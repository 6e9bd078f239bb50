// Colours, and the bars that are drawn in them. A colour is never the only sign of anything: a
// name or a place in a list goes with it.

import { element } from "./dom.js";

/** @typedef {{color: string, dash: number[]}} Ink */
/** @typedef {{from: number, to: number, ink: Ink, title?: string}} Piece Places are 0 to 1. */

// They stay apart for the common kinds of colour blindness, on white and on near black.
const SERIES_COLORS = ["#1680c4", "#ee7733", "#009988", "#33bbee", "#cc3311", "#9aa0aa"];
const SERIES_DASHES = [[], [7, 4], [2, 3], [10, 3, 2, 3], [14, 7]];

/** @type {Ink} */
export const TOTAL_INK = { color: "#ee3377", dash: [] };

/** @type {Record<string, string>} */
const STATE_COLORS = {
  queued: "#8a63d2",
  running: "#44aa77",
  runnable: "#ddaa33",
  blocked: "#aa4455",
  fault: "#77aadd",
  interrupt: "#88882a",
};

/**
 * @param {number} index
 * @returns {Ink}
 */
export function seriesInk(index) {
  const round = Math.floor(index / SERIES_COLORS.length);
  return {
    color: SERIES_COLORS[index % SERIES_COLORS.length],
    dash: SERIES_DASHES[round % SERIES_DASHES.length],
  };
}

/**
 * @param {string} state
 * @returns {Ink}
 */
export function stateInk(state) {
  return { color: STATE_COLORS[state] ?? "#9aa0aa88", dash: [] };
}

/**
 * @param {string} kind
 * @param {Ink} ink
 */
function inked(kind, ink) {
  const made = element("span", ink.dash.length ? `${kind} hatched` : kind);
  made.style.backgroundColor = ink.color;
  return made;
}

/**
 * @param {Ink} ink
 * @param {string} name
 */
export function swatched(ink, name) {
  return element("span", "swatched", inked("swatch", ink), element("span", "", name));
}

/**
 * A piece of no length is a hairline, and one that runs backwards is an outline.
 * @param {Piece[]} pieces
 * @param {string} kind
 */
export function track(pieces, kind = "") {
  /** @param {number} place */
  const clamp = (place) => Math.min(Math.max(place || 0, 0), 1);
  return element("span", { class: `track ${kind}`, "aria-hidden": "true" }, pieces.map((piece) => {
    const [from, to] = [clamp(piece.from), clamp(piece.to)];
    const made = inked(to < from ? "piece backwards" : "piece", piece.ink);
    made.style.borderColor = piece.ink.color;
    made.style.left = `min(${100 * Math.min(from, to)}%, 100% - 2px)`;
    made.style.width = `${100 * Math.abs(to - from)}%`;
    if (piece.title) made.title = piece.title;
    return made;
  }));
}

/**
 * @param {number} share
 * @param {Ink} ink
 */
export function bar(share, ink) {
  return track(share > 0 ? [{ from: 0, to: share, ink }] : []);
}

/**
 * Lays the parts that are above 0 end to end, from `from` to `to`.
 * @param {{size: number, ink: Ink, title: string}[]} parts
 * @returns {Piece[]}
 */
export function stacked(parts, from = 0, to = 1) {
  const shown = parts.filter((part) => part.size > 0);
  const scale = (to - from) / shown.reduce((sum, part) => sum + part.size, 0);
  let place = from;
  return shown.map(({ size, ink, title }) =>
    ({ from: place, to: (place += size * scale), ink, title }));
}
