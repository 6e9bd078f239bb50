// The list of the slowest, each of which opens to show its waterfall.

import { durationText, element, fillGradually, panel } from "../parts/dom.js";
import { formatCount, formatSeconds, formatTime } from "../parts/format.js";

/** @import { Child } from "../parts/dom.js" */
/** @import { Integer } from "../parts/report.js" */

const SLOWEST_AT_FIRST = 20;

/**
 * Returns the panel, and a function that brings one entry into view. Ranks count from 1.
 * @template {{begin: Integer, duration: Integer}} Slow
 * @param {Slow[]} top
 * @param {object} parts
 * @param {string} parts.title
 * @param {string} parts.hint
 * @param {(slow: Slow, length: number) => Node} parts.strip Draws it at a length from 0 to 1.
 * @param {(slow: Slow) => Child} parts.tag
 * @param {(slow: Slow, reveal: (rank: number) => void) => Child[]} parts.body
 */
export function slowestView(top, { title, hint, strip, tag, body }) {
  /**
   * @param {Slow} slow
   * @param {number} index
   */
  function entry(slow, index) {
    return element("details", index ? {} : { open: "" },
      element("summary", "",
        element("span", "rank", `#${index + 1}`),
        element("strong", "", durationText(slow.duration)),
        strip(slow, Number(slow.duration) / Number(top[0].duration)),
        element("span", "tag", tag(slow)),
        element("span", "when", formatTime(slow.begin))),
      element("div", "opened", body(slow, reveal),
        element("p", "hint exact", `${formatCount(slow.duration)} ns in all. `,
          "To see what else happened meanwhile: ",
          element("code", "", `eosin print TRACE --begin ${formatSeconds(slow.begin)} `,
            `--end ${formatSeconds(BigInt(slow.begin) + BigInt(slow.duration))}`))));
  }

  /** @param {number} rank */
  function reveal(rank) {
    while (list.children.length < rank && !more.hidden) more.click();
    const found = list.children[rank - 1];
    found?.setAttribute("open", "");
    found?.querySelector("summary")?.focus({ preventScroll: true });
    found?.scrollIntoView({ block: "nearest" });
  }

  const list = element("div", "");
  const more = fillGradually(list, top, SLOWEST_AT_FIRST, entry);
  return { node: top.length ? panel("slowest", title, hint, list, more) : null, reveal };
}

/**
 * One line of a waterfall.
 * @param {Child | Child[]} name
 * @param {Child | Child[]} time
 * @param {Child[]} drawing Its tracks and fields.
 */
export function waterfallLine(name, time, drawing) {
  return element("li", "",
    element("div", "name", name), element("div", "number", time), element("div", "lane", drawing));
}
