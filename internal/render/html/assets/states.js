// What hooks in the Go runtime add to the timeline: each goroutine's states, in a strip above its calls, and the collector's cycles.

import {inkOn, parseColor, theme, toPixel} from './colors.js';
import {fitText} from './draw.js';
import {feed} from './feed.js';
import {codes, model} from './model.js';
import {lowerBound, run} from './run.js';
import {byId, clamp, element, formatDuration, formatShare} from './text.js';
import {GUTTER, PAD, RULER, STRIP, view} from './view.js';

/** @import {Raster} from './raster.js' */
/** @import {Thing} from './types.js' */

/** @type {Record<string, string>} */
const STATE_COLORS = {
  running: '#8fd19e',
  runnable: '#f2c230',
  channel: '#3b78d8',
  lock: '#d7301f',
  sync: '#7b52ab',
  sleep: '#aeb6c2',
  network: '#4cc3d9',
  syscall: '#9c6b30',
  gc: '#e86fb8',
  other: '#5d6675',
};
const MERGED_TRACKS = 2000; // a larger group has no strip of its own
export const CYCLE_HEIGHT = 5; // at the foot of the ruler

/** @param {string} name */
const colorOfState = name => STATE_COLORS[name] ?? '#808080';

/** @param {string} name */
export function stateSwatch(name) {
  const node = element('i', {className: 'swatch'});
  node.style.background = colorOfState(name);
  return node;
}

/**
 * A bar, and a row for each state that has time.
 * @param {ArrayLike<number>} times By state.
 */
export function stateSplit(times) {
  const parts = model.timeline.states.map((name, state) => ({name, ns: times[state]})).filter(({ns}) => ns > 0);
  return namedSplit(parts);
}

/** @param {{name: string, ns: number}[]} parts */
export function namedSplit(parts) {
  const total = parts.reduce((sum, {ns}) => sum + ns, 0);
  parts.sort((a, b) => b.ns - a.ns);
  const bars = parts.map(({name, ns}) => {
    const bar = stateSwatch(name);
    bar.style.flex = String(ns / total);
    return bar;
  });
  const rows = parts.map(({name, ns}) =>
    element(
      'tr',
      {},
      element('td', {className: 'wide'}, stateSwatch(name), name),
      element('td', {className: 'num'}, formatDuration(ns)),
      element('td', {className: 'num'}, formatShare(ns / total)),
    ),
  );
  return element('div', {className: 'states'}, element('div', {className: 'split'}, ...bars), element('table', {}, ...rows));
}

export const states = {
  times: new Float64Array(0), // by state, then pixel: the share of the pixel's time

  start() {
    byId('state-key').hidden = !view.strip;
    byId('state-key').replaceChildren(...Object.keys(STATE_COLORS).map(name => element('span', {}, stateSwatch(name), name)));
  },

  /**
   * Calls visit for a track's waits that touch a time span.
   * @param {number} track @param {number} from @param {number} to @param {(wait: number) => void} visit
   */
  eachWait(track, from, to, visit) {
    const {first, start, end} = run.waits,
      last = lowerBound(start, Math.floor(to) + 1, first[track], first[track + 1]);
    for (let wait = first[track]; wait < last; wait++) if (end[wait] >= from) visit(wait);
  },

  /**
   * The time in each state on a track, inside a call. What is not a wait is running.
   * @param {number} track @param {number} from @param {number} to @param {number} duration
   */
  within(track, from, to, duration) {
    const {start, end, state} = run.waits,
      times = new Float64Array(model.timeline.states.length);
    let exact = Boolean(run.tracks.allWaits[track]) && from >= model.timeline.from && to <= model.timeline.to;
    this.eachWait(track, from + 1, to - 1, wait => {
      exact &&= start[wait] >= from && end[wait] <= to;
      times[state[wait]] += run.waits.time[wait];
    });
    times[codes.running] = Math.max(0, duration - times.reduce((sum, ns) => sum + ns));
    return exact ? times : undefined;
  },

  /** @param {Raster} raster @param {number} slot */
  fill(raster, slot) {
    const {group, from, to, rows, track, merged} = view.contents(slot);
    if (!view.strip || rows === 0 || to - from > MERGED_TRACKS) return;
    // A server puts the waits that have no other track in the shared one, so its groups have them all.
    const wholeGroup = track === undefined && Boolean(feed.server) && model.processes[group.process].hooked;
    if (track === undefined ? !wholeGroup && run.tracks.allWaits.subarray(from, to).includes(0) : merged) return;
    const names = model.timeline.states,
      width = Math.ceil(view.plotWidth) + 1;
    if (this.times.length !== names.length * width) this.times = new Float64Array(names.length * width);
    const {times} = this,
      {scale, start: origin} = view;
    times.fill(0);
    /** @param {number} state @param {number} start @param {number} end @param {number} time */
    const add = (state, start, end, time) => {
      const left = Math.max(0, (start - origin) * scale),
        right = Math.min(width - 1, (end - origin) * scale),
        rate = time / (end - start || 1);
      for (let x = Math.floor(left); x < right; x++) times[state * width + x] += rate * (Math.min(right, x + 1) - Math.max(left, x));
    };
    const {calls, previews, waits} = run;
    for (let each = from; each < to; each++) {
      if (run.latest[each] < view.start || run.earliest[each] > view.end) continue;
      const whole = wholeGroup || (run.tracks.allWaits[each] && run.tracks.kind[each] !== codes.partialTrack),
        row = run.tracks.firstRow[each];
      this.eachWait(each, view.start, view.end, wait => {
        add(waits.state[wait], waits.start[wait], waits.end[wait], waits.time[wait]);
        if (whole) add(codes.running, waits.start[wait], waits.end[wait], -waits.time[wait]);
      });
      if (!whole) continue;
      const [first, last] = run.callsBetween(row, view.start, view.end);
      for (let i = first; i < last; i++) add(codes.running, calls.start[i], calls.end[i], calls.end[i] - calls.start[i]);
      for (let i = previews.first[row]; i < previews.first[row + 1]; i++)
        add(codes.running, previews.start[i], previews.end[i], previews.time[i]);
    }
    const pixels = names.map(name => toPixel(parseColor(colorOfState(name)))),
      bottom = view.y(slot) + PAD + STRIP - 2;
    // Calls reach beyond what is loaded, but their waits there are not known.
    const beyond = Math.min(width, (model.timeline.to - origin) * scale);
    for (let x = Math.max(0, Math.floor((model.timeline.from - origin) * scale)); x < beyond; x++) {
      let sum = 0;
      for (let state = 0; state < names.length; state++) sum += Math.max(0, times[state * width + x]);
      if (sum < 1e-6) continue;
      const unit = ((STRIP - 2) * clamp(sum, 0.15, 1)) / sum;
      for (let state = 0, y = bottom; state < names.length; state++) {
        const tall = unit * times[state * width + x];
        if (tall <= 0) continue;
        raster.fill(GUTTER + x, y - tall, GUTTER + x + 1, y, pixels[state]);
        y -= tall;
      }
    }
  },

  /** @param {CanvasRenderingContext2D} context @param {number} slot */
  label(context, slot) {
    const {track} = view.contents(slot),
      {start, end, count, state} = run.waits;
    if (track === undefined) return;
    context.font = `10px ${theme.font}`;
    this.eachWait(track, view.start, view.end, wait => {
      const left = Math.max(GUTTER, view.x(start[wait])),
        room = Math.min(view.width, view.x(end[wait])) - left - 10;
      if (room < 30 || count[wait]) return;
      const name = model.timeline.states[state[wait]];
      context.fillStyle = inkOn(parseColor(colorOfState(name)));
      context.fillText(
        fitText(context, room > 90 ? `${name} ${formatDuration(end[wait] - start[wait])}` : name, room),
        left + 6,
        view.y(slot) + PAD + STRIP / 2 - 0.5,
      );
    });
  },

  /**
   * The wait under a point, or else the nearest.
   * @param {number} track @param {number} time @returns {Thing}
   */
  waitAt(track, time) {
    const {start, end, count} = run.waits,
      reach = 2 / view.scale;
    /** @param {number} wait */
    const distance = wait => Math.max(0, start[wait] - time, time - end[wait]) + (count[wait] ? reach : 0);
    /** @type {number} */
    let nearest;
    this.eachWait(track, time - reach, time + reach, wait => {
      if (nearest === undefined || distance(wait) < distance(nearest)) nearest = wait;
    });
    return nearest === undefined ? undefined : {wait: nearest};
  },

  /**
   * The collector's cycles that touch a time span. Each runs from the stop that starts it to the one that ends it.
   * @param {number} from @param {number} to
   */
  cycles(from, to) {
    const {process, start, end, cycle} = run.stops,
      found = [];
    for (let i = 0; i < start.length; i++) {
      if (cycle[i] <= 0) continue;
      let last = i + 1;
      while (last < start.length && cycle[last] === 0) last++;
      const ended = cycle[last] < 0 && process[last] === process[i];
      if (ended && end[last] >= from && start[i] <= to) {
        found.push({start: start[i], end: end[last], process: process[i], stopped: end[i] - start[i] + end[last] - start[last]});
      }
    }
    return found;
  },

  /**
   * Cycles lie along the ruler, and a stop of the world that is wide enough to see tints its process's tracks.
   * @param {CanvasRenderingContext2D} context
   */
  drawCollector(context) {
    /** @param {number} start @param {number} end @param {number} top @param {number} height */
    const band = (start, end, top, height) => {
      const left = Math.max(GUTTER, view.x(start));
      context.fillRect(left, top, Math.max(1, Math.min(view.width, view.x(end)) - left), height);
    };
    const cycles = this.cycles(view.start, view.end),
      {process, start, end} = run.stops;
    context.fillStyle = STATE_COLORS.gc;
    for (const cycle of cycles) band(cycle.start, cycle.end, RULER - CYCLE_HEIGHT - 1, CYCLE_HEIGHT);
    if (cycles.length > 0) context.fillText('GC', GUTTER - 24, RULER / 2);
    context.globalAlpha = 0.2;
    for (let i = 0; i < start.length; i++) {
      if (end[i] < view.start || start[i] > view.end || (end[i] - start[i]) * view.scale < 1) continue;
      view.eachSlot(slot => {
        const top = Math.max(RULER, view.y(slot));
        if (view.contents(slot).group.process === process[i]) band(start[i], end[i], top, view.y(slot + 1) - top);
      });
    }
    context.globalAlpha = 1;
  },
};
