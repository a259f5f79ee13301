// The address: what follows its # spells the state, so that a reload, a link and Back all lead to the same view.

import {byId} from '../base/dom.js';
import {hasPage, model, siteByKey, siteName, sites} from '../data/model.js';
import {firstTab, listTabs} from '../data/tabs.js';
import {choice} from './choice.js';
import {critical} from './critical.js';
import {feed} from './feed.js';
import {guide} from './guide.js';
import {matches} from './matches.js';
import {announce, complain, listen, state} from './state.js';
import {steps} from './steps.js';
import {view} from './view.js';

/** @import {Hit} from '../data/types.js' */

const PACE = 250; // milliseconds between writes, of which browsers allow only so many
const KINDS = /** @type {const} */ (['call', 'mark', 'wait']);
const GROUPINGS = /** @type {const} */ (['project', 'author']);
const TOGGLES = /** @type {const} */ (['arrows', 'legend']);
// Each set of sites is spelled by its members or by the others, whichever are fewer.
const SITE_SETS = /** @type {const} */ ([
  ['hidden', 'hide', 'show'],
  ['unsearched', 'skip', 'search'],
]);

/**
 * The numbers that a value joins, if there are so many.
 * @param {string} text @param {number} count
 */
function numbersIn(text, count) {
  const all = text?.split('_').map(Number);
  return all?.length === count && all.every(Number.isFinite) ? all : undefined;
}

export const address = {
  written: '',
  writtenAt: 0,
  timer: 0,
  applying: true,
  scroll: 0, // where the tab is to be scrolled to once all of it is there

  start() {
    addEventListener('popstate', () => this.apply(new URLSearchParams(location.hash.slice(1))));
    steps.start(goesOn => {
      this.scroll = 0;
      if (this.timer && !goesOn) this.write();
    });
    document.querySelector('main').addEventListener('scroll', () => this.note(), true);
    listen('moved', () => this.note());
    listen('everything', () => this.note());
    return this.apply(new URLSearchParams(location.hash.slice(1)));
  },

  // Functions are named, and calls placed in time, so that an address outlives the page's own numbering.
  spell() {
    const params = new URLSearchParams(),
      tab = listTabs().find(({id}) => id === state.tab),
      scroll = Math.round(this.scroll || byId(`${state.tab}-panel`).scrollTop);
    if (tab && tab.id !== firstTab()) params.set('tab', tab.name);
    if (siteByKey.has(state.function)) params.set('function', siteName(siteByKey.get(state.function)));
    this.spellEvidence(params);
    if (state.functionFilter) params.set('filter', state.functionFilter);
    for (const [table, {column, sign}] of state.sorts) params.append('sort', `${table}:${column}_${sign}`);
    if (scroll > 0) params.set('scroll', String(scroll));
    if (model.timeline) this.spellTimeline(params);
    return params;
  },

  /** @param {URLSearchParams} params */
  spellEvidence(params) {
    if (state.finding) params.set('finding', state.finding);
    if (state.route) params.set('route', state.route);
    if (state.bin !== undefined) params.set('bin', String(state.bin));
    if (!state.request) return;
    const {process, goroutine, start, end, stamp} = state.request;
    params.set('request', [process, goroutine, start, end, stamp.pid, stamp.ticks].join('_'));
  },

  /** @param {URLSearchParams} params */
  applyEvidence(params) {
    state.finding = params.get('finding') ?? '';
    state.route = params.get('route') ?? '';
    [state.bin] = numbersIn(params.get('bin'), 1) ?? [];
    const [process, goroutine, start, end, pid, ticks] = numbersIn(params.get('request'), 6) ?? [];
    state.request = pid === undefined ? undefined : {process, goroutine, start, end, stamp: {pid, ticks}, request: true};
  },

  /** @param {URLSearchParams} params */
  spellTimeline(params) {
    if (!view.fits) {
      params.set('from', String(Math.round(state.start)));
      params.set('to', String(Math.round(state.end)));
    }
    if (state.chosen) {
      const {process, goroutine, level, start, end, stamp} = state.chosen;
      params.set(KINDS.find(kind => state.chosen[kind]) ?? 'call', [process, goroutine, level, start, end].join('_'));
      if (stamp) params.set('stamp', `${stamp.pid}_${stamp.ticks}`);
    }
    if (state.path?.request) params.set('path', 'request');
    else if (state.path) params.set('path', [state.path.process, state.path.goroutine, state.path.start, state.path.end].join('_'));
    if (state.query) params.set('q', state.query);
    if (state.longestFirst) params.set('order', 'longest');
    if (state.by !== 'function') params.set('by', state.by);
    const listed = sites.filter(site => !site.unlisted);
    for (const [set, members, others] of SITE_SETS) {
      const within = listed.filter(site => state[set].has(site.key));
      if (within.length <= listed.length / 2) for (const site of within) params.append(members, siteName(site));
      else for (const key of ['', ...listed.filter(site => !state[set].has(site.key)).map(siteName)]) params.append(others, key);
    }
    for (const toggle of TOGGLES) if (!state[toggle]) params.set(toggle, 'off');
    if (state.weight) params.set('weight', state.weight);
    for (const key of state.focus) params.append('focus', key);
    for (const key of state.box) params.append('box', key);
    for (const [group, open] of state.opened) params.append(open ? 'expand' : 'collapse', group);
    for (const track of state.unfolded) params.append('unfold', track);
    // An address that has a call and no scroll brings that call into sight.
    if (state.top > 0 || state.chosen || state.path) params.set('top', String(state.top));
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
      state.function = sites.find((site, i) => siteName(site) === params.get('function') && hasPage(site, i))?.key ?? '';
      state.tab = listTabs().find(({name}) => name === params.get('tab'))?.id ?? firstTab();
      this.applyEvidence(params);
      state.functionFilter = params.get('filter') ?? '';
      state.sorts.clear();
      for (const [table, order] of params.getAll('sort').map(sort => sort.split(':'))) {
        const [column, sign] = numbersIn(order, 2) ?? [];
        if (sign) state.sorts.set(table, {column, sign});
      }
      if (model.timeline) await this.applyToTimeline(params);
      else announce('everything');
      [this.scroll] = numbersIn(params.get('scroll'), 1) ?? [0];
      byId(`${state.tab}-panel`).scrollTop = this.scroll;
    } finally {
      this.applying = false;
    }
    this.written = String(this.spell());
    steps.end();
  },

  // A tab whose last part came late calls this.
  scrollOn() {
    if (this.scroll) byId(`${state.tab}-panel`).scrollTop = this.scroll;
  },

  /** @param {URLSearchParams} params */
  async applyToTimeline(params) {
    for (const [set, ...keys] of SITE_SETS) {
      const [members, others] = keys.map(key => new Set(params.getAll(key)));
      const within = sites.filter(site => !site.unlisted && (others.size > 0 ? !others.has(siteName(site)) : members.has(siteName(site))));
      state[set] = new Set(within.map(site => site.key));
    }
    for (const toggle of TOGGLES) state[toggle] = params.get(toggle) !== 'off';
    state.by = GROUPINGS.find(by => by === params.get('by')) ?? 'function';
    state.weight = model.weights?.slice(1).find(({name}) => name === params.get('weight'))?.name ?? '';
    state.focus = params.getAll('focus');
    state.box = params.getAll('box');
    state.query = params.get('q') ?? '';
    state.longestFirst = params.get('order') === 'longest';
    const [from] = numbersIn(params.get('from'), 1) ?? [],
      [to] = numbersIn(params.get('to'), 1) ?? [];
    if (from < to) view.setRange(from, to);
    else view.fit();
    this.applyLayout(params);
    matches.update();
    await feed.settle();

    const chosen = await this.chosenIn(params);
    if (chosen) guide.restore(chosen);
    else choice.select();
    const [process, goroutine, start, end] = numbersIn(params.get('path'), 4) ?? [];
    const call = process === undefined ? undefined : {process, goroutine, start, end};
    await critical.light(params.get('path') === 'request' ? state.request : call);
    if (params.has('top')) this.applyLayout(params);
    announce('view');
  },

  /** @param {URLSearchParams} params */
  applyLayout(params) {
    state.opened.clear();
    for (const key of ['expand', 'collapse']) for (const group of params.getAll(key)) state.opened.set(group, key === 'expand');
    state.unfolded = new Set(params.getAll('unfold'));
    view.openAsInState();
    state.top = Math.max(0, numbersIn(params.get('top'), 1)?.[0] ?? 0);
  },

  /** @param {URLSearchParams} params @returns {Promise<Hit>} */
  async chosenIn(params) {
    const kind = KINDS.find(each => numbersIn(params.get(each), 5));
    if (!kind) return;
    const [process, goroutine, level, start, end] = numbersIn(params.get(kind), 5),
      [pid, ticks] = numbersIn(params.get('stamp'), 2) ?? [],
      hit = {process, goroutine, level, start, end, [kind]: true};
    if (!feed.server || pid === undefined) return hit;
    return (await feed.server.retime({...hit, stamp: {pid, ticks}}).catch(complain)) || hit;
  },

  /**
   * Lets the page move by itself, which gets no entry in the history.
   * @param {() => Promise<void>} move
   */
  async quietly(move) {
    const {inputs} = steps;
    this.write();
    this.applying = true;
    try {
      await move();
    } finally {
      this.applying = false;
    }
    if (steps.inputs !== inputs) return this.write(); // the user has taken a step meanwhile
    this.written = String(this.spell());
    history.replaceState(null, '', `#${this.written}`);
  },

  note() {
    if (this.timer) return;
    const wait = this.writtenAt + PACE - performance.now();
    this.timer = setTimeout(() => this.write(), Math.max(0, wait));
  },

  write() {
    clearTimeout(this.timer);
    this.timer = 0;
    if (this.applying) return;
    const params = this.spell();
    if (String(params) === this.written) return;
    history[steps.begins(new URLSearchParams(this.written), params) ? 'pushState' : 'replaceState'](null, '', `#${params}`);
    Object.assign(this, {written: String(params), writtenAt: performance.now()});
  },
};
