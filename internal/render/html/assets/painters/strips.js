// What hooks in the Go runtime add to the timeline: each goroutine's states, in a strip above its calls, and the collector's cycles.

import {inkOn, parseColor, toPixel} from '../base/colors.js';
import {clamp} from '../base/order.js';
import {formatDuration} from '../base/text.js';
import {codes, model} from '../data/model.js';
import {run} from '../data/run.js';
import {cyclesBetween, eachWait} from '../data/waits.js';
import {feed} from '../state/feed.js';
import {PAD, RULER, STRIP, view} from '../state/view.js';
import {fitText} from './labels.js';
import {colorOfState, STATE_COLORS, theme} from './palette.js';

/** @import {Raster} from './raster.js' */

const MERGED_TRACKS = 2000; // a larger group has no strip of its own
export const CYCLE_HEIGHT = 5; // at the foot of the ruler

export const strips = {
  times: new Float64Array(0), // by state, then pixel: the share of the pixel's time

  /** @param {Raster} raster @param {number} slot */
  fill(raster, slot) {
    const {group, from, to, rows, track, merged} = view.contents(slot);
    if (!view.strip || rows === 0 || to - from > MERGED_TRACKS) return;
    // A server puts the waits of goroutines without a track on the shared track, so a whole group has all its waits.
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
      eachWait(each, view.start, view.end, wait => {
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
        raster.fill(view.gutter + x, y - tall, view.gutter + x + 1, y, pixels[state]);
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
    eachWait(track, view.start, view.end, wait => {
      const left = Math.max(view.gutter, view.x(start[wait])),
        room = Math.min(view.width, view.x(end[wait])) - left - 10;
      if (room < 30 || count[wait]) return;
      const name = model.timeline.states[state[wait]],
        text = room > 90 ? `${name} ${formatDuration(end[wait] - start[wait])}` : name;
      context.fillStyle = inkOn(parseColor(colorOfState(name)));
      context.fillText(fitText(context, text, room), left + 6, view.y(slot) + PAD + STRIP / 2 - 0.5);
    });
  },

  /**
   * Cycles lie along the ruler, and a stop of the world that is wide enough to see tints its process's tracks.
   * @param {CanvasRenderingContext2D} context
   */
  drawCollector(context) {
    /** @param {number} start @param {number} end @param {number} top @param {number} height */
    const band = (start, end, top, height) => {
      const left = Math.max(view.gutter, view.x(start));
      context.fillRect(left, top, Math.max(1, Math.min(view.width, view.x(end)) - left), height);
    };
    const cycles = cyclesBetween(view.start, view.end),
      {process, start, end} = run.stops;
    context.fillStyle = STATE_COLORS.gc;
    for (const cycle of cycles) band(cycle.start, cycle.end, RULER - CYCLE_HEIGHT - 1, CYCLE_HEIGHT);
    if (cycles.length > 0) context.fillText('GC', view.gutter - 24, RULER / 2);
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
