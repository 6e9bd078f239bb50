// Why a trigger took the snapshot, and the events that show it.

import { element, panel } from "../parts/dom.js";
import { formatDuration, formatTime } from "../parts/format.js";
import { whyView } from "./causes.js";
import { flowWaterfall } from "./flow_waterfall.js";
import { notesView } from "./headline.js";

/** @import { Trigger } from "../parts/report.js" */

/** @param {Trigger} trigger */
function offenderView({ flow, duration, awaited, events, why }) {
  const title = flow === undefined ? "The events"
    : `The offending flow: ${duration === undefined ? "unfinished" : formatDuration(duration)}`;
  return panel("offender", title, `From ${formatTime(events[0].time)}.`,
    flowWaterfall({ events, why }),
    why?.length ? whyView(why) : null,
    awaited !== undefined && element("p", "empty", `${awaited} had not come by the deadline.`));
}

/** @param {Trigger} trigger */
export function triggerView(trigger) {
  return element("article", "",
    element("h2", "", `Snapshot taken by ${trigger.name}`),
    element("p", "definition", element("code", "", trigger.condition)),
    element("p", "", trigger.reason),
    notesView(trigger.notes),
    trigger.events.length > 0 && offenderView(trigger));
}
