// The whole report of periods, with a part for each outermost one.

import { bar, stateInk, track } from "../parts/bars.js";
import { chooser, element, panel } from "../parts/dom.js";
import { curvesView } from "./curves.js";
import { groupsView } from "./groups.js";
import { headlineView, notesView } from "./headline.js";
import { periodFamilies, periodFatesView, periodTreeView } from "./period_tree.js";
import { periodWaterfall } from "./period_waterfall.js";
import { slowestView } from "./slowest.js";
import { timelineHint, timelineView } from "./timeline.js";

/** @import { PeriodReport } from "../parts/report.js" */
/** @import { Member } from "./period_tree.js" */

/**
 * @param {Member[]} family
 * @param {PeriodReport["groups"]} groups
 */
function periodGroupsView(family, groups) {
  const choices = family.map(({ name, ink }) => ({
    name,
    groups: groups.flatMap(({ key, periods }) =>
      periods.filter((period) => period.name === name).map((figures) =>
        ({ key, figures, meanBar: (/** @type {number} */ length) => bar(length, ink) }))),
  })).filter((choice) => choice.groups.length);
  return choices.length ? chooser("The period whose groups are shown", choices,
    (choice) => groupsView(choice.groups, choice.name, "")) : null;
}

/**
 * @param {Member[]} family
 * @param {PeriodReport} report
 */
function measuredPeriodViews(family, report) {
  /** @param {string} name */
  const memberOf = (name) => family.find((member) => member.name === name);
  /** @param {string} name */
  const inkOf = (name) => memberOf(name)?.ink ?? stateInk("unknown");
  const top = report.top.filter((instance) => memberOf(instance.name));
  const slowest = slowestView(top, {
    title: "Slowest instances",
    hint: "Each line of a waterfall is an instance, with its captures.",
    strip: (slow, length) => track([{ from: 0, to: length, ink: inkOf(slow.name) }]),
    tag: (slow) => slow.name + (slow.uncertain ? ", overlaps a loss" : ""),
    body: (slow) => [periodWaterfall(slow, inkOf)],
  });
  const outliers = top.map(({ name, begin, duration }, index) =>
    ({ name, rank: index + 1, begin, duration, reveal: () => slowest.reveal(index + 1) }));
  const timed = family.flatMap(({ name, figures: { timeline } }) =>
    (timeline ? [{ name, timeline }] : []));

  return [
    headlineView(family[0].figures, "completed"),
    timed.length > 0 && family.some((member) => member.figures.count > 1) && element("div", "pair",
      panel("curves", "Percentiles", "Each period is ranked on its own.", curvesView(family)),
      chooser("The period that is shown over time", timed, ({ name, timeline }) =>
        panel("timeline", `${name} over time`, timelineHint(timeline),
          timelineView(timeline, "instance", outliers.filter((slow) => slow.name === name))))),
    periodTreeView(family, report.per_parent),
    periodFatesView(family),
    periodGroupsView(family, report.groups),
    slowest.node,
  ];
}

/**
 * @param {Member[]} family
 * @param {PeriodReport} report
 */
function familyView(family, report) {
  const [{ name, figures }] = family;
  const advice = figures.filtered ? "was within the limits on duration."
    : figures.begun ? "was completed, so check its end condition."
      : "began, so check its begin condition, and any filter or time range.";
  return element("article", "",
    element("h2", "", name),
    element("p", "definition",
      element("code", "", family.map((member) => member.figures.definition).join("\n"))),
    !figures.count && element("p", "empty", `No instance of ${name} ${advice}`),
    family.some((member) => member.figures.count)
      ? measuredPeriodViews(family, report) : periodFatesView(family));
}

/** @param {PeriodReport} report */
export function periodsView(report) {
  return [
    notesView([...report.warnings, ...report.notes]),
    ...periodFamilies(report.periods).map((family) => familyView(family, report)),
  ];
}
