// Stepping through the matches. It does so by scanning for the next match, which at a million calls is
// quicker than sorting them all for each key that is typed.

import {formatCount, plural} from '../base/text.js';
import {model, sites, slowestOf} from '../data/model.js';
import {run} from '../data/run.js';
import {feed} from './feed.js';
import {guide} from './guide.js';
import {matches} from './matches.js';
import {announce, complain, isSearched, state} from './state.js';
import {view} from './view.js';

/** @import {Hit, Site} from '../data/types.js' */

export const search = {
  /**
   * What matches are stepped in the order of.
   * @param {number} k
   */
  rankOf(k) {
    return !state.longestFirst ? matches.timeOf(k) : matches.found[k] < 0 ? 0 : -run.duration(matches.found[k]);
  },

  /**
   * Goes to the next match (1) or the one before (-1), round the end if need be.
   * @param {number} sign
   */
  async next(sign) {
    if (!matches.active) return;
    if (feed.complete) this.nextHere(sign);
    else if (state.longestFirst) await this.nextSlowest(sign);
    else await this.nextOnServer(sign).catch(complain);
    announce('progress');
  },

  /** @param {number} sign */
  nextHere(sign) {
    if (matches.found.length === 0) return;
    /** @param {number} rank @param {number} k @param {number} otherRank @param {number} other */
    const before = (rank, k, otherRank, other) => sign * (rank - otherRank || k - other) < 0;
    const outset = state.longestFirst ? -sign * Infinity : sign > 0 ? view.start - 1 : view.end + 1,
      now = matches.current >= 0 ? this.rankOf(matches.current) : outset;
    let next = -1,
      nextRank = 0,
      first = 0,
      firstRank = this.rankOf(0);
    for (let k = 0; k < matches.found.length; k++) {
      const rank = this.rankOf(k);
      if (before(rank, k, firstRank, first)) {
        first = k;
        firstRank = rank;
      }
      if (before(now, matches.current, rank, k) && (next < 0 || before(rank, k, nextRank, next))) {
        next = k;
        nextRank = rank;
      }
    }
    if (next < 0) next = first;
    Object.assign(matches, {current: next, stepping: true, progress: ''});
    const item = matches.found[next];
    guide.reveal(item < 0 ? {mark: ~item} : {call: item});
  },

  // Which of the matches the search is at. There may be more of them with each edition.
  position() {
    const {current, found} = matches,
      now = this.rankOf(current);
    let earlier = 0;
    for (let k = 0; k < found.length; k++) if ((this.rankOf(k) - now || k - current) < 0) earlier++;
    return `${formatCount(earlier + 1)} of ${formatCount(found.length)}`;
  },

  /**
   * A served page has only each function's slowest calls. Below the last call of a full list others may be missing, so it stops there.
   * @param {number} sign
   */
  async nextSlowest(sign) {
    const lists = sites.filter((_, i) => matches.bySite[i]).map(slowestOf);
    const floor = Math.max(0, ...lists.map(list => list[model.slowestKept - 1]?.duration ?? 0));
    const calls = lists.flatMap(list => list.filter(call => call.duration >= floor)).sort((a, b) => b.duration - a.duration);
    const {chosen} = state,
      at = matches.stepping
        ? calls.findIndex(call => call.start === chosen?.start && call.goroutine === chosen.goroutine && call.level === chosen.level)
        : -1;
    matches.stepping = calls.length > 0;
    const next = at < 0 ? 0 : (at + sign + calls.length) % calls.length;
    matches.progress = calls.length > 0 ? `${next + 1} of the ${calls.length} longest` : model.draft ? 'The longest are not yet known' : '';
    if (calls.length > 0) await guide.goTo(calls[next]);
  },

  /** @param {number} sign */
  async nextOnServer(sign) {
    /** @param {(site: Site, i: number) => unknown} test */
    const numbers = test => sites.flatMap((site, i) => (test(site, i) ? [i] : []));
    const {query} = matches,
      question = {calls: numbers((_, i) => matches.bySite[i]), marks: numbers(isSearched), text: query, backward: sign < 0};
    /** @param {number} time @returns {Hit} */
    const at = time => ({process: 0, goroutine: 0, start: Math.round(time) - sign});
    const from = (matches.stepping && state.chosen) || at(sign > 0 ? view.start : view.end);
    matches.progress = 'Searching…';
    announce('progress');
    const hit =
      (await feed.server.find({...question, call: from})) ??
      (await feed.server.find({...question, call: at(sign > 0 ? model.timeline.start : model.timeline.end)}));
    if (query !== matches.query) return;
    if (hit) await guide.goTo(hit);
    Object.assign(matches, {stepping: Boolean(hit), progress: hit ? '' : 'No matches'});
  },

  // A server's page counts calls by the function table, and has only the messages near the view.
  countInRun() {
    const calls = sites.reduce((sum, site, i) => sum + (matches.bySite[i] ? (site.calls ?? 0) - (site.lost ?? 0) : 0), 0),
      messages = matches.byMark.reduce((sum, match) => sum + match, 0);
    const counts = [
      calls > 0 && `${plural(calls, 'call')} ${model.rooted ? 'inside -root' : 'in the run'}`,
      messages > 0 && `${plural(messages, 'message')} here`,
    ];
    return counts.filter(Boolean).join(', ') || (matches.stepping ? 'Found; Enter goes to the next' : 'Enter searches the whole run');
  },
};
