// Choosing and mixing colours.

import {clamp} from './order.js';

// The first seven are Okabe and Ito's, which the colour-blind can tell apart; the
// rest differ from them in lightness. Bars also carry their names.
const PALETTE = [
  '#56b4e9',
  '#e69f00',
  '#009e73',
  '#cc79a7',
  '#0072b2',
  '#f0e442',
  '#d55e00',
  '#bbe3f7',
  '#882255',
  '#c9b27c',
  '#4b3fa0',
  '#8fdcc2',
];
export const GREY = [150, 156, 168];

/** @param {string} hex */
export const parseColor = hex => [1, 3, 5].map(at => parseInt(hex.slice(at, at + 2), 16));
/** @param {number[]} a @param {number[]} b @param {number} share */
export const mix = (a, b, share) => a.map((value, i) => Math.round(value + (b[i] - value) * share));
/** @param {number[]} rgb */
export const toHex = rgb => `#${rgb.map(value => value.toString(16).padStart(2, '0')).join('')}`;
/** @param {number[]} rgb */
export const toPixel = ([r, g, b]) => (255 << 24) | (b << 16) | (g << 8) | r;

/**
 * Past the palette colours repeat, paler, so that the costliest categories stand out.
 * @param {number} rank
 */
export function colorOfRank(rank) {
  const color = PALETTE[rank % PALETTE.length];
  return rank < PALETTE.length
    ? color
    : toHex(mix(parseColor(color), [222, 226, 232], [0.6, 0.35, 0.48][Math.floor(rank / PALETTE.length) % 3]));
}

/**
 * Functions that were given one colour, as a project's are, get lighter and darker shades of it.
 * @param {string} color @param {number} rank
 */
export function shadeOf(color, rank) {
  const shade = [0, 0.5, 0.25, 0.72, -0.22, 0.38, 0.61, 0.12][rank % 8];
  return toHex(mix(parseColor(color), shade > 0 ? [255, 255, 255] : [0, 0, 0], Math.abs(shade)));
}

const LEAST_DISTANCE = 34; // in RGB, between the colours of two categories

/**
 * The wanted colour, or if that is too like one in use, the nearest to it that is not.
 * @param {string} wanted @param {string[]} used
 */
export function distinctColor(wanted, used) {
  const start = parseColor(wanted),
    others = used.map(parseColor);
  /** @param {number[]} rgb */
  const room = rgb => Math.min(...others.map(other => Math.hypot(...other.map((value, i) => value - rgb[i]))));
  let best = start;
  for (let i = 1; i < 200 && room(best) < LEAST_DISTANCE; i++) {
    // Irrational increments spread the tries evenly, ever farther away.
    const candidate = start.map((value, channel) => {
      const offset = (((i * [0.8192, 0.671, 0.5497][channel]) % 1) - 0.5) * (50 + i);
      return Math.round(clamp(value + offset, 30, 240));
    });
    if (room(candidate) > room(best)) best = candidate;
  }
  return toHex(best);
}

/** @param {number[]} rgb */
export function inkOn(rgb) {
  const [r, g, b] = rgb.map(value => (value / 255) ** 2.2);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b > 0.2 ? '#10141c' : '#ffffff';
}
