// A logarithmic scale of durations, which has a place at its foot for those of 0 or less.

import { formatTick } from "./format.js";

/** @import { Integer } from "./report.js" */

const ROUND_STEPS = [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [1]];
const MOST_TICKS = 8;

/**
 * Round numbers from at or below `least` to at or above `greatest`.
 * @param {number} least
 * @param {number} greatest
 * @param {number[]} steps
 */
function roundNumbers(least, greatest, steps) {
  const all = Array.from({ length: 20 }, (_, decade) => steps.map((step) => step * 10 ** decade))
    .flat().filter(Number.isInteger);
  const first = all.filter((value) => value <= least).length - 1;
  const last = all.findIndex((value) => value >= greatest);
  return all.slice(first, Math.max(first + 1, last) + 1);
}

/** @param {Integer[]} durations All that will be placed on it. */
export function logScale(durations) {
  const positive = durations.map(Number).filter((duration) => duration > 0).sort((a, b) => a - b);
  const choices = ROUND_STEPS.map((steps) =>
    roundNumbers(positive[0] ?? 1, positive.at(-1) ?? 1, steps));
  const rounds = choices.find((ticks) => ticks.length <= MOST_TICKS) ?? choices[choices.length - 1];
  const every = Math.ceil(rounds.length / (MOST_TICKS + 2));
  const ticks = rounds.filter((_, index) => index % every === 0)
    .map((ns) => ({ place: Math.log10(ns), label: formatTick(ns) }));

  const top = Math.log10(rounds[rounds.length - 1]);
  const foot = ticks[0].place - (top - ticks[0].place) / 8;
  if (positive.length < durations.length) ticks.unshift({ place: foot, label: "≤ 0" });
  const margin = (top - ticks[0].place) / 40;
  return {
    ticks,
    /** @type {[number, number]} */
    range: [ticks[0].place - margin, top + margin],
    /** @param {Integer} duration */
    place: (duration) => (duration > 0 ? Math.log10(Number(duration)) : foot),
  };
}
