// Shading the time of which the page knows nothing, so that it does not pass for idle. Bars may reach into it.

import {clamp} from '../base/order.js';
import {model} from '../data/model.js';
import {gapName, gapTitle} from '../data/names.js';
import {feed} from '../state/feed.js';
import {RULER, view} from '../state/view.js';
import {theme} from './palette.js';

export const gaps = {
  /**
   * Shades the tracks, each where its own process has no events.
   * @param {CanvasRenderingContext2D} context
   */
  drawOnTracks(context) {
    const x = /** @param {number} time */ time => clamp(view.x(time), view.gutter, view.width);
    /** @type {Map<number, number[]>} The top and bottom of each process's slots, which lie together. */
    const reach = new Map();
    view.eachSlot(slot => {
      const {process} = view.contents(slot).group;
      reach.set(process, [reach.get(process)?.[0] ?? Math.max(RULER, view.y(slot)), Math.min(view.height, view.y(slot + 1))]);
    });
    if (model.processes.length === 1) reach.set(0, [RULER, view.height]);
    for (const [process, [top, bottom]] of reach) {
      for (const gap of model.processes[process].gaps ?? [])
        this.shade(context, x(gap.start), x(gap.end), top, bottom, gapTitle(gap), gapName(gap));
    }
    const why = !feed.server || model.from || model.to ? 'Outside the range' : model.draft ? 'Still being read' : '';
    for (const [from, to] of this.outside(model.timeline)) this.shade(context, x(from), x(to), RULER, view.height, why);
  },

  /**
   * Each process has its own slice of the overview's height.
   * @param {CanvasRenderingContext2D} context @param {{from: number, to: number}} covered @param {(time: number) => number} place
   */
  drawOnOverview(context, covered, place) {
    const {clientWidth: width, clientHeight: height} = context.canvas,
      slice = height / model.processes.length;
    const x = /** @param {number} time */ time => clamp(place(time), 0, width);
    for (const [i, process] of model.processes.entries()) {
      for (const gap of process.gaps ?? []) this.shade(context, x(gap.start), x(gap.end), i * slice, (i + 1) * slice);
    }
    for (const [from, to] of this.outside(covered)) this.shade(context, x(from), x(to), 0, height);
  },

  /**
   * The ranges that the logs have, and that are not loaded.
   * @param {{from: number, to: number}} covered
   */
  outside({from, to}) {
    const before = from > (model.from ? 0 : model.timeline.start),
      after = model.to || to < model.timeline.end;
    return [...(before ? [[-Infinity, from]] : []), ...(after ? [[to, Infinity]] : [])];
  },

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} left @param {number} right @param {number} top @param {number} bottom @param {...string} labels The first that fits is written.
   */
  shade(context, left, right, top, bottom, ...labels) {
    if (right <= left) return;
    Object.assign(context, {fillStyle: theme.line.css, globalAlpha: 0.7});
    context.fillRect(left, top, right - left, bottom - top);
    Object.assign(context, {fillStyle: theme.faint.css, globalAlpha: 1, font: `12px ${theme.font}`});
    const fitting = labels.find(label => context.measureText(label).width < right - left - 16);
    if (fitting) context.fillText(fitting, left + 8, bottom - 14);
  },
};
