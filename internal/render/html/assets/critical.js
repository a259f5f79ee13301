// A call's critical path: what it waited for at each moment, on whatever goroutine. The rest of the timeline fades.

import {theme} from './colors.js';
import {complain, feed} from './feed.js';
import {model} from './model.js';
import {run, shortName} from './run.js';
import {stateSwatch} from './states.js';
import {sortedBy} from './tables.js';
import {clamp, element, formatDuration, formatShare, link} from './text.js';
import {timeline} from './timeline.js';
import {GUTTER, PAD, view} from './view.js';

/** @import {Content, Hit, Piece} from './types.js' */

const LISTED_STEPS = 8;

/** @param {Hit} a @param {Hit} [b] */
const isSameCall = (a, b) => a.process === b?.process && a.goroutine === b.goroutine && a.start === b.start && a.end === b.end;

export const critical = {
  /** @type {Hit} The call whose path is lit. */
  call: undefined,
  /** @type {Piece[]} Undefined while it is being followed. */
  pieces: undefined,

  /** @param {Hit} call */
  held(call) {
    return model.criticalPaths?.find(each => isSameCall(call, each.call))?.pieces;
  },

  /** @param {Hit} call */
  knows(call) {
    return Boolean(feed.server || this.held(call));
  },

  /** @param {Hit} [call] None puts the light out. */
  async light(call) {
    if (!call ? !this.call : isSameCall(call, this.call)) return;
    this.call = call && this.knows(call) ? call : undefined;
    this.pieces = this.call && this.held(call);
    if (this.call && !this.pieces) {
      timeline.describe();
      const {process, goroutine, start, end} = call,
        pieces = await feed.server.path({process, goroutine, start, end}).catch(complain);
      if (this.call !== call) return;
      this.pieces = pieces || [];
    }
    for (const {goroutine} of this.pieces ?? []) {
      const track = run.findTrack(call.process, goroutine);
      if (track >= 0) view.setOpen(run.groupOf(track), true);
    }
    view.arrange();
    if (this.call && timeline.selected) timeline.scrollTo(timeline.selected);
    timeline.describe();
  },

  /** @param {Hit} call */
  isLit(call) {
    return isSameCall(call, this.call);
  },

  /** @param {Hit} call @returns {Content[]} */
  describe(call) {
    if (!this.isLit(call))
      return [
        this.knows(call) &&
          element(
            'p',
            {},
            link('Show its critical path', () => this.light(call)),
          ),
      ];
    const title = element(
      'h5',
      {},
      'Critical path ',
      link('hide', () => this.light()),
    );
    if (!this.pieces?.length)
      return [title, element('p', {className: 'faint'}, this.pieces ? 'The log holds only a part of this call.' : 'Following it…')];
    /** @type {Map<string, {ns: number, longest: Piece}>} */
    const steps = new Map();
    for (const piece of this.pieces) {
      const key = `${piece.state} ${piece.name}`,
        step = steps.get(key) ?? {ns: 0, longest: piece};
      steps.set(key, {ns: step.ns + piece.ns, longest: piece.ns > step.longest.ns ? piece : step.longest});
    }
    const total = this.pieces.reduce((sum, piece) => sum + piece.ns, 0);
    const rows = sortedBy([...steps.values()], step => step.ns, -1)
      .slice(0, LISTED_STEPS)
      .map(({ns, longest: {name, state, goroutine, start_ns: start, end_ns: end}}) =>
        element(
          'tr',
          {},
          element(
            'td',
            {className: 'wide step', title: name},
            link(
              shortName(name) || 'short steps',
              () => timeline.goToMoment(call.process, goroutine, (start + end) / 2),
              'Go to its longest stretch',
            ),
            ' ',
            state && element('span', {}, stateSwatch(state), state, goroutine !== call.goroutine && ` on goroutine ${goroutine}`),
          ),
          element('td', {className: 'num'}, formatDuration(ns)),
          element('td', {className: 'num'}, formatShare(ns / (total || 1))),
        ),
      );
    return [
      title,
      element('table', {}, ...rows),
      steps.size > rows.length && element('p', {className: 'faint'}, `and ${steps.size - rows.length} more`),
    ];
  },

  /**
   * A stretch on a goroutine that has no track is dashed, on the call's own.
   * @param {CanvasRenderingContext2D} context
   */
  draw(context) {
    const own = this.pieces?.length ? run.findTrack(this.call.process, this.call.goroutine) : -1;
    if (own < 0) return;
    const veil = new Path2D(),
      lines = [new Path2D(), new Path2D()]; // solid, and dashed
    veil.rect(GUTTER, 0, view.width, view.height);
    /** @type {number} */
    let lastY;
    for (const piece of this.pieces) {
      if (!piece.state) continue; // it stands for short steps, on any goroutines
      const track = run.findTrack(this.call.process, piece.goroutine),
        slot = view.slotOf(track < 0 ? own : track);
      const [left, right] = [piece.start_ns, piece.end_ns].map(time => clamp(view.x(time), GUTTER - 4, view.width + 4)),
        y = view.y(slot) + PAD - 2;
      veil.rect(left, view.y(slot), right - left, view.y(slot + 1) - view.y(slot));
      lines[0].moveTo(left, lastY ?? y);
      lines[0].lineTo(left, y);
      lines[Number(track < 0)].moveTo(left, y);
      lines[Number(track < 0)].lineTo(right, y);
      lastY = y;
    }
    Object.assign(context, {fillStyle: theme.paper.css, globalAlpha: 0.68});
    context.fill(veil, 'evenodd');
    Object.assign(context, {strokeStyle: theme.worse.css, lineWidth: 2.5, globalAlpha: 1});
    lines.forEach((line, dashed) => {
      context.setLineDash(dashed ? [5, 4] : []);
      context.stroke(line);
    });
    context.setLineDash([]);
  },
};
