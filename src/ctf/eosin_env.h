/* The entries of a trace's env that Eosin's recorder writes and its readers look for. */
#pragma once

#define ENV_FORMAT "eosin_format" /* from 1; packets then have the trailer of trailer.h */
#define ENV_LOSS_IS_UPPER_BOUND "eosin_loss_is_upper_bound"
#define ENV_FLOW_PREFIX "eosin_flow_" /* followed by 0, 1 and so on: a stored flow's definition */
#define ENV_RULE_PREFIX "eosin_rule_" /* likewise: a stored rule, as NAME: CONDITION */
