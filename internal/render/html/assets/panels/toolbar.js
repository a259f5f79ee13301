// The toolbar: the search, and the buttons beside it.

import {byId} from '../base/dom.js';
import {formatCount} from '../base/text.js';
import {model} from '../data/model.js';
import {feed} from '../state/feed.js';
import {matches} from '../state/matches.js';
import {search} from '../state/search.js';
import {announce, listen, state} from '../state/state.js';
import {view} from '../state/view.js';
import {flame} from './flame.js';
import {hasToolbar} from './tabs.js';

const SWITCHES = /** @type {const} */ ([
  ['arrows', 'arrows'],
  ['toggle-legend', 'legend'],
  ['follow', 'follow'],
]); // ids, and keys of the state

export const topBar = {
  start() {
    listen('everything', () => this.update());
    listen('progress', () => this.report());
    listen('loaded', () => this.report());
    const input = byId('query');
    /** @param {string} query */
    const setQuery = query => {
      state.query = query;
      matches.update();
    };
    input.oninput = () => setQuery(input.value);
    input.onkeydown = event => {
      if (event.key === 'Enter') this.next(event.shiftKey ? -1 : 1);
      if (event.key !== 'Escape') return;
      input.blur();
      setQuery('');
    };
    byId('previous').onclick = () => this.next(-1);
    byId('next').onclick = () => this.next(1);
    byId('longest').onclick = () => {
      state.longestFirst = !state.longestFirst;
      matches.update();
      if (state.longestFirst) this.next(1);
    };
    for (const [id, move] of Object.entries({'zoom-in': () => view.zoom(0.5), 'zoom-out': () => view.zoom(2), fit: () => view.fit()})) {
      byId(id).onclick = () => {
        move();
        announce('view');
      };
    }
    for (const [id, key] of SWITCHES) {
      byId(id).onclick = () => {
        state[key] = !state[key];
        announce('everything');
      };
    }
  },

  /** @param {number} sign */
  next(sign) {
    if (state.tab === 'flame') flame.next(sign);
    else search.next(sign);
  },

  update() {
    byId('toolbar').hidden = !hasToolbar();
    byId('follow').hidden = !model.live;
    if (byId('query').value !== state.query) byId('query').value = state.query;
    for (const [id, key] of SWITCHES) byId(id).ariaPressed = String(state[key]);
    byId('longest').ariaPressed = String(state.longestFirst);
    this.report();
  },

  report() {
    if (feed.frozen) return;
    const count = matches.found.length,
      inFlames = state.tab === 'flame';
    const counted = count === 1 ? '1 match' : `${count ? formatCount(count) : 'No'} matches`;
    const parts = matches.active && [
      inFlames
        ? flame.matchedShare()
        : matches.progress || (feed.complete ? (matches.current >= 0 ? search.position() : counted) : search.countInRun()),
      !inFlames && feed.complete && matches.inPreviews > 0 && `${formatCount(matches.inPreviews)} more in previews`,
      matches.inHidden > 0 && `${formatCount(matches.inHidden)} in rows that the legend leaves out`,
    ];
    byId('matches').textContent = byId('matches').title = (parts || []).filter(Boolean).join('; ');
    byId('previous').disabled = byId('next').disabled = !matches.active || (count === 0 && feed.complete && !inFlames);
  },
};
