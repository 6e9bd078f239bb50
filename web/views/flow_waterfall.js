// One flow, event by event. Each line has the hop that led to its event.

import { seriesInk, stacked, stateInk, track } from "../parts/bars.js";
import { durationText, element, fieldList } from "../parts/dom.js";
import { formatDuration, formatFields, formatHop, formatTime } from "../parts/format.js";
import { elapsed } from "../parts/report.js";
import { waterfallLine } from "./slowest.js";

/** @import { SlowFlow, Step } from "../parts/report.js" */

/** @param {Step} event */
function threadOf({ context }) {
  const id = context.vtid ?? context.tid ?? null;
  const thread = [context.procname, id].filter((part) => (part ?? null) !== null).join(" ");
  if (thread) return `thread ${thread}`;
  return "cpu_id" in context ? `CPU ${context.cpu_id}` : "";
}

/**
 * The hops end to end.
 * @param {SlowFlow} slow
 * @param {number} length
 */
export function flowStrip({ events }, length) {
  return track(stacked(events.slice(1).map((event, index) => ({
    size: elapsed(events[index].time, event.time),
    ink: seriesInk(index),
    title: formatHop({ from: events[index].label, to: event.label }),
  })), 0, Math.max(length, 0)));
}

/** @param {Pick<SlowFlow, "events" | "why">} slow */
export function flowWaterfall({ events, why = [] }) {
  // With `at`, an event's time can be before that of the one it follows.
  const offsets = events.map((event) => elapsed(events[0].time, event.time));
  const least = Math.min(...offsets);
  const places = offsets.map((offset) => (offset - least) / (Math.max(...offsets) - least || 1));

  /** @param {number} index */
  function states(index) {
    if (places[index] <= places[index - 1]) return null;
    const parts = why
      .filter((part) => part.hop === index - 1)
      .sort((a, b) => Number(b.state === "queued") - Number(a.state === "queued"));
    if (parts.every((part) => part.state === "unknown")) return null;
    return track(stacked(parts.map(({ state, duration }) => ({
      size: Number(duration), ink: stateInk(state), title: `${state}: ${formatDuration(duration)}`,
    })), places[index - 1], places[index]), "states");
  }

  return element("ol", "waterfall", events.map((event, index) => {
    const title = [event.name, formatTime(event.time), formatFields(event.context)].join("\n");
    const name = [
      element("div", { title }, event.label),
      element("div", "faint thread", threadOf(event)),
    ];
    const fields = event.missing ? element("div", "faint", "not in the snapshot")
      : fieldList({ ...event.fields, ...event.labels });
    if (!index) return waterfallLine(name, null, [fields]);
    const hop = BigInt(event.time) - BigInt(events[index - 1].time);
    return waterfallLine(name, [hop >= 0 && "+", durationText(hop)], [
      track([{ from: places[index - 1], to: places[index], ink: seriesInk(index - 1) }]),
      states(index),
      fields,
    ]);
  }));
}
