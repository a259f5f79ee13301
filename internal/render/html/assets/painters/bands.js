// Previews. A row is cut into narrow columns, and each column shows a band for
// each category, as tall as that category's share of the column's time.

import {GREY, toPixel} from '../base/colors.js';
import {clamp, sortedBy} from '../base/order.js';
import {sites} from '../data/model.js';
import {run} from '../data/run.js';
import {categories} from '../state/categories.js';
import {matches} from '../state/matches.js';
import {palette, theme} from './palette.js';

/** @import {Raster} from './raster.js' */

const MAX_BANDS = 192; // categories in one row; any more share a grey band
const MAX_COLUMNS = 2048;

export class Bands {
  // By band, then column: time that falls in that column, and changes in the rate of time that spans columns.
  time = new Float64Array((MAX_BANDS + 1) * MAX_COLUMNS);
  slope = new Float64Array((MAX_BANDS + 1) * MAX_COLUMNS);
  bandOfRank = new Int32Array(sites.length).fill(-1);
  /** @type {{at: number, site: number, rank: number}[]} */
  bands = [];

  // By column: the sum of the bands, and the part of the column that they cover.
  sum = new Float64Array(MAX_COLUMNS);
  first = new Float64Array(MAX_COLUMNS);
  last = new Float64Array(MAX_COLUMNS);
  spanning = new Int32Array(MAX_COLUMNS);
  matched = new Uint8Array(MAX_COLUMNS); // a call that the search found begins in it

  /**
   * Columns lie on a grid in time, so that they keep their bands as the view pans.
   * @param {number} start @param {number} end @param {number} width @param {number} columnWidth
   */
  begin(start, end, width, columnWidth) {
    for (const {at, rank} of this.bands) {
      this.time.fill(0, at, at + this.columns + 1);
      this.slope.fill(0, at, at + this.columns + 1);
      this.bandOfRank[rank] = -1;
    }
    this.bands = [];
    this.scale = width / (end - start);
    this.period = Math.max(columnWidth, width / (MAX_COLUMNS - 4)) / this.scale;
    this.start = start;
    this.origin = Math.floor(start / this.period) * this.period;
    this.columns = Math.ceil((end - this.origin) / this.period);
    this.end = this.origin + this.columns * this.period;
    this.first.fill(Infinity, 0, this.columns + 1);
    this.last.fill(-Infinity, 0, this.columns + 1);
    this.spanning.fill(0, 0, this.columns + 1);
    this.matched.fill(0, 0, this.columns + 1);
  }

  // Gives the largest categories their bands first. Otherwise the many that a start-up calls could take them all.
  reserveForLargest() {
    if (categories.all.length <= MAX_BANDS) return;
    const largest = sortedBy([...categories.all.entries()], ([, {total, self}]) => total ?? self, -1);
    for (const [rank, category] of largest.slice(0, MAX_BANDS / 2)) this.open(rank, category.sites[0]);
  }

  /** @param {number} rank @param {number} site */
  open(rank, site) {
    const count = this.bands.length;
    if (count <= MAX_BANDS) this.bands.push({at: count * MAX_COLUMNS, rank, site: count < MAX_BANDS ? site : -1});
    else return MAX_BANDS * MAX_COLUMNS;
    this.bandOfRank[rank] = count * MAX_COLUMNS;
    return count * MAX_COLUMNS;
  }

  /**
   * Adds a site's time, spread evenly from start to end at a rate of so many calls at once.
   * @param {number} site @param {number} start @param {number} end @param {number} rate
   */
  add(site, start, end, rate) {
    const rank = categories.rank[site];
    if (rank < 0 || end < this.origin || start >= this.end) return;
    const {origin, period, time, first, last} = this;
    let at = this.bandOfRank[rank];
    if (at < 0) at = this.open(rank, site);
    if (start < origin) start = origin;
    if (end > this.end) end = this.end;
    const from = ((start - origin) / period) | 0,
      to = ((end - origin) / period) | 0;
    this.matched[from] |= matches.bySite[site];
    if (start < first[from]) first[from] = start;
    if (end > last[to]) last[to] = end;
    if (from === to) {
      time[at + from] += Math.max(end - start, 1e-3) * rate;
      return;
    }
    time[at + from] += (origin + (from + 1) * period - start) * rate;
    time[at + to] += (end - origin - to * period) * rate;
    this.slope[at + from + 1] += rate;
    this.slope[at + to] -= rate;
    this.spanning[from]++;
    this.spanning[to]--;
  }

  /** @param {number} from @param {number} to */
  addPreviews(from, to, {start, end, time, site} = run.previews) {
    for (let i = from; i < to; i++) this.add(site[i], start[i], end[i], Math.max(time[i], 1e-3) / Math.max(end[i] - start[i], 1));
  }

  /** @param {number} from @param {number} to */
  addCalls(from, to, {start, end, site} = run.calls) {
    for (let i = from; i < to; i++) this.add(site[i], start[i], end[i], 1);
  }

  /**
   * Adds all that is on one level of some tracks.
   * @param {number} from @param {number} to @param {number} level
   */
  addLevel(from, to, level) {
    const {earliest, latest} = run,
      {firstRow} = run.tracks,
      {first, start, end, site} = run.calls,
      firstPreview = run.previews.first;
    for (let track = from; track < to; track++) {
      const row = firstRow[track] + level;
      if (row >= firstRow[track + 1] || latest[track] < this.origin || earliest[track] > this.end) continue;
      if (first[row + 1] - first[row] > 64) this.addCalls(...run.callsBetween(row, this.origin, this.end));
      else for (let i = first[row]; i < first[row + 1]; i++) this.add(site[i], start[i], end[i], 1);
      if (firstPreview[row] < firstPreview[row + 1]) this.addPreviews(firstPreview[row], firstPreview[row + 1]);
    }
  }

  // Settles the columns, and returns the most calls that ran at once in any, on average.
  finish() {
    const {columns, origin, period, time, slope, sum, first, last} = this;
    sum.fill(0, 0, columns);
    this.bands.sort((a, b) => a.rank - b.rank);
    for (const {at} of this.bands) {
      for (let column = 0, rate = 0; column < columns; column++) {
        rate += slope[at + column];
        if (rate > 1e-12) time[at + column] += rate * period;
        sum[column] += time[at + column];
      }
    }
    let peak = 0;
    for (let column = 0, spanning = 0; column < columns; column++) {
      if (spanning > 0) first[column] = origin + column * period;
      spanning += this.spanning[column];
      if (spanning > 0) last[column] = origin + (column + 1) * period;
      peak = Math.max(peak, sum[column] / period);
    }
    return peak;
  }

  /**
   * The longest series of columns that one category nearly fills, which is where its name can be written.
   * @param {number} atOnce
   */
  longestFill(atOnce) {
    let best = {site: -1, start: 0, end: 0};
    for (const {at, site} of this.bands) {
      for (let column = 0, from = 0; column <= this.columns; column++) {
        if (column < this.columns && this.time[at + column] >= 0.75 * atOnce * this.period) continue;
        const length = (column - from) * this.period;
        if (length > best.end - best.start) best = {site, start: this.origin + from * this.period, end: this.origin + column * this.period};
        from = column + 1;
      }
    }
    return best;
  }

  /**
   * A full column is so many calls at once. What the bands leave of it is time between calls.
   * @param {Raster} raster @param {number} left @param {number} top @param {number} height @param {number} atOnce @param {number} background
   */
  draw(raster, left, top, height, atOnce, background) {
    const {time, sum, first, last, scale, bands} = this,
      grey = toPixel(GREY),
      bottom = top + height;
    for (let column = 0; column < this.columns; column++) {
      if (!(first[column] <= last[column]) || sum[column] <= 0) continue;
      const x0 = left + (first[column] - this.start) * scale,
        x1 = left + (last[column] - this.start) * scale;
      const filled = clamp((height * sum[column]) / ((last[column] - first[column]) * atOnce), 1, height);
      raster.fill(x0, top, x1, bottom - filled, background);
      let y = bottom;
      for (let i = 0; i < bands.length; i++) {
        const {at, site} = bands[i],
          tall = (filled * time[at + column]) / sum[column];
        if (tall > 0) raster.fill(x0, y - tall, x1, y, site < 0 ? grey : palette.pixel[site]);
        y -= tall;
      }
      if (this.matched[column]) raster.fill(x0, bottom - 2, x1, bottom, theme.ink.pixel);
    }
  }
}
