// Figures and values as text. It does not depend on the reader's locale or time zone, so that two
// people who discuss one page see the same.

/** @import { Fields, Integer } from "./report.js" */

const SECOND = 1e9;
const DAY = 86400 * SECOND;

/** @type {[name: string, ns: number, from: number][]} */
const DURATION_UNITS = [
  ["y", 365.25 * DAY, 365.25 * DAY],
  ["d", DAY, DAY],
  ["s", SECOND, 0.9995 * SECOND],
  ["ms", 1e6, 0.9995e6],
  ["µs", 1e3, 0.9995e3],
];

/** @param {number} ns */
function unitOf(ns) {
  return DURATION_UNITS.find(([, , from]) => Math.abs(ns) >= from) ?? ["ns", 1, 0];
}

/**
 * Three significant digits, as in the text reports.
 * @param {Integer | null} duration
 */
export function formatDuration(duration) {
  if (duration === null) return "–";
  const [unit, scale] = unitOf(Number(duration));
  const value = Number(duration) / scale;
  const size = Math.abs(value);
  return `${value.toFixed(scale === 1 || size >= 99.95 ? 0 : size < 9.995 ? 2 : 1)} ${unit}`;
}

/**
 * For an axis, where a round number needs no "1.00".
 * @param {number} ns
 */
export function formatTick(ns) {
  const [unit, scale] = unitOf(ns);
  return ns ? `${Number((ns / scale).toPrecision(scale > SECOND ? 3 : 6))} ${unit}` : "0";
}

/** @param {Integer} count */
export function formatCount(count) {
  return count.toLocaleString("en-US", { maximumFractionDigits: 1 });
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function formatCounted(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} share */
export function formatShare(share) {
  return Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : "–";
}

/**
 * From the clock's origin, as --begin and --end take it.
 * @param {Integer} time
 */
export function formatSeconds(time) {
  const digits = String(BigInt(time)).replace("-", "").padStart(10, "0");
  return `${time < 0 ? "-" : ""}${digits.slice(0, -9)}.${digits.slice(-9)}`;
}

/**
 * To the ns. A clock that seems to count from its machine's start is shown in seconds.
 * @param {Integer} time
 */
export function formatTime(time) {
  if (time < 1e17) return `${formatSeconds(time)} s`;
  const [seconds, fraction] = formatSeconds(time).split(".");
  const whole = new Date(Number(seconds) * 1000).toISOString();
  return `${whole.slice(0, 10)} ${whole.slice(11, 19)}.${fraction} UTC`;
}

/**
 * @param {unknown} value
 * @returns {string}
 */
export function formatValue(value) {
  if (typeof value === "string") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(formatValue).join(", ")}]`;
  if (value && typeof value === "object") {
    return `{${formatFields(/** @type {Fields} */ (value))}}`;
  }
  return String(value);
}

/** @param {Fields} fields */
export function formatFields(fields) {
  return Object.entries(fields)
    .map(([name, value]) => `${name} = ${formatValue(value)}`).join(", ");
}

/**
 * A long label loses its middle, since labels tend to differ at their ends.
 * @param {string} label
 */
function formatLabel(label) {
  const letters = [...label];
  return letters.length <= 40 ? label
    : [...letters.slice(0, 12), "…", ...letters.slice(-22)].join("");
}

/** @param {{from: string, to: string}} hop */
export function formatHop(hop) {
  return `${formatLabel(hop.from)} → ${formatLabel(hop.to)}`;
}
