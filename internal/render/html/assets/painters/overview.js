// The strip above the timeline: the whole run, the part in view, and where the matches are.

import {feed} from '../state/feed.js';
import {matches} from '../state/matches.js';
import {view} from '../state/view.js';
import {gaps} from './gaps.js';
import {theme} from './palette.js';
import {painter} from './tracks.js';

/** @import {Raster} from './raster.js' */

export const overview = {
  stale: true,
  /** @type {Raster} */
  raster: undefined,

  /** @type {typeof feed.whole} What the raster shows. */
  whole: undefined,

  draw() {
    const {clientWidth: width, clientHeight: height} = this.raster.canvas,
      [least, most] = view.limits;
    /** @param {number} time */
    const x = time => ((time - least) / (most - least)) * width;
    if (this.stale || this.whole !== feed.whole) {
      Object.assign(this, {stale: false, whole: feed.whole});
      const {bands} = painter,
        {calls, previews} = this.whole;
      this.raster.clear(width, height, theme.paper.pixel);
      bands.begin(least, most, width, 2);
      bands.reserveForLargest();
      bands.addCalls(0, calls.start.length, calls);
      bands.addPreviews(0, previews.start.length, previews);
      bands.draw(this.raster, 0, 4, height - 4, Math.max(1, bands.finish()), theme.paper.pixel);
      const matched = new Uint8Array(width + 1);
      for (let k = 0; k < matches.found.length; k++) matched[x(matches.timeOf(k)) | 0] = 1;
      for (const [at, match] of matched.entries()) if (match) this.raster.fill(at - 1, height - 5, at + 1, height, theme.ink.pixel);
    }
    const context = this.raster.flush(),
      left = x(view.start),
      right = Math.max(left + 2, x(view.end));
    gaps.drawOnOverview(context, this.whole, x);
    if (right - left > width - 1) return;
    Object.assign(context, {fillStyle: theme.panel.css, globalAlpha: 0.7});
    context.fillRect(0, 0, left, height - (matches.active ? 5 : 0));
    context.fillRect(right, 0, width, height - (matches.active ? 5 : 0));
    Object.assign(context, {strokeStyle: theme.accent.css, lineWidth: 2, globalAlpha: 1});
    context.strokeRect(left, 1, right - left, height - 2);
  },
};
