// Why flows were slow: the slowest 1% together, and one flow part by part.

import { bar, stateInk, swatched } from "../parts/bars.js";
import { button, durationText, element, panel } from "../parts/dom.js";
import { formatHop, formatShare } from "../parts/format.js";
import { table } from "../parts/table.js";

/** @import { Cause, Flow, WhyPart } from "../parts/report.js" */

const WHY_AT_FIRST = 5;

/** @type {Record<string, string>} */
const STATE_MEANINGS = {
  queued: "The thread was at work on other flows",
  running: "On a CPU",
  runnable: "Waiting for a CPU",
  blocked: "Asleep",
  fault: "In page faults",
  interrupt: "In an interrupt",
  unknown: "The trace lacks the events to tell",
};

/** @param {{state: string}} part */
function stateName({ state }) {
  return swatched(stateInk(state), state);
}

/** @param {Flow} flow */
export function causesView({ causes }) {
  if (!causes?.length) return null;
  /** @param {Cause} cause */
  const meaning = (cause) => [
    STATE_MEANINGS[cause.state],
    cause.main_hop && element("div", "faint", `Most in ${formatHop(cause.main_hop)}`),
  ];
  return panel("causes", "Causes", "Where the time of the slowest 1% of flows went.",
    table([
      { title: "State", kind: "name", cell: stateName },
      { title: "share", kind: "number", cell: (cause) => formatShare(cause.share) },
      { title: "", kind: "graphic", cell: (cause) => bar(cause.share, stateInk(cause.state)) },
      { title: "", kind: "prose", cell: meaning },
    ], causes));
}

/**
 * @param {WhyPart[]} why
 * @param {(rank: number) => void} [reveal] Shows another of the slowest flows.
 */
export function whyView(why, reveal) {
  /** @param {WhyPart} part */
  function detail(part) {
    const rank = part.ahead?.rank;
    return [
      element("div", "", formatHop(part)),
      element("div", "faint", part.detail, " ",
        rank && reveal ? button("link", () => reveal(rank), `Show #${rank}`) : null),
    ];
  }
  const whole = why.reduce((sum, part) => sum + Math.abs(Number(part.duration)), 0);
  const first = why.filter((part) => Math.abs(Number(part.duration)) >= whole / 100).length;
  return element("div", "why", table([
    { title: "Why", kind: "name", cell: stateName },
    { title: "time", kind: "number", cell: (part) => durationText(part.duration) },
    { title: "", kind: "prose", cell: detail },
  ], why, { first: Math.min(first, WHY_AT_FIRST) }));
}
