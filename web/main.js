// The page of --html: it reads the report that is embedded in it, and shows its views.

import { button, element, printable } from "./parts/dom.js";
import { parseExactly } from "./parts/report.js";
import { flowView } from "./views/flow.js";

/** @import { Flow } from "./parts/report.js" */
/** @typedef {{version: string, traces: string[], report: {flows: Flow[]}}} Embedded */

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
function showPage({ version, traces, report }) {
  const main = element("main", "", report.flows.map(flowView));
  const headings = [...main.querySelectorAll("h2")];
  document.title = printable(
    `${headings.map((heading) => heading.textContent).join(", ")} – Eosin`);
  document.body.append(
    element("header", "",
      element("h1", "", "Eosin latency report"),
      element("p", "traces", traces.join(", ")),
      headings.length > 1 && contentsView(headings)),
    main,
    element("footer", "", `Made by Eosin ${version}. Charts by uPlot. `,
      "Drag across a chart to zoom, and double-click to go back. ",
      "A legend's entry hides or shows its line. A duration's tooltip has it in ns."));
  unfoldWhilePrinting();
}

showPage(/** @type {Embedded} */ (
  parseExactly(document.getElementById("data")?.textContent ?? "")));
