// The whole report of one flow.

import { swatched } from "../parts/bars.js";
import { element, panel } from "../parts/dom.js";
import { causesView, whyView } from "./causes.js";
import { curvesView } from "./curves.js";
import { flowStrip, flowWaterfall } from "./flow_waterfall.js";
import { funnelView } from "./funnel.js";
import { groupsView } from "./groups.js";
import { headlineView, notesView } from "./headline.js";
import { flowDistributions, hopStack, hopsView } from "./hops.js";
import { slowestView } from "./slowest.js";
import { timelineHint, timelineView } from "./timeline.js";

/** @import { Flow } from "../parts/report.js" */

const MOST_HOPS_IN_KEY = 8;

/** @param {Flow} flow */
function nothingCompleted(flow) {
  const stage = flow.stages.find(({ reached }) => !reached) ?? flow.stages[0];
  return element("p", "empty", `No flow was completed. Nothing reached ${stage.label}: `,
    stage.unmatched ? "its events found no chain to continue, so check its key."
      : "no event fits it, so check its name and condition, and any filter or time range.");
}

/** @param {Flow} flow */
function measuredViews(flow) {
  const slowest = slowestView(flow.top, {
    title: "Slowest flows",
    hint: "Each line of a waterfall is an event, with the hop that led to it.",
    strip: flowStrip,
    tag: (slow) => [
      slow.uncertain && "overlaps a loss",
      slow.why?.[0]?.state !== "unknown" && slow.why?.[0]?.state,
    ].filter(Boolean).join(", "),
    body: (slow, reveal) =>
      [flowWaterfall(slow), slow.why?.length ? whyView(slow.why, reveal) : null],
  });
  const outliers = flow.top.map(({ begin, duration }, index) =>
    ({ rank: index + 1, begin, duration, reveal: () => slowest.reveal(index + 1) }));
  const groups = flow.groups.map(({ key, total, hops }) =>
    ({ key, figures: total, meanBar: (/** @type {number} */ length) => hopStack(hops, length) }));
  const hopKey = flow.hops.length > MOST_HOPS_IN_KEY ? undefined
    : flowDistributions(flow).slice(1).map(({ ink, name }) => swatched(ink, name));

  return [
    headlineView(flow.total, "complete flows"),
    flow.total.count > 1 && element("div", "pair",
      panel("curves", "Percentiles", "Each hop is ranked on its own, so the curves do not add up.",
        curvesView(flowDistributions(flow))),
      flow.timeline && panel("timeline", "Over time", timelineHint(flow.timeline),
        timelineView(flow.timeline, "flow", outliers))),
    hopsView(flow),
    element("div", "pair", funnelView(flow), causesView(flow)),
    groups.length ? groupsView(groups, "Flows", "mean, by hop", hopKey) : null,
    slowest.node,
  ];
}

/** @param {Flow} flow */
export function flowView(flow) {
  return element("article", "",
    element("h2", "", flow.name),
    element("p", "definition", element("code", "", flow.definition)),
    notesView(flow.notes),
    flow.total.count ? measuredViews(flow) : [nothingCompleted(flow), funnelView(flow)]);
}
