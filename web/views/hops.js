// Each hop's figures, and its share of the time.

import { TOTAL_INK, bar, seriesInk, stacked, swatched, track } from "../parts/bars.js";
import { panel } from "../parts/dom.js";
import { formatHop, formatShare } from "../parts/format.js";
import { figureColumns, table } from "../parts/table.js";

/** @import { Flow, Hop } from "../parts/report.js" */
/** @import { Distribution } from "./curves.js" */

/**
 * The total, and then each hop.
 * @param {Flow} flow
 * @returns {Distribution[]}
 */
export function flowDistributions({ total, hops }) {
  return [
    { name: "total", ink: TOTAL_INK, figures: total, main: true },
    ...hops.map((hop, index) => ({ name: formatHop(hop), ink: seriesInk(index), figures: hop })),
  ];
}

/**
 * The hops' means, end to end.
 * @param {Hop[]} hops
 */
export function hopStack(hops, length = 1) {
  return track(stacked(hops.map((hop, index) =>
    ({ size: Number(hop.mean), ink: seriesInk(index), title: formatHop(hop) })), 0, length));
}

/** @param {Flow} flow */
export function hopsView(flow) {
  const [total, ...hops] = flowDistributions(flow);
  const whole = Number(flow.total.mean);
  /** @param {Distribution} row */
  const share = (row) => (whole > 0 ? Number(row.figures.mean) / whole : NaN);
  return panel("hops", "Hops", "A hop's share is its part of the time of all complete flows.",
    table([
      { title: "Hop", kind: "name", cell: (row) => swatched(row.ink, row.name) },
      { title: "share", kind: "number", cell: (row) => formatShare(share(row)) },
      {
        title: "",
        kind: "graphic",
        cell: (row) => (row.main ? hopStack(flow.hops) : bar(share(row), row.ink)),
      },
      ...figureColumns((/** @type {Distribution} */ row) => row.figures),
    ], hops, { footer: total }));
}
