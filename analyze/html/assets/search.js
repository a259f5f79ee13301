// Search. It steps by scanning for the next match, which at a million calls is
// quicker than sorting them all for each key that is typed.

import {sites} from './model.js';
import {page} from './page.js';
import {run} from './run.js';
import {byId, formatCount} from './text.js';
import {timeline} from './timeline.js';
import {view} from './view.js';

export const search = {
  active: false,
  matches: new Uint8Array(0), // by site
  markMatches: new Int32Array(0), // by mark
  inPreviews: 0, // calls that match, and cannot be stepped to
  found: new Int32Array(0), // calls by index, then marks as ~index
  current: -1, // in found

  start() {
    const input = byId('query');
    input.oninput = () => this.update();
    input.onkeydown = event => {
      if (event.key === 'Enter') this.step(event.shiftKey ? -1 : 1);
      if (event.key === 'Escape') input.blur();
    };
    byId('previous').onclick = () => this.step(-1);
    byId('next').onclick = () => this.step(1);
  },

  update() {
    const query = byId('query').value.trim().toLowerCase(),
      {calls, marks, previews} = run;
    const searched = sites.map(site => query !== '' && !site.hidden && !site.unsearched);
    this.matches = Uint8Array.from(sites, (site, i) =>
      Number(searched[i] && `${site.project} (${site.author}) ${site.name}`.toLowerCase().includes(query)),
    );
    const found = new Int32Array(calls.site.length + marks.site.length);
    let count = 0;
    for (let i = 0; i < calls.site.length; i++) if (this.matches[calls.site[i]]) found[count++] = i;
    this.markMatches = marks.site.map((site, i) => Number(searched[site] && marks.text[i].toLowerCase().includes(query)));
    this.markMatches.forEach((match, i) => {
      if (match) found[count++] = ~i;
    });
    this.inPreviews = previews.calls.reduce((sum, n, i) => sum + n * this.matches[previews.site[i]], 0);
    Object.assign(this, {active: query !== '', found: found.subarray(0, count), current: -1});
    this.report();
    page.refresh();
  },

  /** @param {number} k */
  timeOf(k) {
    const item = this.found[k];
    return item < 0 ? run.marks.time[~item] : run.calls.start[item];
  },

  /**
   * Goes to the next match in time (1) or the one before (-1), round the end if need be.
   * @param {number} sign
   */
  step(sign) {
    if (this.found.length === 0) return;
    /** @param {number} time @param {number} k @param {number} otherTime @param {number} other */
    const before = (time, k, otherTime, other) => sign * (time - otherTime || k - other) < 0;
    const now = this.current >= 0 ? this.timeOf(this.current) : sign > 0 ? view.start - 1 : view.end + 1;
    let next = -1,
      nextTime = 0,
      first = 0,
      firstTime = this.timeOf(0),
      passed = 0;
    for (let k = 0; k < this.found.length; k++) {
      const time = this.timeOf(k);
      if (before(time, k, firstTime, first)) {
        first = k;
        firstTime = time;
      }
      if (!before(now, this.current, time, k)) passed++;
      else if (next < 0 || before(time, k, nextTime, next)) {
        next = k;
        nextTime = time;
      }
    }
    if (next < 0) [next, passed] = [first, 0];
    this.current = next;
    this.report(sign > 0 ? passed + 1 : this.found.length - passed);
    const item = this.found[next];
    timeline.reveal(item < 0 ? {mark: ~item} : {call: item});
  },

  /** @param {number} [position] */
  report(position = 0) {
    const count = this.found.length,
      total = formatCount(count);
    const text = position ? `${formatCount(position)} of ${total}` : count === 1 ? '1 match' : `${count ? total : 'No'} matches`;
    byId('matches').textContent = !this.active ? '' : this.inPreviews ? `${text}; ${formatCount(this.inPreviews)} more in previews` : text;
    byId('previous').disabled = byId('next').disabled = count === 0;
  },
};
