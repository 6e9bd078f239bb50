// The page of --html: it reads the report that is embedded in it, and shows its views.

import { button, element, printable } from "./parts/dom.js";
import { formatCounted } from "./parts/format.js";
import { parseExactly } from "./parts/report.js";
import { flowView } from "./views/flow.js";
import { notesView } from "./views/headline.js";
import { periodsView } from "./views/periods.js";
import { triggerView } from "./views/trigger.js";

/** @import { Flow, PeriodReport, Trigger } from "./parts/report.js" */

/**
 * @typedef {object} Embedded
 * @property {string} version
 * @property {string[]} traces
 * @property {[name: string, value: string][]} options
 * @property {number} damaged In how many places.
 * @property {{trigger?: Trigger, flows: Flow[]} | PeriodReport} report
 */

// These are shown elsewhere on the page, or do not bear on it.
const PLAIN_OPTIONS = [
  "flow", "period", "period-captures", "json", "top", "why", "stats", "log", "freq", "limit",
];

/**
 * A filter or a time range changes what the figures mean.
 * @param {Embedded["options"]} options
 */
function optionsView(options) {
  return options.filter(([name]) => !PLAIN_OPTIONS.includes(name)).map(([name, value]) =>
    element("code", "option", `--${name} ${/[^\w:.,+-]/.test(value) ? `'${value}'` : value}`));
}

/** @param {number} damaged */
function damageView(damaged) {
  return notesView(damaged ? [`The trace is damaged in ${formatCounted(damaged, "place")}, ` +
    "so this report covers only what could be read."] : []);
}

/** @param {HTMLElement[]} headings */
function contentsView(headings) {
  return element("nav", { "aria-label": "Contents" }, headings.map((heading) => {
    heading.tabIndex = -1;
    return button("link", () => {
      heading.scrollIntoView();
      heading.focus();
    }, heading.textContent);
  }));
}

/** Paper cannot be clicked, so what is folded is opened for printing. */
function unfoldWhilePrinting() {
  addEventListener("beforeprint", () => {
    const folded = [...document.querySelectorAll("details")].filter((details) => !details.open);
    for (const details of folded) details.open = true;
    addEventListener("afterprint", () => {
      for (const details of folded) details.open = false;
    }, { once: true });
  });
}

/** @param {Embedded} embedded */
function showPage({ version, traces, options, damaged, report }) {
  const main = element("main", "", damageView(damaged),
    "flows" in report && report.trigger && triggerView(report.trigger),
    "flows" in report ? report.flows.map(flowView) : periodsView(report));
  const headings = [...main.querySelectorAll("h2")];
  document.title = printable(
    `${headings.map((heading) => heading.textContent).join(", ")} – Eosin`);
  document.body.append(
    element("header", "",
      element("h1", "", "Eosin latency report"),
      element("p", "traces", traces.join(", ")),
      optionsView(options),
      headings.length > 1 && contentsView(headings)),
    main,
    element("footer", "", `Made by Eosin ${version}. Charts by uPlot. `,
      "Drag across a chart to zoom, and double-click to go back. ",
      "A ring opens one of the slowest. ",
      "A legend's entry hides or shows its line. A duration's tooltip has it in ns."));
  unfoldWhilePrinting();
}

showPage(/** @type {Embedded} */ (
  parseExactly(document.getElementById("data")?.textContent ?? "")));
