// Drawing the tracks: bars, previews, marks, names, and the ruler above them.

import {mix, toPixel} from '../base/colors.js';
import {clamp} from '../base/order.js';
import {formatDuration, formatTime} from '../base/text.js';
import {codes, sites} from '../data/model.js';
import {isPlaced, run} from '../data/run.js';
import {categories} from '../state/categories.js';
import {choice} from '../state/choice.js';
import {matches} from '../state/matches.js';
import {state} from '../state/state.js';
import {PAD, ROW, RULER, STRIP, view} from '../state/view.js';
import {arrows} from './arrows.js';
import {Bands} from './bands.js';
import {gaps} from './gaps.js';
import {gutter} from './gutter.js';
import {fitText, textWidth} from './labels.js';
import {palette, theme} from './palette.js';
import {drawPath} from './path.js';
import {strips} from './strips.js';

/** @import {Thing} from '../data/types.js' */
/** @import {Raster} from './raster.js' */

export const MIN_BAR = 4; // narrower calls go into previews
export const COLUMN = 8;
const MERGED_COLUMN = 3;
const MARK_GAP = 5; // nearer marks are drawn as one

/** @typedef {{call?: number, site: number, left: number, right: number, y: number}} Bar Without a call it is a band. */

export const painter = {
  /** @type {Bands} */
  bands: undefined,
  /** @type {Bar[]} */
  labels: [],
  /** @type {Bar[]} */
  flagged: [],

  start() {
    this.bands = new Bands();
  },

  /** @param {Raster} raster */
  draw(raster) {
    const ticks = this.ticks();
    this.labels = [];
    this.flagged = [];
    raster.clear(view.width, view.height, theme.paper.pixel);
    const grid = toPixel(mix(theme.line.rgb, theme.paper.rgb, 0.45));
    for (const {x} of ticks) raster.fill(x, 0, x + 1, view.height, grid);
    view.eachSlot(slot => this.fillSlot(raster, slot));

    const context = raster.flush();
    context.textBaseline = 'middle';
    this.drawFlags(context);
    this.drawLabels(context);
    view.eachSlot(slot => this.drawMarks(context, slot));
    if (view.strip) view.eachSlot(slot => strips.label(context, slot));
    drawPath(context);
    arrows.draw(context);
    gaps.drawOnTracks(context);
    this.outline(context, choice.hovered, 1);
    this.outline(context, choice.selected, 2);
    gutter.draw(context);
    this.drawRuler(context, ticks);
  },

  /** @param {Raster} raster @param {number} slot */
  fillSlot(raster, slot) {
    const {track, from, to, rows, merged} = view.contents(slot),
      top = view.rowsTop(slot),
      bottom = view.y(slot + 1);
    if (track === undefined && rows === 0) raster.fill(0, view.y(slot), view.width, bottom, theme.panel.pixel);
    raster.fill(0, bottom - 1, view.width, bottom, theme.line.pixel);
    strips.fill(raster, slot);
    const end = Math.min(rows, Math.ceil((view.height - top) / ROW));
    let atOnce = 1;
    // Merged rows share the scale of the first, even if that is above the canvas.
    for (let level = merged ? 0 : Math.max(0, Math.floor((RULER - top) / ROW)); level < end; level++) {
      const y = top + level * ROW;
      this.bands.begin(view.start, view.end, view.plotWidth, merged ? MERGED_COLUMN : COLUMN);
      /** @type {number[]} */
      let wide = [];
      if (merged) this.bands.addLevel(from, to, level);
      else wide = this.splitRow(run.tracks.firstRow[track] + level);
      if (this.bands.bands.length > 0) {
        const peak = this.bands.finish();
        if (merged) atOnce = Math.max(atOnce, peak);
        this.bands.draw(raster, view.gutter, y, ROW - 1, atOnce, theme.hover.pixel);
        if (merged) this.nameBand(atOnce, y);
      }
      for (const call of wide) this.fillBar(raster, call, y);
    }
  },

  /** @param {number} atOnce @param {number} y */
  nameBand(atOnce, y) {
    const {site, start, end} = this.bands.longestFill(atOnce);
    if (site >= 0 && state.by === 'function' && (end - start) * view.scale > 60)
      this.labels.push({site, left: view.x(start), right: view.x(end), y});
  },

  /**
   * Puts a row's narrow calls in the bands, and returns the others.
   * @param {number} row
   */
  splitRow(row) {
    const {start, end, site} = run.calls,
      {bands} = this,
      least = MIN_BAR / view.scale,
      wide = [];
    const [from, to] = run.callsBetween(row, bands.origin, bands.end);
    for (let i = from; i < to; i++) {
      if (end[i] - start[i] < least) bands.add(site[i], start[i], end[i], 1);
      else if (categories.rank[site[i]] >= 0) wide.push(i);
    }
    bands.addPreviews(run.previews.first[row], run.previews.first[row + 1]);
    return wide;
  },

  /** @param {Raster} raster @param {number} call @param {number} y */
  fillBar(raster, call, y) {
    const site = run.calls.site[call];
    const left = Math.max(view.gutter - 20, view.x(run.calls.start[call])),
      right = Math.min(view.width + 20, view.x(run.calls.end[call]));
    if (right < view.gutter) return;
    raster.fill(left, y, right - 1, y + ROW - 1, palette.pixel[site]);
    const bar = {call, site, left, right, y};
    if (right - Math.max(left, view.gutter) > 30) this.labels.push(bar);
    if (run.calls.flags[call] & ~codes.outlined) this.flagged.push(bar);
  },

  /**
   * A call whose start or end is not known has a torn edge, and one that a panic unwound a hatched end.
   * @param {CanvasRenderingContext2D} context
   */
  drawFlags(context) {
    for (const {call, site, left, right, y} of this.flagged) {
      const flags = run.calls.flags[call],
        depth = Math.min(5, (right - left) / 3),
        bottom = y + ROW - 1;
      /** @param {number} x @param {number} dx */
      const tear = (x, dx) => {
        context.moveTo(x - Math.sign(dx), y);
        for (let i = 0; i <= 6; i++) context.lineTo(x + (i % 2) * dx, y + (i * (ROW - 1)) / 6);
        context.lineTo(x - Math.sign(dx), bottom);
      };
      context.beginPath();
      if (flags & codes.resumed) tear(left, depth);
      if ([codes.unfinished, codes.cut].includes(flags & codes.outcomeMask)) tear(right - 1, -depth);
      context.fillStyle = theme.paper.css;
      context.fill();
      if ((flags & codes.outcomeMask) !== codes.panicked) continue;
      context.fillStyle = palette.ink[site];
      for (let x = right - 3; x > Math.max(left, right - 13); x -= 4) context.fillRect(x, y, 2, ROW - 1);
    }
  },

  /** @param {CanvasRenderingContext2D} context */
  drawLabels(context) {
    context.font = `11px ${theme.font}`;
    for (const {call, site, left, right, y} of this.labels) {
      const x = Math.max(left, view.gutter) + 6,
        room = Math.min(right, view.width) - x - (run.calls.flags[call] ? 14 : 4);
      const {short, bare = short} = sites[site],
        width = textWidth(context, short);
      context.fillStyle = palette.ink[site];
      context.fillText(width <= room ? short : fitText(context, bare, room), x, y + ROW / 2);
      if (call === undefined) continue;
      // A bar is as long as it measured, which needs saying where the probes took much of that.
      const duration = run.duration(call),
        probes = run.calls.overhead[call],
        apart = probes > duration / 4;
      if (width + (apart ? 150 : 56) > room) continue;
      context.globalAlpha = 0.72;
      context.fillText(formatDuration(duration) + (apart ? ` + ${formatDuration(probes)} in probes` : ''), x + width + 8, y + ROW / 2);
      context.globalAlpha = 1;
    }
  },

  /** @param {CanvasRenderingContext2D} context @param {number} slot */
  drawMarks(context, slot) {
    const {track, rows} = view.contents(slot);
    if (track === undefined) return;
    const {time, site, kind} = run.marks,
      top = view.rowsTop(slot);
    const highest = Math.max(0, Math.ceil(-top / ROW)),
      lowest = Math.min(rows - 1, Math.floor((view.height - top) / ROW));
    const lastX = new Float64Array(2 * Math.max(0, lowest - highest + 1)); // by row, and whether dimmed
    const [from, to] = run.marksBetween(track, view.start, view.end),
      {start, scale} = view;
    const paths = [new Path2D(), new Path2D()]; // dimmed, and not
    for (let mark = from; mark < to; mark++) {
      const level = run.markLevel(mark),
        x = view.gutter + (time[mark] - start) * scale,
        y = top + level * ROW;
      const bright = !matches.active || matches.byMark[mark] ? 1 : 0,
        nearby = 2 * (level - highest) + bright;
      if (level < highest || level > lowest || x - lastX[nearby] < MARK_GAP || categories.rank[site[mark]] < 0) continue;
      lastX[nearby] = x;
      const path = paths[bright];
      if (kind[mark] === codes.message) {
        path.moveTo(x - 3.5, y - 1);
        path.lineTo(x + 3.5, y - 1);
        path.lineTo(x, y + 5);
        path.lineTo(x - 3.5, y - 1);
      } else {
        path.rect(x - 1.5, y + ROW / 2 - 2, 3, 3);
      }
    }
    Object.assign(context, {fillStyle: theme.ink.css, strokeStyle: theme.paper.css, lineWidth: 1.5});
    paths.forEach((path, bright) => {
      context.globalAlpha = bright ? 0.9 : 0.2;
      context.stroke(path);
      context.fill(path);
    });
    context.globalAlpha = 1;
  },

  /** @param {CanvasRenderingContext2D} context @param {Thing} thing @param {number} width */
  outline(context, thing, width) {
    if (!isPlaced(thing)) return;
    const {track, level, start, end} = run.place(thing),
      y = view.rowY(track, level);
    const left = clamp(Math.round(view.x(start)), 0, view.width + 9),
      right = clamp(Math.round(view.x(end)), 0, view.width + 9);
    Object.assign(context, {strokeStyle: theme.ink.css, lineWidth: width});
    context.beginPath();
    if (thing.wait !== undefined) context.rect(left, view.y(view.slotOf(track)) + PAD, Math.max(1, right - left), STRIP - 2);
    else if (thing.call === undefined) context.arc(left, y + (run.marks.kind[thing.mark] === codes.message ? 1 : ROW / 2), 7, 0, 7);
    else context.rect(left - width / 2, y - width / 2, Math.max(1, right - left - 1) + width, ROW - 1 + width);
    context.stroke();
  },

  ticks() {
    const digits = Math.log10(view.end / (view.end - view.start));
    const rough = Math.max(1, (84 + 7 * digits) / view.scale),
      power = 10 ** Math.floor(Math.log10(rough));
    const spacing = power * [1, 2, 5, 10].find(multiple => multiple * power >= rough),
      ticks = [];
    for (let i = Math.max(0, Math.ceil(view.start / spacing)); i * spacing <= view.end; i++) {
      ticks.push({x: Math.round(view.x(i * spacing)), text: i ? formatTime(i * spacing, spacing, view.end) : '0'});
    }
    return ticks;
  },

  /** @param {CanvasRenderingContext2D} context @param {{x: number, text: string}[]} ticks */
  drawRuler(context, ticks) {
    context.fillStyle = theme.paper.css;
    context.fillRect(0, 0, view.width, RULER);
    context.fillStyle = theme.line.css;
    context.fillRect(0, RULER - 1, view.width, 1);
    context.fillRect(view.gutter - 1, 0, 1, RULER);
    for (const {x} of ticks) context.fillRect(x, 6, 1, RULER - 6);
    Object.assign(context, {fillStyle: theme.faint.css, font: `11px ${theme.font}`});
    for (const {x, text} of ticks) if (x + 5 + context.measureText(text).width < view.width) context.fillText(text, x + 5, RULER / 2);
    context.fillText(`${formatDuration(view.end - view.start)} in view`, 16, RULER / 2);
    strips.drawCollector(context);
    if (!choice.sweep) return;
    const [left, right] = [...choice.sweep].sort((a, b) => a - b),
      text = formatDuration((right - left) / view.scale);
    Object.assign(context, {fillStyle: theme.accent.css, globalAlpha: 0.18});
    context.fillRect(left, RULER, right - left, view.height);
    context.globalAlpha = 1;
    context.fillRect(left, 0, Math.max(right - left, 52), RULER);
    context.fillStyle = theme.paper.css;
    context.fillText(text, left + 5, RULER / 2);
  },
};
