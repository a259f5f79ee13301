// A call's critical path: what it waited for at each moment, on whatever goroutine.

import {model} from '../data/model.js';
import {run} from '../data/run.js';
import {choice} from './choice.js';
import {feed} from './feed.js';
import {guide} from './guide.js';
import {announce, complain, state} from './state.js';
import {view} from './view.js';

/** @import {Hit, Piece} from '../data/types.js' */

/** @param {Hit} a @param {Hit} [b] */
const isSameCall = (a, b) => a.process === b?.process && a.goroutine === b.goroutine && a.start === b.start && a.end === b.end;

export const critical = {
  /** @type {Piece[]} Those of the state's path, or undefined while the server follows it. */
  pieces: undefined,

  /** @param {Hit} call */
  held(call) {
    return (call.request ? model.requestPaths : model.criticalPaths)?.find(each => isSameCall(call, each.call))?.pieces;
  },

  /** @param {Hit} call */
  knows(call) {
    return Boolean(feed.server || this.held(call));
  },

  /** @param {Hit} [call] None puts the light out. */
  async light(call) {
    if (!call ? !state.path : isSameCall(call, state.path)) return;
    state.path = call && this.knows(call) ? call : undefined;
    this.pieces = state.path && this.held(call);
    if (state.path && !this.pieces) {
      announce('choice');
      const pieces = await feed.server.path(call).catch(complain);
      if (state.path !== call) return;
      this.pieces = pieces || [];
    }
    for (const {process, goroutine} of this.pieces ?? []) {
      const track = run.findTrack(process, goroutine);
      if (track >= 0) view.setOpen(run.groupOf(track), true);
    }
    view.arrange();
    if (state.path && choice.selected) guide.scrollTo(choice.selected);
    announce('choice');
  },

  /**
   * Follows the lit call's path again, in a newer edition, and moves nothing.
   * @param {Hit} call
   */
  async renew(call) {
    state.path = call;
    const pieces = await feed.server.path(call).catch(complain);
    if (state.path === call && pieces) this.pieces = pieces;
    announce('choice');
  },

  /**
   * A request has no bar, so the calls inside it stand for it.
   * @param {Hit} call
   */
  isLit(call) {
    const {path} = state,
      {pieces} = this;
    if (!path?.request || !pieces?.length) return isSameCall(call, path);
    return (
      call.process === path.process &&
      call.goroutine === path.goroutine &&
      call.start >= pieces[0].start_ns &&
      call.end <= pieces.at(-1).end_ns
    );
  },
};
