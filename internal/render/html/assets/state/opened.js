// The requests of a route, and the path of the one that is open.

import {sortedBy} from '../base/order.js';
import {model} from '../data/model.js';
import {run} from '../data/run.js';
import {choice} from './choice.js';
import {critical} from './critical.js';
import {feed} from './feed.js';
import {guide} from './guide.js';
import {announce, complain, openTab} from './state.js';
import {view} from './view.js';

/** @import {Bin, Hit, Piece, Request} from '../data/types.js' */

const SLACK = 100; // ticks by which two readings of a live log may differ

/** @param {Hit} a @param {Hit} [b] */
export const isSameRequest = (a, b) =>
  a.goroutine === b?.goroutine && a.stamp.pid === b.stamp.pid && Math.abs(a.stamp.ticks - b.stamp.ticks) <= SLACK;

/** @param {string} name @returns {[number, Bin][]} With their numbers, the slowest first. */
export const binsOf = name =>
  Object.entries(model.routes[name])
    .map(([number, bin]) => /** @type {[number, Bin]} */ ([Number(number), bin]))
    .sort(([a], [b]) => b - a);

/** @param {string} name */
export const isRoute = name => Object.hasOwn(model.routes ?? {}, name);

export const opened = {
  /** @type {Hit} The request of which the pieces are. */
  request: undefined,
  /** @type {Piece[]} Undefined while the server follows them. */
  pieces: undefined,
  stale: false, // the pieces are of an earlier edition
  /** @type {Map<string, Request[]>} What the server has added to each bin of this edition. */
  more: new Map(),

  load() {
    this.stale = true;
    this.more.clear();
  },

  /** @param {string} name @param {number} number */
  listed(name, number) {
    return [...model.routes[name][number].slowest, ...(this.more.get(`${number} ${name}`) ?? [])];
  },

  /** @param {string} name @param {number} number */
  async fetchMore(name, number) {
    const known = this.listed(name, number),
      {routes} = model,
      found = await feed.server.requests(name, number, known.at(-1)).catch(complain);
    if (found && routes === model.routes)
      this.more.set(`${number} ${name}`, [...known.slice(routes[name][number].slowest.length), ...found]);
  },

  /**
   * Brings the pieces up to date, and announces them if they come late.
   * @param {Hit} request
   */
  follow(request) {
    const isNew = !isSameRequest(request, this.request);
    if (!isNew && !this.stale) return;
    Object.assign(this, {request, stale: false});
    if (!feed.server) this.pieces = critical.held(request) ?? [];
    else if (isNew) this.pieces = undefined;
    feed.server?.path(request).then(pieces => {
      if (this.request !== request) return;
      this.pieces = pieces ?? [];
      announce('request');
    }, complain);
  },

  // Lights the path on the timeline, and chooses the request's outermost call, if it has one.
  async showOnTimeline() {
    const {request, pieces} = this,
      [start, end] = [pieces[0].start_ns, pieces.at(-1).end_ns];
    openTab('timeline');
    view.frame(start, end, 0.1);
    await feed.settle();
    const track = run.findTrack(request.process, request.goroutine),
      levels = Array.from({length: track < 0 ? 0 : run.rowsOf(track)}, (_, level) => run.tracks.firstRow[track] + level);
    const call = levels
      .flatMap(row => (([from, to]) => [from, from + 1].filter(each => each < to))(run.callsBetween(row, start, end)))
      .find(each => run.calls.start[each] >= start && run.calls.end[each] <= end);
    choice.select(call === undefined ? undefined : {call});
    await critical.light(request);
    // The longest step may be far away, in another process.
    const [longest] = sortedBy(pieces, piece => piece.ns, -1),
      there = run.findTrack(longest.process, longest.goroutine),
      cause = there < 0 ? undefined : run.callAt(there, (longest.start_ns + longest.end_ns) / 2);
    if (cause !== undefined) guide.scrollTo({call: cause});
    announce('view');
  },
};
