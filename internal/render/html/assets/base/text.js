// Spelling figures as the other formats do.

/** @param {number} n */
export const formatCount = n => String(n).replace(/\B(?=(\d{3})+$)/g, ',');
/** @param {number} share */
export const formatShare = share => `${toFixed(100 * share, 1)}%`;
/** @param {number} n @param {string} noun */
export const plural = (n, noun) => `${formatCount(n)} ${noun}${n === 1 ? '' : 's'}`;

/**
 * Go rounds an exact half to even, where JavaScript rounds it up.
 * @param {number} x @param {number} decimals
 */
function toFixed(x, decimals) {
  const halves = x * 2 ** (decimals + 1);
  if (Number.isInteger(halves) && halves % 2) x = (2 * Math.round((x * 10 ** decimals) / 2)) / 10 ** decimals;
  return x.toFixed(decimals);
}

/** @param {number} ns */
export function formatDuration(ns) {
  if (ns < 1000) return `${Math.round(ns)}ns`;
  const [scale, unit] = ns < 999.5e3 ? [1e3, 'µs'] : ns < 999.5e6 ? [1e6, 'ms'] : [1e9, 's'];
  return toFixed(ns / scale, ns < 9.995 * scale ? 2 : ns < 99.95 * scale ? 1 : 0) + unit;
}

/** @param {number} n */
export function formatBytes(n) {
  if (n < 1000) return `${n}B`;
  let [scale, prefix] = [1e3, 0];
  for (; n >= 999.5 * scale; prefix++) scale *= 1e3;
  return `${toFixed(n / scale, n < 9.995 * scale ? 2 : n < 99.95 * scale ? 1 : 0)}${'kMGTPE'[prefix]}B`;
}

/**
 * Spells a time stamp with enough digits to tell apart two that differ by precision.
 * @param {number} ns @param {number} precision @param {number} [largest]
 */
export function formatTime(ns, precision, largest = ns) {
  const [scale, unit] = largest >= 1e9 ? [1e9, 's'] : largest >= 1e6 ? [1e6, 'ms'] : largest >= 1e3 ? [1e3, 'µs'] : [1, 'ns'];
  return (ns / scale).toFixed(Math.max(0, Math.ceil(Math.log10(scale / Math.max(precision, 1)) - 1e-9))) + unit;
}

/**
 * A few letters that stand for a text: its FNV-1a hash.
 * @param {string} text
 */
export const digest = text => ([...text].reduce((sum, c) => Math.imul(sum ^ c.codePointAt(0), 16777619), 2166136261) >>> 0).toString(36);
