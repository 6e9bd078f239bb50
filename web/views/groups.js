// The figures for each value of --group-by.

import { seriesInk } from "../parts/bars.js";
import { element, panel } from "../parts/dom.js";
import { formatCount, formatCounted, formatValue } from "../parts/format.js";
import { figureColumns, table } from "../parts/table.js";
import { curvesView } from "./curves.js";

/** @import { Fields, Figures } from "../parts/report.js" */

/**
 * @typedef {object} Group
 * @property {Fields} key
 * @property {Figures} figures
 * @property {(length: number) => Node} meanBar Draws the mean, at a length from 0 to 1.
 */

const GROUP_CURVES = 6;

/**
 * @param {Group[]} groups At least one.
 * @param {string} title
 * @param {string} barTitle
 * @param {Node[]} [barKey] What the colours of the bars mean.
 */
export function groupsView(groups, title, barTitle, barKey) {
  const sorted = [...groups].sort((a, b) => Number(b.figures.p99) - Number(a.figures.p99));
  const longest = groups.reduce((most, group) => Math.max(most, Number(group.figures.mean)), 0);
  const names = [...new Set(groups.flatMap((group) => Object.keys(group.key)))];
  const fields = names.join(", ");
  /** @param {Group} group */
  const nameOf = (group) => names.map((name) =>
    (Object.hasOwn(group.key, name) ? formatValue(group.key[name]) : "–")).join(", ");
  const drawn = sorted.slice(0, GROUP_CURVES);

  return panel("groups", `${title} by ${fields}`,
    `${formatCounted(groups.length, "group")}, the worst p99 first` +
    `${drawn.length < groups.length ? `, with curves for ${drawn.length}` : ""}. ` +
    "A heading sorts by its column.",
    table([
      { title: fields, kind: "name", cell: (group) => element("div", "", nameOf(group)) },
      {
        title: "count",
        kind: "number",
        cell: (group) => formatCount(group.figures.count),
        size: (group) => group.figures.count,
      },
      ...figureColumns((/** @type {Group} */ group) => group.figures),
      {
        title: barTitle,
        kind: "graphic",
        cell: (group) => group.meanBar(Number(group.figures.mean) / longest),
      },
    ], sorted, { first: 12, sortable: true }),
    barKey && element("div", "bar-key", barKey),
    curvesView(drawn.map((group, index) =>
      ({ name: nameOf(group), ink: seriesInk(index), figures: group.figures }))));
}
