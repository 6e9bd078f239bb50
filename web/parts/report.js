// The JSON of `eosin flows` and `eosin periods`, and how to read it without rounding. Times are ns.

/** @typedef {number | bigint} Integer A bigint where a number could not hold it exactly. */
/** @typedef {Record<string, unknown>} Fields */
/** @typedef {[oneIn: number, duration: Integer][]} Curve */
/** @typedef {[count: number, p50: Integer, p99: Integer, max: Integer]} Slice */
/** @typedef {{begin: Integer, width: Integer, slices: (Slice | null)[]}} Timeline */

/**
 * @typedef {{count: number, curve?: Curve} &
 *   Record<"min" | "mean" | "stdev" | "p50" | "p90" | "p99" | "p99.9" | "max", Integer | null>
 * } Figures
 */

/** @typedef {{label: string, reached: number, stopped: number, unmatched: number}} Stage */
/** @typedef {Figures & {from: string, to: string}} Hop */
/** @typedef {{key: Fields, hops: Hop[], total: Figures}} FlowGroup */

/**
 * @typedef {object} Step
 * @property {string} label
 * @property {Integer} time
 * @property {string} name
 * @property {Fields} fields
 * @property {Fields} labels Of the fields that are enumerations.
 * @property {Fields} context
 * @property {boolean} [missing] A snapshot names it, but does not hold it.
 */

/**
 * @typedef {object} WhyPart
 * @property {number} hop
 * @property {string} from
 * @property {string} to
 * @property {string} state
 * @property {Integer} duration
 * @property {string} detail
 * @property {{rank: number | null}} [ahead]
 */

/**
 * @typedef {object} SlowFlow
 * @property {Integer} begin
 * @property {Integer} duration
 * @property {boolean} uncertain
 * @property {Step[]} events
 * @property {WhyPart[]} [why]
 */

/**
 * @typedef {object} Trigger
 * @property {string} name
 * @property {string} condition
 * @property {string} reason
 * @property {string} [flow]
 * @property {Step[]} events
 * @property {WhyPart[]} [why]
 * @property {Integer} [duration] Of a complete flow.
 * @property {string} [awaited] The stage that an unfinished one did not reach.
 * @property {string[]} notes
 */

/**
 * @typedef {object} Cause
 * @property {string} state
 * @property {Integer} duration
 * @property {number} share
 * @property {{from: string, to: string}} [main_hop]
 */

/**
 * @typedef {object} Flow
 * @property {string} name
 * @property {string} definition
 * @property {Stage[]} stages
 * @property {Hop[]} hops
 * @property {Figures} total
 * @property {Timeline | null} [timeline]
 * @property {FlowGroup[]} groups
 * @property {SlowFlow[]} top
 * @property {Cause[]} [causes]
 * @property {string[]} notes
 */

/**
 * @typedef {Figures & {name: string, parent: string | null, path: string, total: Integer}} Timed
 * @typedef {"begun" | "unfinished" | "cut_off" | "forgotten" | "filtered"} Fate
 * @typedef {Timed & Record<Fate, number> & {definition: string, timeline?: Timeline | null}} Period
 */

/**
 * @typedef {object} Instance
 * @property {string} name
 * @property {Integer} begin
 * @property {Integer} end
 * @property {Integer} duration
 * @property {Fields} begin_captures
 * @property {Fields} end_captures
 * @property {Instance[]} children
 * @property {boolean} [uncertain]
 * @property {number} [descendants] How many it had, listed or not.
 */

/**
 * @typedef {object} PeriodReport
 * @property {Period[]} periods Each is followed by its descendants.
 * @property {{ancestor: string, name: string, all: {time: {total: Integer}}}[]} per_parent
 * @property {{key: Fields, periods: Timed[]}[]} groups
 * @property {Instance[]} top
 * @property {string[]} notes
 * @property {string[]} warnings
 */

// Half of a surrogate pair, which no string from Eosin holds.
const INTEGER_MARK = "\ud800";
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/**
 * As JSON.parse(), but an integer beyond 2^53 becomes a bigint.
 * @param {string} text
 * @returns {unknown}
 */
export function parseExactly(text) {
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token))
      ? `"${INTEGER_MARK}${token}"` : token);
  return JSON.parse(marked, (_, value) =>
    typeof value === "string" && value[0] === INTEGER_MARK && /^.-?\d+$/.test(value)
      ? BigInt(value.slice(1)) : value);
}

/**
 * Subtracts before it rounds, since a time since 1970 has more digits than a number.
 * @param {Integer} from
 * @param {Integer} to
 */
export function elapsed(from, to) {
  return Number(BigInt(to) - BigInt(from));
}
