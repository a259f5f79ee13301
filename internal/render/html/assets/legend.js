// The legend: categories, their colours, and whether they are shown and searched.

import {colorOfRank, distinctColor, inkOn, mix, parseColor, shadeOf, theme, toHex, toPixel} from './colors.js';
import {model, sites} from './model.js';
import {page} from './page.js';
import {siteLabel} from './run.js';
import {search} from './search.js';
import {makeSortable, sortedBy} from './tables.js';
import {byId, element, formatCount, formatDuration, formatShare} from './text.js';

/** @import {FigureKey} from './types.js' */

const LEGEND_PAGE = 100;
const DISTINCT_COLORS = 64; // more could not be told apart anyway

/** @typedef {{name: string, title?: string, bare?: string, count?: number, total?: number, self?: number, color?: string, sites: number[]}} Category */
/** @typedef {'hidden' | 'unsearched'} Flag */

export const legend = {
  /** @type {'function' | 'project' | 'author'} */
  by: 'function',
  /** @type {Record<string, Category[]>} The categories of each grouping, made when first asked for. */
  groupings: {},
  /** @type {[HTMLInputElement, number[], Flag][]} Each check box, with its sites. */
  boxes: [],
  order: {column: -1, sign: 1},
  shown: LEGEND_PAGE,
  /** @type {Map<string, string>} By grouping and name, so that colours stay put as a live log grows. */
  colors: new Map(),

  // For the drawing loops. By site: its category's rank, or -1 if it is hidden, and its look.
  rank: new Int32Array(0),
  pixel: new Int32Array(0),
  /** @type {string[]} */
  fill: [],
  /** @type {string[]} */
  ink: [],

  get categories() {
    this.groupings[this.by] ??= this.group();
    return this.groupings[this.by];
  },

  get headings() {
    return [...byId('legend').querySelectorAll('th')].filter(heading => heading.dataset.key);
  },

  group() {
    /** @type {Map<string | number, Category>} */
    const byKey = new Map();
    sites.forEach((site, i) => {
      if (site.unlisted) return;
      const key = this.by === 'function' ? i : site[this.by];
      if (!byKey.has(key)) {
        byKey.set(
          key,
          this.by === 'function'
            ? {name: siteLabel(site), title: site.name, bare: site.bare, total: site.total_ns, color: site.color, sites: []}
            : {name: String(key) || `no ${this.by}`, total: model.inclusive[this.by]?.[key], sites: []},
        );
      }
      byKey.get(key).sites.push(i);
    });
    const categories = [...byKey.values()];
    for (const category of categories) {
      const members = category.sites.map(i => sites[i]);
      /** @param {FigureKey} key */
      const sum = key => (members.some(site => key in site) ? members.reduce((total, site) => total + (site[key] ?? 0), 0) : undefined);
      Object.assign(category, {count: sum('calls'), self: sum('self_ns')});
      if (members.every(site => site.color === members[0].color)) category.color = members[0].color;
    }
    const ranked = sortedBy(
      sortedBy(categories, category => category.count, -1),
      category => category.self,
      -1,
    );
    const uses = new Map(); // of each colour that the log gives, and of the palette
    /** @param {Category} category */
    const known = category => this.colors.get(`${this.by} ${category.name}`);
    /** @param {Category} category */
    const isExact = category => /^#[0-9a-f]{6}$/i.test(category.color) && (sites[category.sites[0]].scope || this.by === 'project');
    const used = ranked.map(category => known(category) ?? (isExact(category) && category.color)).filter(Boolean);
    for (const category of ranked) {
      const given = /^#[0-9a-f]{6}$/i.test(category.color) ? category.color.toLowerCase() : '',
        rank = uses.get(given) ?? 0;
      const exact = isExact(category);
      if (!exact) uses.set(given, rank + 1);
      category.color = known(category) ?? (!given ? colorOfRank(rank) : exact ? given : shadeOf(given, rank));
      if (!exact && !known(category) && used.length < DISTINCT_COLORS) {
        category.color = distinctColor(category.color, used);
        used.push(category.color);
      }
      this.colors.set(`${this.by} ${category.name}`, category.color);
    }
    return ranked;
  },

  // Brings the drawing tables up to date with the categories, the search and the theme.
  paint() {
    this.rank = new Int32Array(sites.length);
    this.pixel = new Int32Array(sites.length);
    this.categories.forEach((category, rank) => {
      const rgb = parseColor(category.color);
      for (const i of category.sites) {
        const dimmed = search.active && !search.matches[i];
        const shade = dimmed ? mix(rgb, theme.paper.rgb, 0.72) : rgb;
        this.rank[i] = sites[i].hidden ? -1 : rank;
        this.pixel[i] = toPixel(shade);
        this.fill[i] = toHex(shade);
        this.ink[i] = dimmed ? theme.faint.css : inkOn(rgb);
        sites[i].swatch = category.color;
      }
    });
  },

  start() {
    for (const button of byId('group-by').querySelectorAll('button')) {
      button.onclick = () => {
        this.groupBy(button.value);
        page.refresh();
      };
    }
    makeSortable(this.headings, (column, sign) => {
      this.order = {column, sign};
      this.list();
    });
    byId('show-all').onchange = () => this.set(sites.keys(), 'hidden', !byId('show-all').checked);
    byId('search-all').onchange = () => this.set(sites.keys(), 'unsearched', !byId('search-all').checked);
    byId('legend-more').onclick = () => {
      this.shown *= 4;
      this.list();
    };
  },

  load() {
    this.groupings = {};
  },

  /** @param {string} by */
  groupBy(by) {
    this.by = by === 'project' || by === 'author' ? by : 'function';
    for (const button of byId('group-by').querySelectorAll('button')) button.ariaPressed = String(button.value === this.by);
    this.list();
  },

  /** @param {Iterable<number>} indexes @param {Flag} flag @param {boolean} value */
  set(indexes, flag, value) {
    for (const i of indexes) sites[i][flag] = value;
    this.updateBoxes();
    search.update();
  },

  list() {
    const {column, sign} = this.order,
      key = /** @type {'name' | 'count' | 'total' | 'self'} */ (this.headings[column]?.dataset.key);
    const categories = key ? sortedBy(this.categories, category => category[key], sign) : this.categories;
    this.boxes = [
      [byId('show-all'), [...sites.keys()], 'hidden'],
      [byId('search-all'), [...sites.keys()], 'unsearched'],
    ];
    byId('legend-rows').replaceChildren(...categories.slice(0, this.shown).map(category => this.row(category)));
    byId('legend-more').hidden = categories.length <= this.shown;
    byId('legend-more').textContent = `Show more of ${formatCount(categories.length)}`;
    this.updateBoxes();
  },

  updateBoxes() {
    for (const [box, indexes, flag] of this.boxes) {
      const off = indexes.filter(i => sites[i][flag]).length;
      box.checked = off === 0;
      box.indeterminate = off > 0 && off < indexes.length;
    }
  },

  /** @param {Category} category */
  row(category) {
    /** @param {Flag} flag @param {string} verb */
    const box = (flag, verb) => {
      const input = element('input', {type: 'checkbox', className: flag, title: verb, ariaLabel: `${verb} ${category.name}`});
      input.onchange = () => this.set(category.sites, flag, !input.checked);
      this.boxes.push([input, category.sites, flag]);
      return element('td', {}, input);
    };
    const color = element('input', {
      type: 'color',
      value: category.color,
      title: 'Change the colour',
      ariaLabel: `Colour of ${category.name}`,
    });
    color.oninput = () => {
      category.color = color.value;
      this.colors.set(`${this.by} ${category.name}`, color.value);
      page.refresh();
    };
    const {name, bare = name} = category; // the end of a name tells most, so the rest is clipped first
    /** @param {number} time */
    const share = time =>
      element(
        'td',
        {className: 'num', title: time === undefined ? '' : formatDuration(time)},
        time !== undefined && model.traced > 0 && formatShare(time / model.traced),
      );
    return element(
      'tr',
      {},
      box('hidden', 'Show'),
      element(
        'td',
        {className: 'label', title: category.title || name},
        element(
          'div',
          {},
          color,
          element('span', {className: 'clip qualifier'}, name.slice(0, -bare.length)),
          element('span', {className: 'clip'}, bare),
        ),
      ),
      element('td', {className: 'num'}, category.count !== undefined && formatCount(category.count)),
      share(category.total),
      share(category.self),
      box('unsearched', 'Search'),
    );
  },
};
