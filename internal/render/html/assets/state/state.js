// The one state: all that the user has chosen. It is plain values that name functions and goroutines,
// and never index what is loaded, so it outlasts a new edition of the logs. All else is computed from it and the data.

import {firstTab} from '../data/tabs.js';

/** @import {Hit, Site} from '../data/types.js' */

export const state = {
  // The address holds these.
  tab: firstTab(),
  finding: '', // the key of the one whose evidence is shown
  route: '', // the name of the requests that their tab lists, and that the next two are of
  /** @type {number} The bin of durations that is listed, in that tab or in a finding. */
  bin: undefined,
  /** @type {Hit} The request that is open there. */
  request: undefined,
  function: '', // the key of the site whose page is open
  start: 0, // the range in view, in nanoseconds
  end: 1,
  /** @type {Hit} The call, mark or wait whose details are shown. */
  chosen: undefined,
  /** @type {Hit} The call whose critical path is lit. */
  path: undefined,
  query: '',
  longestFirst: false,
  /** @type {'function' | 'project' | 'author'} What the legend's categories are. */
  by: 'function',
  /** @type {Set<string>} The keys of sites. */
  hidden: new Set(),
  weight: '', // of the flame graph, unless it is the first
  /** @type {string[]} The functions from the top of the flame graph down to the box that fills the width. */
  focus: [],
  /** @type {string[]} The functions down to the box of the flame graph whose details are shown. */
  box: [],
  top: 0, // how far the tracks are scrolled, in CSS pixels
  /** @type {Map<string, boolean>} Whether each group is expanded, if that is not as it began. */
  opened: new Map(),
  /** @type {Set<string>} The tracks that show all their levels. */
  unfolded: new Set(),
  /** @type {Set<string>} The keys of sites. */
  unsearched: new Set(),
  /** @type {Map<string, {column: number, sign: number}>} By the name of a table. */
  sorts: new Map(),
  functionFilter: '',
  arrows: true,
  legend: true,
  follow: true,

  // These last until the page is reloaded.
  /** @type {Map<string, string>} By grouping and category, so that colours stay put as a live log grows. */
  colors: new Map(),
  trouble: '', // what went wrong with the last request
};

/**
 * No module calls into a higher layer. It announces what has changed, and the panels listen:
 * - everything: any of the state, or the theme;
 * - view: the range, the scroll or the layout of the tracks;
 * - choice: what is chosen on the timeline, or what is known of that;
 * - loaded: the part of the run that the page holds;
 * - progress: how far a request or the search has got, or the trouble that it met;
 * - request: what is known of the open request, or of its list;
 * - moved: only something that the address holds, and that is already drawn.
 * @typedef {'everything' | 'view' | 'choice' | 'loaded' | 'progress' | 'request' | 'moved'} Change
 */

/** @type {[Change, () => void][]} */
const listeners = [];

/** @param {Change} change @param {() => void} listener */
export const listen = (change, listener) => listeners.push([change, listener]);

/**
 * The listeners have run, in the order in which they were added, when this returns.
 * @param {Change} change
 */
export function announce(change) {
  for (const [wanted, listener] of listeners) if (wanted === change) listener();
}

/** @param {string} tab */
export function openTab(tab) {
  state.tab = tab;
  announce('everything');
}

/** @param {unknown} error What a request threw. */
export function complain(error) {
  const lost = error instanceof TypeError || /** @type {Error} */ (error).name === 'TimeoutError';
  state.trouble = lost
    ? 'The viewer does not answer. Has "instrument view" ended, or is the network down?'
    : /** @type {Error} */ (error).message;
  announce('progress');
}

/** @param {Site} site */
export const isHidden = site => state.hidden.has(site.key);
/** @param {Site} site */
export const isSearched = site => !isHidden(site) && !state.unsearched.has(site.key);
