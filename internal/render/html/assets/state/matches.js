// What the state's query finds among what is loaded.

import {sites} from '../data/model.js';
import {run} from '../data/run.js';
import {announce, isSearched, state} from './state.js';

/** @import {Site, Thing} from '../data/types.js' */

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

/**
 * The query as a regular expression, if it looks like one and is one. A dot alone is part of most names.
 * @returns {RegExp | undefined}
 */
function queryAsPattern() {
  try {
    return /[|^$*+?[{\\]/.test(state.query) ? new RegExp(state.query.trim(), 'i') : undefined;
  } catch {
    return undefined;
  }
}

export const matches = {
  active: false,
  bySite: new Uint8Array(0),
  byMark: new Int32Array(0),
  inPreviews: 0, // calls that match, and cannot be stepped to
  inHidden: 0, // calls and messages that would match, were their rows shown and searched
  found: new Int32Array(0), // calls by index, then marks as ~index
  current: -1, // in found
  stepping: false, // the chosen thing is the match that was last stepped to
  progress: '', // what stepping has to say, if not the place in found

  get query() {
    return state.query.trim().toLowerCase();
  },

  // Starts afresh, after a change of the query or of what is searched.
  update() {
    Object.assign(this, {stepping: false, progress: ''});
    this.scan();
    announce('everything');
  },

  scan() {
    const {query} = this,
      {calls, marks, previews} = run;
    const searched = sites.map(isSearched),
      pattern = queryAsPattern();
    let named = sites.map(site => query !== '' && isNamed(site, query));
    // Plain text comes first, since a method's name has a star and brackets.
    if (pattern && !named.includes(true))
      named = sites.map(site => site.name !== '' && (pattern.test(site.name) || pattern.test(site.short)));
    this.bySite = Uint8Array.from(sites, (_, i) => Number(searched[i] && named[i]));
    this.inHidden = sites.reduce((sum, site, i) => sum + (named[i] && !searched[i] ? (site.calls ?? 0) : 0), 0);
    const found = new Int32Array(query ? calls.site.length + marks.site.length : 0);
    let count = 0;
    for (let i = 0; query && i < calls.site.length; i++) if (this.bySite[calls.site[i]]) found[count++] = i;
    this.byMark = new Int32Array(marks.site.length);
    for (let i = 0; query && i < marks.site.length; i++) {
      if (!marks.text[i].toLowerCase().includes(query)) continue;
      this.byMark[i] = Number(searched[marks.site[i]]);
      if (this.byMark[i]) found[count++] = ~i;
      else this.inHidden++;
    }
    this.inPreviews = query ? previews.calls.reduce((sum, n, i) => sum + n * this.bySite[previews.site[i]], 0) : 0;
    Object.assign(this, {active: query !== '', found: found.subarray(0, count), current: -1});
  },

  /**
   * Finds the search's place among what has just been loaded.
   * @param {Thing} [thing]
   */
  resumeAt(thing) {
    if (this.stepping && (thing?.call ?? thing?.mark) !== undefined) this.current = this.found.indexOf(thing.call ?? ~thing.mark);
  },

  /** @param {number} k */
  timeOf(k) {
    const item = this.found[k];
    return item < 0 ? run.marks.time[~item] : run.calls.start[item];
  },
};
