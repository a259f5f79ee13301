// The function table. Its figures are those of the JSON report, under the same keys.

import {byId, element, link, td} from '../base/dom.js';
import {sortedBy} from '../base/order.js';
import {formatBytes, formatCount, formatDuration, formatShare, plural} from '../base/text.js';
import {hasCPUTime, hasPage, model, sites} from '../data/model.js';
import {ownerText} from '../data/names.js';
import {guide} from '../state/guide.js';
import {isNamed} from '../state/matches.js';
import {announce, state} from '../state/state.js';
import {caveats, functionPage, histogram} from './function.js';
import {functionAnchor, sourceText, swatch} from './pieces.js';
import {makeSortable} from './tables.js';

/** @import {Content} from '../base/dom.js' */
/** @import {FigureKey, Site} from '../data/types.js' */

const FUNCTIONS_PAGE = 200;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {keyof Site} key The column is shown if some row has it.
 * @property {string} className
 * @property {(site: Site) => Content} cell
 * @property {(site: Site) => number | string} [value] What it sorts by, if not the key's value.
 */

export const functions = {
  /** @type {Site[]} */
  rows: [],
  /** @type {Set<Site>} The report's functions. The filter also finds those that are only on backtraces. */
  listed: new Set(),
  /** @type {Column[]} */
  columns: [],
  shown: FUNCTIONS_PAGE,

  load() {
    this.rows = sites.filter(hasPage);
    this.listed = new Set(model.functions ? sites.slice(0, model.functions) : this.rows);
  },

  start() {
    /** @type {(title: string, key: FigureKey, format: (n: number) => string) => Column} */
    const figure = (title, key, format) => ({title, key, className: 'num', cell: site => key in site && format(site[key])});
    /** @param {string} title @param {FigureKey} key */
    const time = (title, key) => figure(title, key, formatDuration);
    /** @type {[FigureKey, string]} */
    const [barKey, barTitle] = this.rows.some(site => 'self_ns' in site) ? ['self_ns', 'share of self'] : ['calls', 'share of calls'];
    const whole = barKey === 'calls' ? model.calls : model.traced;
    /** @type {Column[]} */
    const columns = [
      {title: 'function', key: 'short', className: 'name', cell: site => this.name(site)},
      {
        title: 'owner',
        key: 'project',
        value: ownerText,
        className: 'owner minor',
        cell: site => element('span', {title: ownerText(site)}, ownerText(site)),
      },
      figure('calls', 'calls', formatCount),
      time('total', 'total_ns'),
      time('self', 'self_ns'),
      {title: barTitle, key: barKey, className: 'bar', cell: site => barKey in site && this.share(site[barKey] / (whole || 1))},
      {
        title: hasCPUTime() ? 'self CPU' : 'self running',
        key: 'states',
        value: site => site.states?.running,
        className: 'num',
        cell: site => site.states && formatDuration(site.states.running),
      },
      {...time('min', 'min_ns'), className: 'num minor'},
      {...time('avg', 'avg_ns'), className: 'num minor'},
      time('p50', 'p50_ns'),
      time('p99', 'p99_ns'),
      {...time('max', 'max_ns'), cell: site => this.maximum(site)},
      {...figure('allocated', 'bytes', formatBytes), className: 'num minor'},
      {...figure('samples', 'samples', formatCount), className: 'num minor'},
      {
        title: 'durations',
        key: 'bins',
        value: site => site.bins && site.max_ns / (site.min_ns || 1),
        className: 'bar minor',
        cell: site => histogram(site),
      },
    ];
    this.columns = columns.filter(({key}) => this.rows.some(site => key in site));

    const headings = this.columns.map(({title, className}) => element('th', {className, scope: 'col'}, title));
    byId('function-headings').replaceChildren(...headings);
    makeSortable('functions', headings);
    byId('function-filter').oninput = () => {
      state.functionFilter = byId('function-filter').value;
      announce('everything');
    };
    byId('functions-more').onclick = () => {
      this.shown *= 4;
      this.show();
    };
    byId('histogram-note').hidden = !this.columns.some(({key}) => key === 'bins');
  },

  show() {
    functionPage.show();
    const query = state.functionFilter.trim().toLowerCase();
    const {column, sign} = state.sorts.get('functions') ?? {},
      {key, value} = this.columns[column] ?? {};
    if (byId('function-filter').value !== state.functionFilter) byId('function-filter').value = state.functionFilter;
    const sorted = key ? sortedBy(this.rows, value ?? (site => /** @type {number | string} */ (site[key])), sign) : this.rows,
      rows = sorted.filter(site => (query ? isNamed(site, query) : this.listed.has(site)));
    /** @param {Site} site */
    const rowOf = site => element('tr', {}, ...this.columns.map(({className, cell}) => td(className, cell(site))));
    byId('function-rows').replaceChildren(...rows.slice(0, this.shown).map(rowOf));
    byId('function-count').textContent =
      (query ? `${formatCount(rows.length)} of ` : '') + plural((query ? this.rows : rows).length, 'function');
    byId('functions-more').hidden = rows.length <= this.shown;
  },

  /** @param {Site} site */
  name(site) {
    return element(
      'div',
      {title: site.file ? `${site.name}\n${sourceText(site)}` : site.name},
      swatch(site),
      functionAnchor(site, site.short),
      ...caveats(site).flatMap(([text, title]) => [' ', element('span', {className: 'tag', title}, text)]),
    );
  },

  /** @param {number} share */
  share(share) {
    const bar = element('i');
    bar.style.width = `${Math.min(100, 100 * share)}%`;
    return element('div', {className: 'share'}, element('span', {}, formatShare(share)), element('div', {}, bar));
  },

  /** @param {Site} site */
  maximum(site) {
    if (!('max_ns' in site)) return '';
    if (!site.longest || !model.timeline) return formatDuration(site.max_ns);
    const {process, goroutine, start_ns: start, end_ns: end} = site.longest;
    const level = site.slowest?.find(call => call[3] === start && call[1] === goroutine)?.[2];
    return link(formatDuration(site.max_ns), () => guide.goTo({process, goroutine, level, start, end}), 'Show this call on the timeline');
  },
};
