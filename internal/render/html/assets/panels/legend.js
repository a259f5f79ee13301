// The legend: a row for each category, with its colour, and whether it is shown and searched.

import {byId, element, td} from '../base/dom.js';
import {sortedBy} from '../base/order.js';
import {formatCount, formatDuration, formatShare} from '../base/text.js';
import {model, sites} from '../data/model.js';
import {STATE_COLORS} from '../painters/palette.js';
import {categories} from '../state/categories.js';
import {announce, listen, state} from '../state/state.js';
import {view} from '../state/view.js';
import {stateSwatch} from './pieces.js';
import {makeSortable} from './tables.js';

/** @import {Category, Flag} from '../state/categories.js' */

const LEGEND_PAGE = 100;

export const legend = {
  /** @type {[HTMLInputElement, number[], Flag][]} Each check box, with its sites. */
  boxes: [],
  shown: LEGEND_PAGE,
  /** @type {Category[]} What the rows were made from. */
  listed: undefined,
  /** @type {Map<string, number>} Where each category was first listed, so that rows stay put while a live log grows. */
  places: new Map(),

  get headings() {
    return [...byId('legend').querySelectorAll('th')].filter(heading => heading.dataset.key);
  },

  start() {
    listen('everything', () => this.update());
    byId('state-key').hidden = !view.strip;
    const told = Object.keys(STATE_COLORS).filter(name => name !== 'descheduled' || model.processes.some(p => p.threadClock));
    byId('state-key').replaceChildren(...told.map(name => element('span', {}, stateSwatch(name), name)));
    for (const button of byId('group-by').querySelectorAll('button')) {
      button.onclick = () => {
        state.by = /** @type {typeof state.by} */ (button.value);
        announce('everything');
      };
    }
    makeSortable('legend', this.headings, () => this.list());
    byId('show-all').onchange = () => categories.set(sites.keys(), 'hidden', !byId('show-all').checked);
    byId('search-all').onchange = () => categories.set(sites.keys(), 'unsearched', !byId('search-all').checked);
    byId('legend-more').onclick = () => {
      this.shown *= 4;
      this.list();
    };
  },

  // The rows are made anew only for other categories, so that a box or a colour picker keeps the focus.
  update() {
    for (const button of byId('group-by').querySelectorAll('button')) button.ariaPressed = String(button.value === state.by);
    if (this.listed === categories.all) this.updateBoxes();
    else this.list();
  },

  list() {
    const {column, sign} = state.sorts.get('legend') ?? {},
      key = /** @type {'name' | 'count' | 'total' | 'self'} */ (this.headings[column]?.dataset.key);
    this.listed = categories.all;
    /** @param {Category} category */
    const nameOf = category => `${state.by} ${category.title ?? ''} ${category.name}`;
    for (const name of model.draft ? [] : this.listed.map(nameOf)) if (!this.places.has(name)) this.places.set(name, this.places.size);
    const sorted = sortedBy(this.listed, category => (key ? category[key] : this.places.get(nameOf(category))), key ? sign : 1);
    this.boxes = [
      [byId('show-all'), [...sites.keys()], 'hidden'],
      [byId('search-all'), [...sites.keys()], 'unsearched'],
    ];
    byId('legend-rows').replaceChildren(...sorted.slice(0, this.shown).map(category => this.row(category)));
    byId('legend-more').hidden = sorted.length <= this.shown;
    byId('legend-more').textContent = `Show more of ${formatCount(sorted.length)}`;
    this.updateBoxes();
  },

  updateBoxes() {
    for (const [box, indexes, flag] of this.boxes) {
      const off = indexes.filter(i => state[flag].has(sites[i].key)).length;
      box.checked = off === 0;
      box.indeterminate = off > 0 && off < indexes.length;
    }
  },

  /** @param {Category} category */
  row(category) {
    /** @param {Flag} flag @param {string} verb */
    const box = (flag, verb) => {
      const input = element('input', {type: 'checkbox', className: flag, title: verb, ariaLabel: `${verb} ${category.name}`});
      input.onchange = () => categories.set(category.sites, flag, !input.checked);
      this.boxes.push([input, category.sites, flag]);
      return element('td', {}, input);
    };
    const color = element('input', {
      type: 'color',
      value: category.color,
      title: 'Change the colour',
      ariaLabel: `Colour of ${category.name}`,
    });
    color.oninput = () => categories.recolor(category, color.value);
    const {name, bare = name} = category; // the end of a name tells most, so the rest is clipped first
    const parts = [element('span', {className: 'clip qualifier'}, name.slice(0, -bare.length)), element('span', {className: 'clip'}, bare)];
    /** @param {number} time */
    const share = time => {
      const title = time === undefined ? '' : formatDuration(time);
      return element('td', {className: 'num', title}, time !== undefined && model.traced > 0 && formatShare(time / model.traced));
    };
    return element(
      'tr',
      {},
      box('hidden', 'Show'),
      element('td', {className: 'label', title: category.title || name}, element('div', {}, color, ...parts)),
      td('num', category.count !== undefined && formatCount(category.count)),
      share(category.total),
      share(category.self),
      box('unsearched', 'Search'),
    );
  },
};
