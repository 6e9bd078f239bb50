// Durations on a log scale, drawn by uPlot, with a legend that reads out the values at the cursor.
// A chart follows its width and the colour scheme, and frees itself when it leaves the document.

import uPlot from "uplot";
import { swatched } from "./bars.js";
import { button, element, printable } from "./dom.js";
import { formatDuration } from "./format.js";
import { logScale } from "./log_scale.js";

/** @import { Ink } from "./bars.js" */
/** @import { Integer } from "./report.js" */

/**
 * @typedef {object} Line
 * @property {string} name
 * @property {Ink} ink
 * @property {(Integer | null)[]} durations One for each x.
 * @property {number} width 0 draws only points.
 * @property {boolean} [hidden] Until the reader asks for it.
 */

/**
 * @typedef {object} Chart
 * @property {string} label For those who cannot see it.
 * @property {number[]} xs
 * @property {[number, number]} range Of x.
 * @property {uPlot.Axis} axis Of x.
 * @property {Line[]} lines The first is drawn on top.
 * @property {(index: number) => string} describe Says which x the cursor is at.
 * @property {number} [rest] The index to read out while there is no cursor.
 * @property {{x: number, duration: Integer, node: HTMLElement}[]} [marks]
 */

const CHART_HEIGHT = 280;
const CHART_MEDIA = ["(prefers-color-scheme: dark)", "print"];

/**
 * @param {Line} line
 * @returns {uPlot.Series}
 */
function seriesOf({ ink, width, durations, hidden }) {
  // A point with no neighbour is part of no line, and would not be seen.
  const dots = durations.flatMap((duration, index) => duration !== null &&
    (!width || (durations[index - 1] ?? durations[index + 1] ?? null) === null) ? [index] : []);
  const size = durations.filter((duration) => duration !== null).length < 100 ? 5.5 : 3.5;
  return {
    show: !hidden,
    stroke: ink.color,
    dash: ink.dash.map((length) => length * devicePixelRatio),
    width,
    points: { show: dots.length > 0, filter: () => dots, size, width: 0, fill: ink.color },
  };
}

/**
 * @param {Chart} spec
 * @param {HTMLElement} area
 * @param {(index: number | undefined) => void} readOut
 */
function makePlot(spec, area, readOut) {
  const lines = [...spec.lines].reverse();
  const scale = logScale(lines.flatMap((line) => line.durations).filter((ns) => ns !== null));
  /** @param {string} name */
  const themed = (name) => () => getComputedStyle(area).getPropertyValue(name);
  const look = {
    font: `12px ${getComputedStyle(area).fontFamily}`,
    stroke: themed("--faint"),
    grid: { stroke: themed("--rule"), width: 1 },
    ticks: { show: false },
  };

  /** @param {uPlot} plot */
  function placeMarks(plot) {
    for (const { x, duration, node } of spec.marks ?? []) {
      const left = plot.valToPos(x, "x");
      node.hidden = left < -1 || left > plot.bbox.width / uPlot.pxRatio + 1;
      node.style.left = `${left}px`;
      node.style.top = `${plot.valToPos(scale.place(duration), "y")}px`;
      if (node.parentNode !== plot.over) plot.over.prepend(node);
    }
  }

  return new uPlot({
    width: area.clientWidth,
    height: CHART_HEIGHT,
    padding: [12, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { size: 7 }, drag: { dist: 8 } },
    scales: {
      x: {
        time: false,
        range: (_, min, max) =>
          (min >= max || (min <= spec.xs[0] && max >= spec.xs[spec.xs.length - 1])
            ? spec.range : [min, max]),
      },
      y: { range: scale.range },
    },
    axes: [{ ...look, size: 28, ...spec.axis }, {
      ...look,
      size: 60,
      splits: () => scale.ticks.map((tick) => tick.place),
      values: () => scale.ticks.map((tick) => tick.label),
    }],
    series: [{}, ...lines.map(seriesOf)],
    hooks: { draw: [placeMarks], setCursor: [(plot) => readOut(plot.cursor.idx ?? spec.rest)] },
  }, [spec.xs, ...lines.map((line) => line.durations.map((ns) =>
    (ns === null ? null : scale.place(ns))))], area);
}

/**
 * What the mouse can do: the arrows, Home and End move the cursor, + zooms in and - zooms out.
 * @param {uPlot} plot
 * @param {Chart} spec
 * @param {KeyboardEvent} event
 */
function steer(plot, spec, event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const last = spec.xs.length - 1;
  const at = plot.cursor.idx ?? spec.rest ?? 0;
  const moves = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last, "+": at, "-": at };
  if (!Object.hasOwn(moves, event.key)) return;
  event.preventDefault();

  const x = spec.xs[Math.min(Math.max(moves[/** @type {"+"} */ (event.key)], 0), last)];
  const { min = 0, max = 0 } = plot.scales.x;
  const span = (max - min) * (event.key === "+" ? 0.5 : event.key === "-" ? 2 : 1);
  const zooms = span !== max - min && span >= (spec.range[1] - spec.range[0]) / spec.xs.length;
  if (zooms || x < min || x > max) {
    const from = Math.max(spec.range[0], Math.min(x - span / 2, spec.range[1] - span));
    plot.batch(() => plot.setScale("x", { min: from, max: Math.min(from + span, spec.range[1]) }));
  }
  plot.setCursor({ left: Math.max(plot.valToPos(x, "x"), 0), top: CHART_HEIGHT / 2 });
}

/** @param {Chart} spec */
export function chart(spec) {
  /** @type {uPlot | undefined} */
  let plot;
  const area = element("div", {
    class: "plot",
    role: "group",
    tabindex: "0",
    "aria-label": `${spec.label}. The arrow keys move the cursor; plus and minus zoom.`,
  });
  area.style.height = `${CHART_HEIGHT}px`;
  area.addEventListener("keydown", (event) => plot && steer(plot, spec, event));

  const place = element("p", { class: "cursor-place", "aria-live": "polite" });
  const values = spec.lines.map(() => element("span", "value"));
  const keys = spec.lines.map((line, index) => {
    const key = button({ "aria-pressed": String(!line.hidden) }, () => {
      line.hidden = !line.hidden;
      key.setAttribute("aria-pressed", String(!line.hidden));
      plot?.setSeries(spec.lines.length - index, { show: !line.hidden });
    }, swatched(line.ink, line.name), values[index]);
    return key;
  });

  /** @param {number | undefined} index */
  function readOut(index) {
    place.textContent = index === undefined ? "" : printable(spec.describe(index));
    spec.lines.forEach((line, number) => {
      values[number].textContent = index === undefined ? "" : formatDuration(line.durations[index]);
    });
  }

  const media = CHART_MEDIA.map((query) => matchMedia(query));
  function refit() {
    if (!area.isConnected) {
      for (const query of media) query.removeEventListener("change", refit);
      plot?.destroy();
      plot = undefined;
    } else if (plot) {
      plot.setSize({ width: area.clientWidth, height: CHART_HEIGHT });
    } else if (area.clientWidth) {
      plot = makePlot(spec, area, readOut);
      for (const query of media) query.addEventListener("change", refit);
    }
  }
  new ResizeObserver(refit).observe(area);
  readOut(spec.rest);
  const brief = spec.lines.every((line) => line.name.length < 16);
  return element("div", "chart", area, place,
    element("div", brief ? "legend brief" : "legend",
      keys.filter((_, index) => !spec.lines[index].hidden),
      keys.filter((_, index) => spec.lines[index].hidden)));
}
