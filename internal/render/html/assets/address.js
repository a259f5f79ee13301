// The address: what follows its # says what is shown, so that a reload, a link and Back all lead to the same view.

import {critical} from './critical.js';
import {feed} from './feed.js';
import {flame} from './flame.js';
import {functionPage} from './function.js';
import {legend} from './legend.js';
import {model, siteKey, sites} from './model.js';
import {page} from './page.js';
import {search} from './search.js';
import {byId} from './text.js';
import {timeline} from './timeline.js';
import {view} from './view.js';

const PACE = 250; // milliseconds between writes, of which browsers allow only so many
const PAUSE = 1000; // a move after so long a rest is a step for Back
const KINDS = /** @type {const} */ (['call', 'mark', 'wait']);

/** @param {HTMLElement} button */
const tabName = button => (button.dataset.tab in page.views ? button.dataset.tab : button.textContent.toLowerCase());
const tabButtons = () => [...(document.querySelector('nav')?.querySelectorAll('button') ?? [])];

export const address = {
  written: '',
  writtenAt: 0,
  timer: 0,
  applying: true,
  moving: false, // the page moved by itself, which is no step for Back

  start() {
    addEventListener('popstate', () => this.apply(new URLSearchParams(location.hash.slice(1))));
    document.addEventListener('moved', () => this.note());
    return this.apply(new URLSearchParams(location.hash.slice(1)));
  },

  // Functions are named, and calls placed in time, so that an address outlives the page's own numbering.
  spell() {
    const state = new URLSearchParams(),
      button = tabButtons().find(each => each.dataset.tab === page.tab);
    if (button && page.tab !== document.querySelector('main').dataset.start) state.set('tab', tabName(button));
    if (functionPage.site) state.set('function', siteKey(functionPage.site));
    if (!model.timeline) return state;
    if (!view.fits) {
      state.set('from', String(Math.round(view.start)));
      state.set('to', String(Math.round(view.end)));
    }
    if (timeline.chosen) {
      const {process, goroutine, level, start, end} = timeline.chosen;
      state.set(KINDS.find(kind => timeline.chosen[kind]) ?? 'call', [process, goroutine, level, start, end].join('_'));
    }
    if (critical.call)
      state.set('path', [critical.call.process, critical.call.goroutine, critical.call.start, critical.call.end].join('_'));
    if (byId('query').value) state.set('q', byId('query').value);
    if (search.longestFirst) state.set('order', 'longest');
    if (legend.by !== 'function') state.set('by', legend.by);
    const listed = sites.filter(site => !site.unlisted),
      hidden = listed.filter(site => site.hidden);
    if (hidden.length <= listed.length / 2) for (const site of hidden) state.append('hide', siteKey(site));
    else for (const key of ['', ...listed.filter(site => !site.hidden).map(siteKey)]) state.append('show', key);
    if (flame.weight > 0) state.set('weight', model.weights[flame.weight].name);
    for (const key of flame.focused) state.append('focus', key);
    return state;
  },

  /**
   * Anyone may have typed the state, so what makes no sense is passed over.
   * @param {URLSearchParams} state
   */
  async apply(state) {
    clearTimeout(this.timer);
    this.timer = 0;
    this.applying = true;
    try {
      functionPage.site = sites.slice(0, model.functions).find(site => siteKey(site) === state.get('function'));
      page.tab = tabButtons().find(each => tabName(each) === state.get('tab'))?.dataset.tab ?? document.querySelector('main').dataset.start;
      if (model.timeline) await this.applyToTimeline(state);
      else page.open(page.tab);
    } finally {
      this.applying = false;
    }
    this.written = String(this.spell());
    if (this.moving) history.replaceState(null, '', `#${this.written}`);
    this.moving = false;
  },

  /** @param {URLSearchParams} state */
  async applyToTimeline(state) {
    /** @param {string} key @param {number} count */
    const numbers = (key, count) => {
      const all = state.get(key)?.split('_').map(Number);
      return all?.length === count && all.every(Number.isFinite) ? all : undefined;
    };
    const [hide, show] = ['hide', 'show'].map(key => new Set(state.getAll(key)));
    for (const site of sites) site.hidden = !site.unlisted && (show.size > 0 ? !show.has(siteKey(site)) : hide.has(siteKey(site)));
    legend.groupBy(state.get('by'));
    flame.weight = Math.max(
      0,
      (model.weights ?? []).findIndex(({name}) => name === state.get('weight')),
    );
    flame.focused = state.getAll('focus');
    byId('query').value = state.get('q') ?? '';
    search.longestFirst = state.get('order') === 'longest';
    search.scan();
    const [from] = numbers('from', 1) ?? [],
      [to] = numbers('to', 1) ?? [];
    if (from < to) view.setRange(from, to);
    else view.fit();
    page.open(page.tab);
    await feed.settle();

    const kind = KINDS.find(each => numbers(each, 5));
    if (kind) {
      const [process, goroutine, level, start, end] = numbers(kind, 5);
      timeline.restore({process, goroutine, level, start, end, [kind]: true});
    } else {
      timeline.select();
    }
    const [process, goroutine, start, end] = numbers('path', 4) ?? [];
    await critical.light(process === undefined ? undefined : {process, goroutine, start, end});
    timeline.draw();
  },

  note() {
    if (this.applying || this.timer) return;
    const wait = this.writtenAt + PACE - performance.now();
    this.timer = setTimeout(() => this.write(), Math.max(0, wait));
  },

  write() {
    clearTimeout(this.timer);
    this.timer = 0;
    const state = this.spell(),
      before = new URLSearchParams(this.written);
    if (this.applying || String(state) === this.written) return;
    /** @param {string} key */
    const changed = key => String(state.getAll(key)) !== String(before.getAll(key));
    const rested = performance.now() - this.writtenAt > PAUSE;
    const isStep = ['tab', 'function', 'focus', 'path', ...KINDS].some(changed) || (rested && !changed('q'));
    history[isStep ? 'pushState' : 'replaceState'](null, '', `#${state}`);
    Object.assign(this, {written: String(state), writtenAt: performance.now()});
  },
};
