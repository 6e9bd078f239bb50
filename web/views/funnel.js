// How many chains got as far as each stage.

import { TOTAL_INK, seriesInk, track } from "../parts/bars.js";
import { element, panel } from "../parts/dom.js";
import { formatCount } from "../parts/format.js";
import { table } from "../parts/table.js";

/** @import { Flow, Stage } from "../parts/report.js" */

/** @param {number} count */
export function countText(count) {
  return element("span", count ? "" : "faint", formatCount(count));
}

/** @param {Flow} flow */
export function funnelView({ stages }) {
  const most = Math.max(...stages.map((stage) => stage.reached));
  /** @param {Stage} stage */
  function reachedBar({ reached, stopped }) {
    const continued = (reached - stopped) / most;
    return track([
      { from: 0, to: continued, ink: TOTAL_INK, title: "went on" },
      { from: continued, to: reached / most, ink: seriesInk(5), title: "stopped" },
    ].filter((piece) => piece.to > piece.from));
  }
  return panel("funnel", "Funnel",
    "The grey part stopped at its stage. Unmatched events found no chain.",
    table([
      { title: "Stage", kind: "name", cell: (stage) => element("div", "", stage.label) },
      { title: "reached", kind: "number", cell: (stage) => countText(stage.reached) },
      { title: "", kind: "graphic", cell: reachedBar },
      { title: "stopped", kind: "number", cell: (stage) => countText(stage.stopped) },
      { title: "unmatched", kind: "number", cell: (stage) => countText(stage.unmatched) },
    ], stages));
}
