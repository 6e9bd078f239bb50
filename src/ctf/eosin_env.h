/* The entries of a trace's env that Eosin's recorder writes and its readers look for. */
#pragma once

#define ENV_FORMAT "eosin_format" /* from 1; packets then have the trailer of trailer.h */
#define ENV_LOSS_IS_UPPER_BOUND "eosin_loss_is_upper_bound"

/* A snapshot's: the UUID of the channel that it is cut from, and its span in the clock's cycles. */
#define ENV_SNAPSHOT_OF "eosin_snapshot_of"
#define ENV_SNAPSHOT_BEGIN "eosin_snapshot_begin"
#define ENV_SNAPSHOT_END "eosin_snapshot_end"

#define ENV_FLOW_PREFIX "eosin_flow_" /* followed by 0, 1 and so on: a stored flow's definition */
#define ENV_RULE_PREFIX "eosin_rule_" /* likewise: a stored rule, as NAME: CONDITION */

/*
 * Why a trigger took a snapshot. Times are integers of the trace's own clock, CLOCK_MONOTONIC: add
 * a class's `clock_offset` to get a time like an event's. The rule that was broken is also stored
 * rule 0, and its flow stored flow 0.
 */
#define ENV_TRIGGER_NAME "eosin_trigger"
#define ENV_TRIGGER_CONDITION "eosin_trigger_condition" /* trade > 500us */
#define ENV_TRIGGER_REASON "eosin_trigger_reason"       /* one line, for a person */
#define ENV_TRIGGER_RULE "eosin_trigger_rule"           /* its name; absent for other conditions */
#define ENV_TRIGGER_FLOW "eosin_trigger_flow"           /* its name; absent if the rule has none */
/* What the snapshot was to cover. The first is 0 for all that there was. */
#define ENV_TRIGGER_SPAN_BEGIN "eosin_trigger_span_begin"
#define ENV_TRIGGER_SPAN_END "eosin_trigger_span_end"
/* The violation's: the flow, the window, the time allowed, the event or the gap. */
#define ENV_TRIGGER_BEGIN "eosin_trigger_begin"
#define ENV_TRIGGER_END "eosin_trigger_end"
/*
 * The events that show it, as in struct violation: the offending flow, a window's worst, or an
 * unfinished one as far as it got. Each prefix is followed by 0, 1 and so on. The time is the
 * event's own, whatever `at` says.
 */
#define ENV_TRIGGER_EVENT_NAME_PREFIX "eosin_trigger_event_name_"
#define ENV_TRIGGER_EVENT_TIME_PREFIX "eosin_trigger_event_time_"
#define ENV_TRIGGER_EVENT_VTID_PREFIX "eosin_trigger_event_vtid_"
