// Arrows: dashed from a goroutine to one that it started, solid from a Send to its Receive and from a write to its read.

import {clamp, lowerBound} from '../base/order.js';
import {run} from '../data/run.js';
import {categories} from '../state/categories.js';
import {choice} from '../state/choice.js';
import {state} from '../state/state.js';
import {FOLDED_ROWS, ROW, RULER, view} from '../state/view.js';
import {theme} from './palette.js';

/** @import {Place} from '../data/types.js' */

const MAX_ARROWS = 150; // in view; more would hide the calls

export const arrows = {
  crowded: false, // too many are in view to draw

  /** @param {CanvasRenderingContext2D} context */
  draw(context) {
    const kinds = state.arrows ? [this.starts(), [...this.handoffs(), ...this.transfers()]] : [[], []];
    kinds.forEach((each, solid) => {
      const color = (solid ? theme.ink : theme.faint).css;
      Object.assign(context, {strokeStyle: color, fillStyle: color, lineWidth: 1, globalAlpha: each.length > 30 ? 0.5 : 0.85});
      context.setLineDash(solid ? [] : [3, 3]);
      for (const [tail, head] of each) {
        const from = this.point(tail),
          to = this.point(head);
        // From a parent that is out of sight a stub will do, since long lines would cross every track.
        const far = !solid && (from[1] < RULER || from[1] > view.height);
        this.drawArrow(context, far ? [to[0] - 16, to[1] + Math.sign(from[1] - to[1]) * 14] : from, to);
      }
    });
    context.setLineDash([]);
    context.globalAlpha = 1;
    this.drawWakeUp(context);
  },

  /**
   * From the waker to the end of the wait that was clicked.
   * @param {CanvasRenderingContext2D} context
   */
  drawWakeUp(context) {
    if (!choice.wakeUp || choice.selected?.call === undefined) return;
    const {process, goroutine, end} = choice.wakeUp.wait,
      track = run.findTrack(process, goroutine);
    if (track < 0) return;
    const [x, y] = this.point({track, level: 0, start: end});
    Object.assign(context, {strokeStyle: theme.worse.css, fillStyle: theme.worse.css, lineWidth: 2});
    this.drawArrow(context, this.point({...run.place(choice.selected), start: end}), [x, y - ROW / 2 - view.strip / 2]);
  },

  /**
   * Far points are drawn nearer, since a dashed line costs its whole length.
   * @param {Place} place
   */
  point({track, level, start}) {
    return [clamp(view.x(start), -view.width, 2 * view.width), clamp(view.rowY(track, level) + ROW / 2, -view.height, 2 * view.height)];
  },

  /** @param {CanvasRenderingContext2D} context @param {number[]} from @param {number[]} to */
  drawArrow(context, [x0, y0], [x1, y1]) {
    const bend = clamp(Math.abs(y1 - y0) / 4, 10, 22);
    context.beginPath();
    context.moveTo(x0, y0);
    context.bezierCurveTo(x0, (y0 + y1) / 2, Math.min(x1 - bend, (x0 + x1) / 2), y1, x1 - 5, y1);
    context.stroke();
    context.beginPath();
    context.moveTo(x1, y1);
    context.lineTo(x1 - 6, y1 - 3);
    context.lineTo(x1 - 6, y1 + 3);
    context.fill();
  },

  // An arrow for each goroutine on the canvas that starts in view. A collapsed group gets the arrow of its first goroutine.
  starts() {
    const {tail, head, tailTime, headTime} = run.starts;
    /** @type {Place[][]} */
    const found = [];
    view.eachSlot(slot => {
      const {group, track: own} = view.contents(slot),
        track = own ?? group.eldest,
        i = lowerBound(head, track);
      if ((own === undefined && group.open) || head[i] !== track) return;
      if (headTime[i] < view.start || headTime[i] > view.end || view.slotOf(tail[i]) === slot) return;
      found.push([
        {track: tail[i], level: this.levelAt(tail[i], tailTime[i], group.creator), start: tailTime[i]},
        {track, level: 0, start: headTime[i]},
      ]);
    });
    return found;
  },

  // The arrows of sockets and pipes that end in view, unless they are too many.
  transfers() {
    const {tail, head, tailTime, headTime} = run.transfers;
    /** @type {Place[][]} */
    const found = [];
    /** @param {number} track @param {number} start */
    const end = (track, start) => ({track, level: this.levelAt(track, start, -1), start});
    for (let i = 0; i < head.length; i++) {
      if (headTime[i] < view.start || headTime[i] > view.end) continue;
      if (found.push([end(tail[i], tailTime[i]), end(head[i], headTime[i])]) > MAX_ARROWS) {
        this.crowded = true;
        return [];
      }
    }
    return found;
  },

  /**
   * The level of a site's innermost bar at a time, or else that of any site's.
   * @param {number} track @param {number} time @param {number} site
   */
  levelAt(track, time, site) {
    let ofSite,
      ofAny = 0;
    for (let level = 0; level < view.rowsShown(track) && level < 4 * FOLDED_ROWS; level++) {
      const [from, to] = run.callsBetween(run.tracks.firstRow[track] + level, time, time);
      if (from < to) ofAny = level;
      if (run.calls.site.subarray(from, to).includes(site)) ofSite = level;
    }
    return ofSite ?? ofAny;
  },

  // The arrows from Send to Receive that have an end in view. Of too many, only the ones of the chosen call or mark are drawn.
  handoffs() {
    const {tail, head} = run.handoffs,
      {time, site} = run.marks,
      inView = [];
    /** @param {number} mark */
    const within = mark => time[mark] >= view.start && time[mark] <= view.end;
    for (let i = 0; i < tail.length; i++) {
      if ((within(tail[i]) || within(head[i])) && categories.rank[site[tail[i]]] >= 0 && categories.rank[site[head[i]]] >= 0)
        inView.push(i);
    }
    this.crowded = inView.length > MAX_ARROWS;
    const {call, mark} = choice.selected ?? {};
    const chosen = new Set(!this.crowded ? [] : call === undefined ? [mark] : run.marksOf(call));
    return inView
      .filter(i => !this.crowded || chosen.has(tail[i]) || chosen.has(head[i]))
      .slice(0, MAX_ARROWS)
      .map(i => [run.place({mark: tail[i]}), run.place({mark: head[i]})]);
  },
};
