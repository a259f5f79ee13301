// Search. It steps by scanning for the next match, which at a million calls is
// quicker than sorting them all for each key that is typed.

import {complain, feed} from './feed.js';
import {flame} from './flame.js';
import {slowestOf} from './links.js';
import {model, sites} from './model.js';
import {page} from './page.js';
import {run} from './run.js';
import {byId, formatCount, plural} from './text.js';
import {timeline} from './timeline.js';
import {view} from './view.js';

/** @import {Hit, Site} from './types.js' */

/** @param {string} text */
const withoutReceiver = text => text.replace(/\(\*?|\)/g, '');

/**
 * As for -root, T.Method also stands for a pointer's method.
 * @param {Site} site @param {string} query In lower case.
 */
export function isNamed(site, query) {
  const subject = `${site.project} (${site.author}) ${site.name}`.toLowerCase();
  return subject.includes(query) || withoutReceiver(site.name.toLowerCase()).includes(withoutReceiver(query) || query);
}

export const search = {
  active: false,
  longestFirst: false,
  matches: new Uint8Array(0), // by site
  markMatches: new Int32Array(0), // by mark
  inPreviews: 0, // calls that match, and cannot be stepped to
  inHidden: 0, // calls and messages that would match, were their rows shown and searched
  found: new Int32Array(0), // calls by index, then marks as ~index
  current: -1, // in found
  progress: '', // where stepping has got to

  start() {
    const input = byId('query');
    input.oninput = () => this.update();
    input.onkeydown = event => {
      if (event.key === 'Enter') this.step(event.shiftKey ? -1 : 1);
      if (event.key !== 'Escape') return;
      input.value = '';
      input.blur();
      this.update();
    };
    byId('previous').onclick = () => this.step(-1);
    byId('next').onclick = () => this.step(1);
    byId('longest').onclick = () => {
      this.longestFirst = !this.longestFirst;
      this.update();
      if (this.longestFirst) this.step(1);
    };
  },

  get query() {
    return byId('query').value.trim().toLowerCase();
  },

  update() {
    this.progress = '';
    this.scan();
    page.refresh();
  },

  // Finds the matches among what is loaded.
  scan() {
    const {query} = this,
      {calls, marks, previews} = run;
    const searched = sites.map(site => !site.hidden && !site.unsearched),
      named = sites.map(site => query !== '' && isNamed(site, query));
    this.matches = Uint8Array.from(sites, (_, i) => Number(searched[i] && named[i]));
    this.inHidden = sites.reduce((sum, site, i) => sum + (named[i] && !searched[i] ? (site.calls ?? 0) : 0), 0);
    const found = new Int32Array(query ? calls.site.length + marks.site.length : 0);
    let count = 0;
    for (let i = 0; query && i < calls.site.length; i++) if (this.matches[calls.site[i]]) found[count++] = i;
    this.markMatches = new Int32Array(marks.site.length);
    for (let i = 0; query && i < marks.site.length; i++) {
      if (!marks.text[i].toLowerCase().includes(query)) continue;
      this.markMatches[i] = Number(searched[marks.site[i]]);
      if (this.markMatches[i]) found[count++] = ~i;
      else this.inHidden++;
    }
    this.inPreviews = query ? previews.calls.reduce((sum, n, i) => sum + n * this.matches[previews.site[i]], 0) : 0;
    Object.assign(this, {active: query !== '', found: found.subarray(0, count), current: -1});
  },

  /** @param {number} k */
  timeOf(k) {
    const item = this.found[k];
    return item < 0 ? run.marks.time[~item] : run.calls.start[item];
  },

  /**
   * What matches are stepped in the order of.
   * @param {number} k
   */
  rankOf(k) {
    return !this.longestFirst ? this.timeOf(k) : this.found[k] < 0 ? 0 : -run.duration(this.found[k]);
  },

  /**
   * Goes to the next match (1) or the one before (-1), round the end if need be.
   * @param {number} sign
   */
  async step(sign) {
    if (!this.active) return;
    if (page.tab === 'flame') flame.step(sign);
    else if (feed.complete) this.stepHere(sign);
    else if (this.longestFirst) await this.stepSlowest(sign);
    else await this.stepOnServer(sign).catch(complain);
    this.report();
  },

  /** @param {number} sign */
  stepHere(sign) {
    if (this.found.length === 0) return;
    /** @param {number} rank @param {number} k @param {number} otherRank @param {number} other */
    const before = (rank, k, otherRank, other) => sign * (rank - otherRank || k - other) < 0;
    const outset = this.longestFirst ? -sign * Infinity : sign > 0 ? view.start - 1 : view.end + 1,
      now = this.current >= 0 ? this.rankOf(this.current) : outset;
    let next = -1,
      nextRank = 0,
      first = 0,
      firstRank = this.rankOf(0),
      passed = 0;
    for (let k = 0; k < this.found.length; k++) {
      const rank = this.rankOf(k);
      if (before(rank, k, firstRank, first)) {
        first = k;
        firstRank = rank;
      }
      if (!before(now, this.current, rank, k)) passed++;
      else if (next < 0 || before(rank, k, nextRank, next)) {
        next = k;
        nextRank = rank;
      }
    }
    if (next < 0) [next, passed] = [first, 0];
    this.current = next;
    this.progress = `${formatCount(sign > 0 ? passed + 1 : this.found.length - passed)} of ${formatCount(this.found.length)}`;
    const item = this.found[next];
    timeline.reveal(item < 0 ? {mark: ~item} : {call: item});
  },

  /**
   * The page knows only each function's slowest calls, so the order is sure down to the last of a full list.
   * @param {number} sign
   */
  async stepSlowest(sign) {
    const lists = sites.filter((_, i) => this.matches[i]).map(slowestOf);
    const floor = Math.max(0, ...lists.map(list => list[model.slowestKept - 1]?.duration ?? 0));
    const calls = lists.flatMap(list => list.filter(call => call.duration >= floor)).sort((a, b) => b.duration - a.duration);
    const {chosen} = timeline,
      at = this.progress
        ? calls.findIndex(call => call.start === chosen?.start && call.goroutine === chosen.goroutine && call.level === chosen.level)
        : -1;
    const next = at < 0 ? 0 : (at + sign + calls.length) % calls.length;
    this.progress = calls.length > 0 ? `${next + 1} of the ${calls.length} longest` : model.draft ? 'The longest are not yet known' : '';
    if (calls.length > 0) await timeline.goTo(calls[next]);
  },

  /** @param {number} sign */
  async stepOnServer(sign) {
    /** @param {(site: Site, i: number) => unknown} test */
    const numbers = test => sites.flatMap((site, i) => (test(site, i) ? [i] : []));
    const {query} = this,
      question = {
        calls: numbers((_, i) => this.matches[i]),
        marks: numbers(site => !site.hidden && !site.unsearched),
        text: query,
        backward: sign < 0,
      };
    /** @param {number} time @returns {Hit} */
    const at = time => ({process: 0, goroutine: 0, start: Math.round(time) - sign});
    const from = (this.progress && timeline.chosen) || at(sign > 0 ? view.start : view.end);
    this.progress = 'Searching…';
    this.report();
    const hit =
      (await feed.server.find({...question, call: from})) ??
      (await feed.server.find({...question, call: at(sign > 0 ? model.timeline.start : model.timeline.end)}));
    if (query !== this.query) return;
    this.progress = hit ? this.countInRun() : 'No matches';
    if (hit) await timeline.goTo(hit);
  },

  // A server's page counts calls by the function table, and has only the messages near the view.
  countInRun() {
    const calls = sites.reduce((sum, site, i) => sum + (this.matches[i] ? (site.calls ?? 0) - (site.lost ?? 0) : 0), 0),
      messages = this.markMatches.reduce((sum, match) => sum + match, 0);
    const counts = [calls > 0 && `${plural(calls, 'call')} in the run`, messages > 0 && `${plural(messages, 'message')} here`];
    return counts.filter(Boolean).join(', ') || 'None here; Enter searches all messages';
  },

  report() {
    const count = this.found.length,
      inFlames = page.tab === 'flame';
    const counted = count === 1 ? '1 match' : `${count ? formatCount(count) : 'No'} matches`;
    const parts = this.active && [
      inFlames ? flame.matchedShare() : this.progress || (feed.complete ? counted : this.countInRun()),
      !inFlames && feed.complete && this.inPreviews > 0 && `${formatCount(this.inPreviews)} more in previews`,
      this.inHidden > 0 && `${formatCount(this.inHidden)} in rows that the legend leaves out`,
    ];
    byId('matches').textContent = byId('matches').title = (parts || []).filter(Boolean).join('; ');
    byId('previous').disabled = byId('next').disabled = !this.active || (count === 0 && feed.complete && !inFlames);
    byId('longest').ariaPressed = String(this.longestFirst);
  },
};
