// The legend's categories and their colours, given how the state groups the sites.

import {colorOfRank, distinctColor, shadeOf} from '../base/colors.js';
import {sortedBy} from '../base/order.js';
import {model, sites} from '../data/model.js';
import {siteLabel} from '../data/names.js';
import {matches} from './matches.js';
import {announce, isHidden, state} from './state.js';

/** @import {FigureKey} from '../data/types.js' */

const DISTINCT_COLORS = 64; // more could not be told apart anyway

/** @typedef {{name: string, title?: string, bare?: string, count?: number, total?: number, self?: number, color?: string, sites: number[]}} Category */
/** @typedef {'hidden' | 'unsearched'} Flag */

export const categories = {
  /** @type {Record<string, Category[]>} The categories of each grouping, made when first asked for. */
  groupings: {},
  rank: new Int32Array(0), // by site: the index of its category, or -1 if it is hidden

  get all() {
    this.groupings[state.by] ??= this.group();
    return this.groupings[state.by];
  },

  group() {
    /** @type {Map<string | number, Category>} */
    const byKey = new Map();
    sites.forEach((site, i) => {
      if (site.unlisted) return;
      const key = state.by === 'function' ? i : site[state.by];
      if (!byKey.has(key)) {
        byKey.set(
          key,
          state.by === 'function'
            ? {name: siteLabel(site), title: site.name, bare: site.bare, total: site.total_ns, color: site.color, sites: []}
            : {name: String(key) || `no ${state.by}`, total: model.inclusive[state.by]?.[key], sites: []},
        );
      }
      byKey.get(key).sites.push(i);
    });
    const all = [...byKey.values()];
    for (const category of all) {
      const members = category.sites.map(i => sites[i]);
      /** @param {FigureKey} key */
      const sum = key => (members.some(site => key in site) ? members.reduce((total, site) => total + (site[key] ?? 0), 0) : undefined);
      Object.assign(category, {count: sum('calls'), self: sum('self_ns')});
      if (members.every(site => site.color === members[0].color)) category.color = members[0].color;
    }
    const byCount = sortedBy(all, category => category.count, -1),
      ranked = sortedBy(byCount, category => category.self, -1);
    const uses = new Map(); // of each colour that the log gives, and of the palette
    /** @param {Category} category */
    const known = category => state.colors.get(`${state.by} ${category.name}`);
    /** @param {Category} category */
    const isExact = category => /^#[0-9a-f]{6}$/i.test(category.color) && (sites[category.sites[0]].scope || state.by === 'project');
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
      state.colors.set(`${state.by} ${category.name}`, category.color);
    }
    return ranked;
  },

  update() {
    this.rank = new Int32Array(sites.length);
    for (const [rank, category] of this.all.entries()) {
      for (const i of category.sites) {
        this.rank[i] = isHidden(sites[i]) ? -1 : rank;
        sites[i].swatch = category.color;
      }
    }
  },

  /** @param {Category} category @param {string} color */
  recolor(category, color) {
    category.color = color;
    state.colors.set(`${state.by} ${category.name}`, color);
    announce('everything');
  },

  /** @param {Iterable<number>} indexes Of sites. @param {Flag} flag @param {boolean} value */
  set(indexes, flag, value) {
    for (const i of indexes) state[flag][value ? 'add' : 'delete'](sites[i].key);
    matches.update();
  },
};
