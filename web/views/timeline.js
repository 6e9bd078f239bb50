// Latency over time: each slice's median, p99 and maximum, and the slowest where they began.

import { TOTAL_INK, seriesInk } from "../parts/bars.js";
import { chart } from "../parts/chart.js";
import { button } from "../parts/dom.js";
import { formatCounted, formatDuration, formatTick, formatTime } from "../parts/format.js";
import { elapsed } from "../parts/report.js";

/** @import { Integer, Timeline } from "../parts/report.js" */
/** @typedef {{rank: number, begin: Integer, duration: Integer, reveal: () => void}} Outlier */

const MOST_MARKS = 10;

/** @param {Timeline} timeline */
export function timelineHint(timeline) {
  return `Slices of ${formatDuration(timeline.width)}, from ${formatTime(timeline.begin)}.`;
}

/**
 * @param {Timeline} timeline
 * @param {string} noun What it counts.
 * @param {Outlier[]} outliers
 */
export function timelineView({ begin, width, slices }, noun, outliers) {
  const step = Number(width);
  /** @param {1 | 2 | 3} figure */
  const column = (figure) => slices.map((slice) => slice?.[figure] ?? null);
  const maxima = column(3);
  const worst = maxima.reduce((/** @type {number} */ found, max, index) =>
    ((max ?? -Infinity) > (maxima[found] ?? -Infinity) ? index : found), 0);
  // Lines through a few scattered slices would be only splinters.
  const line = slices.filter(Boolean).length > slices.length / 2 ? 1.5 : 0;

  return chart({
    label: "Duration over time",
    xs: slices.map((_, index) => (index + 0.5) * step),
    range: [0, slices.length * step],
    axis: {
      space: 80,
      incrs: Array.from({ length: 20 }, (_, decade) => [1, 2, 5].map((n) => n * 10 ** decade))
        .flat(),
      values: (_, splits) => splits.map(formatTick),
    },
    lines: [
      { name: "max", ink: TOTAL_INK, durations: maxima, width: 0 },
      // Of fewer than 100, p99 is the maximum.
      ...(slices.some((slice) => slice && slice[0] >= 100)
        ? [{ name: "p99", ink: seriesInk(3), durations: column(2), width: line }] : []),
      { name: "p50", ink: seriesInk(0), durations: column(1), width: line },
    ],
    marks: outliers.slice(0, MOST_MARKS).map(({ rank, duration, reveal, ...outlier }) => ({
      x: elapsed(begin, outlier.begin),
      duration,
      node: button({ class: "mark", title: `Slowest #${rank}: ${formatDuration(duration)}` },
        reveal),
    })),
    rest: worst,
    describe: (index) => `${index === worst ? "The worst slice, at" : "At"} ` +
      `${formatDuration(index * step)}: ${formatCounted(slices[index]?.[0] ?? 0, noun)}`,
  });
}
