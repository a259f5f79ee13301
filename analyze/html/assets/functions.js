// The function table. Its figures are those of the JSON report, under the same keys.

import {ownerText, swatch} from './details.js';
import {model, sites} from './model.js';
import {makeSortable, sortedBy} from './tables.js';
import {byId, element, formatCount, formatDuration, formatShare, plural} from './text.js';
import {timeline} from './timeline.js';

/** @import {Content, FigureKey, Site} from './types.js' */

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
  /** @type {Column[]} */
  columns: [],
  shown: FUNCTIONS_PAGE,

  start() {
    this.rows = sites.slice(0, model.functions);
    /** @type {(title: string, key: FigureKey, format: (n: number) => string) => Column} */
    const figure = (title, key, format) => ({title, key, className: 'num', cell: site => key in site && format(site[key])});
    /** @param {string} title @param {FigureKey} key */
    const time = (title, key) => figure(title, key, formatDuration);
    /** @type {[FigureKey, string]} */
    const [barKey, barTitle] = this.rows.some(site => 'self_ns' in site) ? ['self_ns', 'share of self time'] : ['calls', 'share of calls'];
    const whole = barKey === 'calls' ? model.calls : model.traced;
    /** @type {Column[]} */
    const columns = [
      {title: 'function', key: 'short', className: 'name', cell: site => this.name(site)},
      {title: 'owner', key: 'project', value: ownerText, className: 'owner', cell: ownerText},
      figure('calls', 'calls', formatCount),
      time('total', 'total_ns'),
      time('self', 'self_ns'),
      {title: barTitle, key: barKey, className: 'bar', cell: site => barKey in site && this.share(site[barKey] / (whole || 1))},
      time('min', 'min_ns'),
      time('avg', 'avg_ns'),
      time('p50', 'p50_ns'),
      time('p99', 'p99_ns'),
      {...time('max', 'max_ns'), cell: site => this.maximum(site)},
      figure('samples', 'samples', formatCount),
      {
        title: 'durations',
        key: 'bins',
        value: site => site.bins && site.max_ns / (site.min_ns || 1),
        className: 'bar',
        cell: site => this.histogram(site),
      },
    ];
    this.columns = columns.filter(({key}) => this.rows.some(site => key in site));

    const headings = this.columns.map(({title, className}) => element('th', {className, scope: 'col'}, title));
    byId('function-headings').replaceChildren(...headings);
    makeSortable(headings, (column, sign) => {
      const {key, value = site => /** @type {number | string} */ (site[key])} = this.columns[column];
      this.rows = sortedBy(this.rows, value, sign);
      this.show();
    });
    byId('function-filter').oninput = () => this.show();
    byId('functions-more').onclick = () => {
      this.shown *= 4;
      this.show();
    };
    byId('histogram-note').hidden = !this.columns.some(({key}) => key === 'bins');
  },

  show() {
    const query = byId('function-filter').value.trim().toLowerCase();
    const rows = this.rows.filter(site => `${ownerText(site)} ${site.name}`.toLowerCase().includes(query));
    byId('function-rows').replaceChildren(
      ...rows
        .slice(0, this.shown)
        .map(site => element('tr', {}, ...this.columns.map(({className, cell}) => element('td', {className}, cell(site))))),
    );
    byId('function-count').textContent = (query ? `${formatCount(rows.length)} of ` : '') + plural(this.rows.length, 'function');
    byId('functions-more').hidden = rows.length <= this.shown;
  },

  /** @param {Site} site */
  name(site) {
    /** @param {string} text @param {string} title */
    const tag = (text, title) => element('span', {className: 'tag', title}, text);
    return element(
      'div',
      {title: site.file ? `${site.name}\n${site.file}:${site.line}` : site.name},
      swatch(site),
      site.short,
      site.system && tag('system', 'It counts as system code.'),
      site.too_short && tag('rough', 'Its calls are so near the cost of a probe that the times are rough.'),
      site.unfinished > 0 && tag(`${formatCount(site.unfinished)} unfinished`, 'These calls last until the last time stamp.'),
      site.panicked > 0 && tag(`${formatCount(site.panicked)} panicked`, 'A panic unwound these calls.'),
      site.lost > 0 && tag(`${formatCount(site.lost)} lost`, 'These calls are counted, but have no events and so no time.'),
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
    const onclick = () => timeline.revealLongest(sites.indexOf(site));
    return element('button', {className: 'link', title: 'Show this call on the timeline', onclick}, formatDuration(site.max_ns));
  },

  /**
   * Bins are even on a log scale from min to max. Heights go by the square root, so that a lone slow call shows.
   * @param {Site} site
   */
  histogram({bins, min_ns: min, max_ns: max}) {
    if (!bins) return '';
    const most = Math.max(...bins),
      edge = /** @param {number} i */ i => formatDuration((min + 1) * ((max + 1) / (min + 1)) ** (i / bins.length) - 1);
    return element(
      'div',
      {className: 'histogram'},
      ...bins.map((count, i) => {
        const bar = element('b', {title: `${plural(count, 'call')}, ${min === max ? edge(0) : `${edge(i)} to ${edge(i + 1)}`}`});
        bar.style.setProperty('--tall', count ? `${Math.max(12, 100 * Math.sqrt(count / most))}%` : '0%');
        return bar;
      }),
    );
  },
};
