// A function's page, in the Functions tab: its figures, durations, callers, callees, slowest calls and source.

import {byId, element, link, linkLine} from '../base/dom.js';
import {sortedBy} from '../base/order.js';
import {formatBytes, formatCount, formatDuration, formatShare, formatTime, plural} from '../base/text.js';
import {model, siteByKey, sites, slowestOf} from '../data/model.js';
import {ofProcess, ownerText} from '../data/names.js';
import {guide} from '../state/guide.js';
import {state} from '../state/state.js';
import {aside, block, factList, openFunction, sourceText, stateSplit, swatch, throttleText} from './pieces.js';
import {costsText, sourceBlock} from './source.js';

/** @import {Content} from '../base/dom.js' */
/** @import {Edge, FigureKey, Site} from '../data/types.js' */

/** @typedef {Pick<Site, 'bins' | 'min_ns' | 'max_ns'>} Spread */

const AXIS_TICKS = 4; // spaces between them
const compact = new Intl.NumberFormat('en', {notation: 'compact'});

/**
 * The duration at a share of a histogram's width. Bins are even on a log scale from min to max.
 * @param {Spread} site @param {number} share
 */
const durationAt = ({min_ns: min, max_ns: max}, share) => (min + 1) * ((max + 1) / (min + 1)) ** share - 1;

/**
 * Heights go by the square root, so that a lone slow call shows.
 * @param {Spread} site @param {string} [noun]
 */
export function histogram(site, noun = 'call') {
  const {bins} = site;
  if (!bins) return;
  const most = Math.max(...bins),
    edge = /** @param {number} i */ i => formatDuration(durationAt(site, i / bins.length));
  return element(
    'div',
    {className: 'histogram'},
    ...bins.map((count, i) => {
      const bar = element('b', {
        title: `${plural(count, noun)}, ${site.min_ns === site.max_ns ? edge(0) : `${edge(i)} to ${edge(i + 1)}`}`,
      });
      bar.dataset.count = count ? compact.format(count) : '';
      bar.style.setProperty('--tall', count ? `max(2px, ${100 * Math.sqrt(count / most)}%)` : '0%');
      return bar;
    }),
  );
}

/**
 * A large histogram, and its axis.
 * @param {Spread} site @param {string} [noun]
 */
export function distribution(site, noun) {
  const shares = site.min_ns === site.max_ns ? [0] : Array.from({length: AXIS_TICKS + 1}, (_, i) => i / AXIS_TICKS);
  const axis = element('div', {className: 'axis'}, ...shares.map(share => element('span', {}, formatDuration(durationAt(site, share)))));
  return [histogram(site, noun), axis];
}

/**
 * What to know before trusting a function's figures: for each, a tag and a sentence.
 * @param {Site} site
 */
export const caveats = site =>
  [
    site.system && ['system', 'It counts as system code.'],
    !('calls' in site) && ['only sampled', 'No call of it is timed here, so all that is known of it comes from backtraces.'],
    site.idleMark && [site.idleMark, 'Much of its time went on waiting for work, which seems to hold nothing up.'],
    site.throttled && [`throttled: ${site.throttled}`, throttleText(site)],
    site.too_short && ['rough', 'Its calls are so near the cost of a probe that the times are rough.'],
    site.unfinished > 0 && [`${formatCount(site.unfinished)} unfinished`, 'These calls last until the last time stamp.'],
    site.partial > 0 && [
      `${formatCount(site.partial)} partial`,
      'Only a part of these calls is here, which counts for total and self alone.',
    ],
    site.panicked > 0 && [`${formatCount(site.panicked)} panicked`, 'A panic unwound these calls.'],
    site.lost > 0 && [
      `${formatCount(site.lost)} ${site.throttled ? 'not timed' : 'lost'}`,
      'These calls are counted, but have no events and so no time.',
    ],
  ].filter(Boolean);

/**
 * The first column holds names, and the others figures.
 * @param {string[]} titles @param {Content[][]} rows
 */
export function figureTable(titles, rows) {
  /** @param {'th' | 'td'} tag @param {Content[]} cells */
  const row = (tag, cells) => element('tr', {}, ...cells.map((cell, i) => element(tag, {className: i ? 'num' : 'name'}, cell)));
  const table = element('table', {}, element('thead', {}, row('th', titles)), element('tbody', {}, ...rows.map(cells => row('td', cells))));
  return element('div', {className: 'frame'}, table);
}

export const functionPage = {
  /** @type {Site} */
  drawn: undefined,

  show() {
    const site = siteByKey.get(state.function);
    byId('function-page').hidden = !site;
    byId('function-list').hidden = Boolean(site);
    if (site === this.drawn) return;
    this.drawn = site;
    if (!site) return byId('function-page').replaceChildren();
    const number = sites.indexOf(site),
      edges = model.edges ?? [];
    const callers = edges.filter(edge => edge.callee === number),
      callees = edges.filter(edge => edge.caller === number);
    byId('function-page').replaceChildren(
      linkLine('← All functions', () => openFunction()),
      element('h2', {}, swatch(site), site.name),
      aside(ownerText(site), site.file && ` · ${sourceText(site)}`),
      this.figures(site),
      ...caveats(site).map(([text, why]) => element('p', {className: 'note caveat'}, element('span', {className: 'tag'}, text), ' ', why)),
      element(
        'div',
        {className: 'blocks'},
        site.bins && this.durations(site),
        site.states && site.self_ns > 0 && block('self time by state', stateSplit(Object.entries(site.states))),
        callers.length > 0 && this.edges('callers', site, callers, edge => [sites[edge.caller], edge.total]),
        callees.length > 0 && this.edges('callees', site, callees, edge => [sites[edge.callee], edge.within]),
        site.slowest && this.slowest(site),
      ),
      sourceBlock(site),
    );
  },

  /** @param {Site} site */
  figures(site) {
    /** @param {FigureKey} key @param {(n: number) => string} [format] */
    const of = (key, format = formatDuration) => key in site && format(site[key]);
    const list = factList({
      calls: of('calls', formatCount),
      total: of('total_ns'),
      self: of('self_ns'),
      min: of('min_ns'),
      average: of('avg_ns'),
      p50: of('p50_ns'),
      p99: of('p99_ns'),
      max: of('max_ns'),
      allocations: of('allocs', formatCount),
      allocated: of('bytes', formatBytes),
      samples: of('samples', formatCount),
      ...(!('calls' in site) && costsText(site.costs ?? {})),
    });
    list.className = 'figures';
    return list;
  },

  /** @param {Site} site */
  durations(site) {
    return block('durations', ...distribution(site), aside('On a log scale. Heights go by the square root of the number of calls.'));
  },

  /** @param {string} title @param {Site} site @param {Edge[]} edges @param {(edge: Edge) => [Site, number]} otherEnd With its time. */
  edges(title, site, edges, otherEnd) {
    const rows = sortedBy(edges, edge => otherEnd(edge)[1], -1).map(edge => {
      const [other, time] = otherEnd(edge),
        opener = other && link(other.short, () => openFunction(other), other.name),
        name = other ? element('span', {}, swatch(other), opener) : edge.other;
      return [name, formatCount(edge.calls), formatDuration(time), site.total_ns > 0 && formatShare(time / site.total_ns)];
    });
    return block(title, figureTable(['function', 'calls', 'total', 'share'], rows));
  },

  /** @param {Site} site */
  slowest(site) {
    const rows = slowestOf(site).map(call => [
      link(`at ${formatTime(call.start, 1000)}`, () => guide.goTo(call), 'Show this call on the timeline'),
      `${call.goroutine}${ofProcess(call)}`,
      formatDuration(call.duration),
    ]);
    return block('slowest calls', figureTable(['start', 'goroutine', 'duration'], rows));
  },
};
