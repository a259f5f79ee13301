// The address: what follows its # spells the state, so that a reload, a link and Back all lead to the same view.

import {model, siteByKey, siteName, sites} from '../data/model.js';
import {firstTab, listTabs} from '../data/tabs.js';
import {choice} from './choice.js';
import {critical} from './critical.js';
import {feed} from './feed.js';
import {guide} from './guide.js';
import {matches} from './matches.js';
import {announce, isHidden, listen, state} from './state.js';
import {view} from './view.js';

const PACE = 250; // milliseconds between writes, of which browsers allow only so many
const PAUSE = 1000; // a move after so long a rest gets its own entry in the history
const KINDS = /** @type {const} */ (['call', 'mark', 'wait']);
const GROUPINGS = /** @type {const} */ (['project', 'author']);

export const address = {
  written: '',
  writtenAt: 0,
  timer: 0,
  applying: true,
  moving: false, // the page moved by itself, which gets no entry in the history

  start() {
    addEventListener('popstate', () => this.apply(new URLSearchParams(location.hash.slice(1))));
    listen('moved', () => this.note());
    listen('everything', () => this.note());
    return this.apply(new URLSearchParams(location.hash.slice(1)));
  },

  // Functions are named, and calls placed in time, so that an address outlives the page's own numbering.
  spell() {
    const params = new URLSearchParams(),
      tab = listTabs().find(({id}) => id === state.tab);
    if (tab && tab.id !== firstTab) params.set('tab', tab.name);
    if (siteByKey.has(state.function)) params.set('function', siteName(siteByKey.get(state.function)));
    if (!model.timeline) return params;
    if (!view.fits) {
      params.set('from', String(Math.round(state.start)));
      params.set('to', String(Math.round(state.end)));
    }
    if (state.chosen) {
      const {process, goroutine, level, start, end} = state.chosen;
      params.set(KINDS.find(kind => state.chosen[kind]) ?? 'call', [process, goroutine, level, start, end].join('_'));
    }
    if (state.path) params.set('path', [state.path.process, state.path.goroutine, state.path.start, state.path.end].join('_'));
    if (state.query) params.set('q', state.query);
    if (state.longestFirst) params.set('order', 'longest');
    if (state.by !== 'function') params.set('by', state.by);
    const listed = sites.filter(site => !site.unlisted),
      hidden = listed.filter(isHidden);
    if (hidden.length <= listed.length / 2) for (const site of hidden) params.append('hide', siteName(site));
    else for (const key of ['', ...listed.filter(site => !isHidden(site)).map(siteName)]) params.append('show', key);
    if (state.weight) params.set('weight', state.weight);
    for (const key of state.focus) params.append('focus', key);
    return params;
  },

  /**
   * Anyone may have typed the address, so what makes no sense is passed over.
   * @param {URLSearchParams} params
   */
  async apply(params) {
    clearTimeout(this.timer);
    this.timer = 0;
    this.applying = true;
    try {
      state.function = sites.slice(0, model.functions).find(site => siteName(site) === params.get('function'))?.key ?? '';
      state.tab = listTabs().find(({name}) => name === params.get('tab'))?.id ?? firstTab;
      if (model.timeline) await this.applyToTimeline(params);
      else announce('everything');
    } finally {
      this.applying = false;
    }
    this.written = String(this.spell());
    if (this.moving) history.replaceState(null, '', `#${this.written}`);
    this.moving = false;
  },

  /** @param {URLSearchParams} params */
  async applyToTimeline(params) {
    /** @param {string} key @param {number} count */
    const numbers = (key, count) => {
      const all = params.get(key)?.split('_').map(Number);
      return all?.length === count && all.every(Number.isFinite) ? all : undefined;
    };
    const [hide, show] = ['hide', 'show'].map(key => new Set(params.getAll(key)));
    const hidden = sites.filter(site => !site.unlisted && (show.size > 0 ? !show.has(siteName(site)) : hide.has(siteName(site))));
    state.hidden = new Set(hidden.map(site => site.key));
    state.by = GROUPINGS.find(by => by === params.get('by')) ?? 'function';
    state.weight = model.weights?.slice(1).find(({name}) => name === params.get('weight'))?.name ?? '';
    state.focus = params.getAll('focus');
    state.query = params.get('q') ?? '';
    state.longestFirst = params.get('order') === 'longest';
    matches.scan();
    const [from] = numbers('from', 1) ?? [],
      [to] = numbers('to', 1) ?? [];
    if (from < to) view.setRange(from, to);
    else view.fit();
    announce('everything');
    await feed.settle();

    const kind = KINDS.find(each => numbers(each, 5));
    if (kind) {
      const [process, goroutine, level, start, end] = numbers(kind, 5);
      guide.restore({process, goroutine, level, start, end, [kind]: true});
    } else {
      choice.select();
    }
    const [process, goroutine, start, end] = numbers('path', 4) ?? [];
    await critical.light(process === undefined ? undefined : {process, goroutine, start, end});
    announce('view');
  },

  note() {
    if (this.applying || this.timer) return;
    const wait = this.writtenAt + PACE - performance.now();
    this.timer = setTimeout(() => this.write(), Math.max(0, wait));
  },

  write() {
    clearTimeout(this.timer);
    this.timer = 0;
    const params = this.spell(),
      before = new URLSearchParams(this.written);
    if (this.applying || String(params) === this.written) return;
    /** @param {string} key */
    const changed = key => String(params.getAll(key)) !== String(before.getAll(key));
    const rested = performance.now() - this.writtenAt > PAUSE;
    const isEntry = ['tab', 'function', 'focus', 'path', ...KINDS].some(changed) || (rested && !changed('q'));
    history[isEntry ? 'pushState' : 'replaceState'](null, '', `#${params}`);
    Object.assign(this, {written: String(params), writtenAt: performance.now()});
  },
};
