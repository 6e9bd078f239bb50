// One instance of a period, and each instance inside it.

import { track } from "../parts/bars.js";
import { durationText, element, fieldList, fillGradually } from "../parts/dom.js";
import { formatCount, formatDuration } from "../parts/format.js";
import { elapsed } from "../parts/report.js";
import { indentedName } from "./period_tree.js";
import { waterfallLine } from "./slowest.js";

/** @import { Ink } from "../parts/bars.js" */
/** @import { Instance } from "../parts/report.js" */

const INSTANCES_AT_FIRST = 30;

/**
 * @param {Instance} instance
 * @param {number} depth
 * @returns {{instance: Instance, depth: number}[]}
 */
function flattened(instance, depth) {
  const children = [...instance.children].sort((a, b) => elapsed(b.begin, a.begin));
  return [{ instance, depth }, ...children.flatMap((child) => flattened(child, depth + 1))];
}

/**
 * @param {Instance} top
 * @param {(name: string) => Ink} inkOf
 */
export function periodWaterfall(top, inkOf) {
  const whole = Number(top.duration);
  const lines = flattened(top, 0);
  const list = element("ol", "waterfall nested");
  const more = fillGradually(list, lines, INSTANCES_AT_FIRST, ({ instance, depth }) => {
    const { name, begin, end, duration } = instance;
    const [from, to, ink] = [elapsed(top.begin, begin), elapsed(top.begin, end), inkOf(name)];
    const title = `from ${formatDuration(from)} to ${formatDuration(to)}`;
    const captures = fieldList(instance.begin_captures);
    if (Object.keys(instance.end_captures).length) {
      captures.append(element("span", "faint", "at its end:"), " ",
        ...fieldList(instance.end_captures).childNodes);
    }
    return waterfallLine(indentedName({ name, ink }, depth), durationText(duration),
      [track([{ from: from / whole, to: to / whole, ink, title }]), captures]);
  });
  const unlisted = (top.descendants ?? 0) - (lines.length - 1);
  return element("div", "", list, more,
    unlisted > 0 && element("p", "hint", `${formatCount(unlisted)} more inside are not listed.`));
}
