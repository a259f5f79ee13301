// Keeping the loaded part of the timeline in step with the view. The offline file has one part, and loads it once.

import {model} from '../data/model.js';
import {run} from '../data/run.js';
import {unpack} from '../data/unpack.js';
import {choice} from './choice.js';
import {matches} from './matches.js';
import {announce, complain} from './state.js';
import {view} from './view.js';

/** @import {Unpacked} from '../data/run.js' */
/** @import {DataSource, Picture, Server} from '../data/types.js' */

const MARGIN = 0.25; // of the view, on each side, so that a short pan needs no request
const IMPATIENCE = 300; // milliseconds after which a request for a range that has been left is dropped

export const feed = {
  /** @type {DataSource} */
  source: undefined,
  asked: [0, 0], // the range of what is loaded; while the logs are still being read it may stop short of that
  /** @type {{range: number[], since: number, abort: AbortController}} */
  request: undefined,
  /** @type {Promise<void>} */
  loading: undefined,
  /** @type {Pick<Unpacked, 'calls' | 'previews'> & {from: number, to: number}} The picture of the whole run, for the overview. */
  whole: undefined,
  frozen: false, // a new model is loaded, and its timeline is not yet

  /** @returns {Server} */
  get server() {
    return this.source.server;
  },

  // Whether there is no call that a server has and the page has not.
  get complete() {
    const {start, end, from, to, threshold, sampled} = model.timeline;
    return !this.server || (from <= start && to >= end && !threshold && !sampled);
  },

  /** @param {Picture} [picture] Of the whole run, if that has been fetched. */
  async loadAll(picture) {
    const {start, end} = model.timeline;
    this.show(picture ?? (await this.source.timeline(start, end)), [start, end]);
    this.whole = {calls: run.calls, previews: run.previews, from: model.timeline.from, to: model.timeline.to};
  },

  /** @param {Picture} picture @param {number[]} range */
  show(picture, range) {
    const place = view.remember();
    model.timeline = picture.timeline ?? model.timeline;
    this.asked = range;
    run.load(unpack(picture.columns));
    view.adopt(place);
    matches.scan();
    choice.reattach();
    matches.resumeAt(choice.selected);
    announce('loaded');
  },

  /** @param {number[]} range @param {boolean} thinned */
  suitsView([from, to], thinned) {
    const {start, end} = model.timeline;
    const covers = from <= Math.max(start, view.start) && to >= Math.min(end, view.end);
    return covers && (!thinned || to - from <= 2 * (view.end - view.start) + 2);
  },

  get current() {
    const {threshold, sampled, to} = model.timeline;
    return !this.server || this.suitsView(this.asked, threshold > 0 || sampled || to < this.asked[1]);
  },

  // The promise is kept once the page holds what the view needs.
  async settle() {
    const {request} = this;
    if (request && performance.now() - request.since > IMPATIENCE && !this.suitsView(request.range, true)) request.abort.abort();
    if (!this.current) {
      this.loading ??= this.load().finally(() => {
        this.loading = this.request = undefined;
        announce('progress');
      });
      announce('progress');
    }
    return this.loading;
  },

  async load() {
    while (!this.current) {
      const margin = MARGIN * (view.end - view.start),
        {start, end} = model.timeline;
      const range = [Math.max(start, Math.floor(view.start - margin)), Math.min(end, Math.ceil(view.end + margin))],
        abort = new AbortController();
      this.request = {range, since: performance.now(), abort};
      try {
        this.show(await this.source.timeline(range[0], range[1], abort.signal), range);
      } catch (error) {
        if (!abort.signal.aborted) return complain(error);
      }
    }
  },
};
