// Percentile curves. Each further nine takes the same width, so that the tail gets most of it.

import { chart } from "../parts/chart.js";

/** @import { Ink } from "../parts/bars.js" */
/** @import { Figures } from "../parts/report.js" */
/** @typedef {{name: string, ink: Ink, figures: Figures, main?: boolean}} Distribution */

const CURVES_AT_FIRST = 7;

/** @param {number} oneIn */
function percentileName(oneIn) {
  const decimals = Math.max(Math.ceil(Math.log10(oneIn)) - 1, 1);
  return `p${Number((100 - 100 / oneIn).toFixed(decimals))}`;
}

/**
 * Of many curves, only those with the longest tails are drawn until the reader asks for others.
 * @param {Distribution[]} distributions
 */
export function curvesView(distributions) {
  const drawn = distributions.filter(({ figures }) => figures.curve?.length);
  if (!drawn.length) return null;
  const curves = drawn.map(({ figures }) => figures.curve ?? []);
  const rarities = curves.reduce((a, b) => (b.length > a.length ? b : a)).map(([oneIn]) => oneIn);
  const longest = [...drawn].sort((a, b) => Number(b.main ?? 0) - Number(a.main ?? 0) ||
    Number(b.figures.p99) - Number(a.figures.p99)).slice(0, CURVES_AT_FIRST);

  const xs = rarities.map(Math.log10);
  const end = Math.max(xs[xs.length - 1], Math.log10(2));
  const nines = Array.from({ length: Math.floor(end) }, (_, index) => index + 1);
  return chart({
    label: "Duration at each percentile",
    xs,
    range: [0, end],
    axis: {
      splits: () => [0, Math.log10(2), ...nines],
      values: (plot, splits) => {
        let taken = -Infinity;
        return splits.map((x) => {
          const name = percentileName(10 ** x);
          const [middle, half] = [plot.valToPos(x, "x"), 4 * name.length];
          if (!x || middle - half < taken) return "";
          taken = middle + half;
          return name;
        });
      },
    },
    lines: drawn.map((distribution, index) => ({
      name: distribution.name,
      ink: distribution.ink,
      durations: rarities.map((_, point) => curves[index][point]?.[1] ?? distribution.figures.max),
      width: distribution.main ? 3 : 1.5,
      hidden: !longest.includes(distribution),
    })),
    rest: rarities.includes(100) ? rarities.indexOf(100) : rarities.length - 1,
    describe: (index) => (index === rarities.length - 1 ? "At the maximum"
      : index ? `At ${percentileName(rarities[index])}` : "At the minimum"),
  });
}
