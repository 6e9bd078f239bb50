// A period and those inside it: their figures and shares, and what became of their instances.

import { TOTAL_INK, bar, seriesInk, stacked, stateInk, swatched, track } from "../parts/bars.js";
import { panel } from "../parts/dom.js";
import { formatShare } from "../parts/format.js";
import { figureColumns, table } from "../parts/table.js";
import { countText } from "./funnel.js";

/** @import { Ink } from "../parts/bars.js" */
/** @import { Period, PeriodReport } from "../parts/report.js" */
/** @import { Column } from "../parts/table.js" */
/** @typedef {{name: string, ink: Ink, depth: number, main: boolean, figures: Period}} Member */

/**
 * Each outermost period with its descendants. --select may have left any of them out.
 * @param {Period[]} periods
 */
export function periodFamilies(periods) {
  /** @type {Member[][]} */
  const families = [];
  for (const period of periods) {
    const depth = periods.filter((other) => period.path.startsWith(`${other.path}/`)).length;
    if (!depth) families.push([]);
    const family = families[families.length - 1];
    const ink = depth ? seriesInk(family.length - 1) : TOTAL_INK;
    family.push({ name: period.name, ink, depth, main: !depth, figures: period });
  }
  return families;
}

/**
 * @param {{name: string, ink: Ink}} named
 * @param {number} depth
 */
export function indentedName({ name, ink }, depth) {
  const made = swatched(ink, name);
  made.style.paddingLeft = `${Math.min(depth, 8)}em`;
  return made;
}

/** @type {Column<Member>} */
const PERIOD_COLUMN = {
  title: "Period", kind: "name", cell: (member) => indentedName(member, member.depth),
};

/**
 * @param {Member[]} family
 * @param {PeriodReport["per_parent"]} pairs
 */
export function periodTreeView(family, pairs) {
  const [root] = family;
  /** @param {Member} member */
  function share({ name, main }) {
    const pair = pairs.find((other) => other.ancestor === root.name && other.name === name);
    return Number(main ? root.figures.total : pair?.all.time.total) / Number(root.figures.total);
  }
  /** @type {Column<Member>[]} */
  const shares = [
    { title: "share", kind: "number", cell: (member) => formatShare(share(member)) },
    { title: "", kind: "graphic", cell: (member) => bar(share(member) / longest, member.ink) },
  ];
  const longest = Math.max(...family.map(share).filter(Number.isFinite));
  const isNested = family.length > 1;
  return panel("tree", "Durations",
    isNested ? `A share is a period's time inside ${root.name}, against that of ${root.name}. ` +
      "Instances that overlap each count, so it can pass 100%." : "Of completed instances.",
    table([
      PERIOD_COLUMN,
      ...(isNested ? shares : []),
      ...figureColumns((/** @type {Member} */ member) => member.figures),
    ], family));
}

/** @param {Member[]} family */
export function periodFatesView(family) {
  const most = Math.max(...family.map((member) => member.figures.begun));
  /** @param {Member} member */
  const begunBar = ({ figures: { begun, count }, ink }) => track(stacked([
    { size: count, ink, title: "completed" },
    { size: begun - count, ink: stateInk("unknown"), title: "the rest" },
  ], 0, begun / most));
  /**
   * @param {string} title
   * @param {"count" | import("../parts/report.js").Fate} key
   * @returns {Column<Member>}
   */
  const counted = (title, key) =>
    ({ title, kind: "number", cell: (member) => countText(member.figures[key]) });
  const rare = /** @type {const} */ (["filtered", "forgotten"])
    .filter((key) => family.some((member) => member.figures[key]));

  return panel("fates", "Instances",
    "The figures cover those completed. One is unfinished if the trace ended first, " +
    "and cut off if its parent did.",
    table([
      PERIOD_COLUMN,
      counted("begun", "begun"),
      { title: "", kind: "graphic", cell: begunBar },
      counted("completed", "count"),
      counted("unfinished", "unfinished"),
      counted("cut\u00a0off", "cut_off"),
      ...rare.map((key) => counted(key, key)),
    ], family));
}
