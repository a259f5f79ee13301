// The strip above the timeline: the whole run, the part in view, and where the matches are.

import {theme} from './colors.js';
import {drag} from './controls.js';
import {painter} from './draw.js';
import {gaps} from './gaps.js';
import {model} from './model.js';
import {Raster} from './raster.js';
import {search} from './search.js';
import {byId} from './text.js';
import {timeline} from './timeline.js';
import {view} from './view.js';

/** @import {Unpacked} from './run.js' */

export const overview = {
  stale: true,
  /** @type {Raster} */
  raster: undefined,

  /** @type {Pick<Unpacked, 'calls' | 'previews'> & {from: number, to: number}} */
  whole: undefined,

  /** @param {Unpacked} loaded */
  keep({calls, previews}) {
    this.whole = {calls, previews, from: model.timeline.from, to: model.timeline.to};
    this.stale = true;
  },

  start() {
    const canvas = byId('overview');
    this.raster = new Raster(canvas);
    /** @param {PointerEvent} event */
    const timeAt = event => view.limits[0] + (event.offsetX / canvas.clientWidth) * (view.limits[1] - view.limits[0]);
    canvas.onpointerdown = down => {
      const from = timeAt(down),
        {start, end} = view;
      const moves = from >= start && from <= end && end - start < (view.limits[1] - view.limits[0]) * 0.99;
      drag(
        canvas,
        down,
        event => {
          const to = timeAt(event);
          if (moves) view.setRange(start + to - from, end + to - from);
          else view.setRange(Math.min(from, to), Math.max(from, to));
          timeline.redraw();
        },
        moved => {
          if (!moved) view.setRange(from - (end - start) / 2, from + (end - start) / 2);
          timeline.redraw();
        },
      );
    };
  },

  draw() {
    const {clientWidth: width, clientHeight: height} = this.raster.canvas,
      [least, most] = view.limits;
    /** @param {number} time */
    const x = time => ((time - least) / (most - least)) * width;
    if (this.stale) {
      this.stale = false;
      const {bands} = painter,
        {calls, previews} = this.whole;
      this.raster.clear(width, height, theme.paper.pixel);
      bands.begin(least, most, width, 2);
      bands.reserveForLargest();
      bands.addCalls(0, calls.start.length, calls);
      bands.addPreviews(0, previews.start.length, previews);
      bands.draw(this.raster, 0, 4, height - 4, Math.max(1, bands.finish()), theme.paper.pixel);
      const matched = new Uint8Array(width + 1);
      for (let k = 0; k < search.found.length; k++) matched[x(search.timeOf(k)) | 0] = 1;
      for (const [at, match] of matched.entries()) if (match) this.raster.fill(at - 1, height - 5, at + 1, height, theme.ink.pixel);
    }
    const context = this.raster.flush(),
      left = x(view.start),
      right = Math.max(left + 2, x(view.end));
    gaps.drawOnOverview(context, this.whole, x);
    if (right - left > width - 1) return;
    Object.assign(context, {fillStyle: theme.panel.css, globalAlpha: 0.7});
    context.fillRect(0, 0, left, height - (search.active ? 5 : 0));
    context.fillRect(right, 0, width, height - (search.active ? 5 : 0));
    Object.assign(context, {strokeStyle: theme.accent.css, lineWidth: 2, globalAlpha: 1});
    context.strokeRect(left, 1, right - left, height - 2);
  },
};
