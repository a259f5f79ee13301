// A function's source, with the CPU time, waits and bytes of each line and of all that it calls.

import {element, present, td} from '../base/dom.js';
import {formatBytes, formatDuration, plural} from '../base/text.js';
import {sites} from '../data/model.js';
import {address} from '../state/address.js';
import {feed} from '../state/feed.js';
import {complain} from '../state/state.js';
import {aside, block} from './pieces.js';

/** @import {Costs, Excerpt, Finding, Site} from '../data/types.js' */

const AROUND = 8; // lines on each side of a finding's cause

/** @type {Map<string, Excerpt>} Those of findings, so that a live page does not flicker. */
const excerpts = new Map();

/** @type {{title: string, size: (costs: Costs) => number, text: (costs: Costs) => string, hint?: (costs: Costs) => string}[]} */
const COST_COLUMNS = [
  {title: 'CPU', size: ({cpu}) => cpu, text: ({cpu}) => cpu && formatDuration(cpu), hint: ({samples}) => plural(samples ?? 0, 'sample')},
  {
    title: 'waits',
    size: ({wait, idle = 0}) => wait - idle, // waiting for work holds nothing up
    text: ({wait, idle = 0}) => wait && formatDuration(wait) + (idle === wait ? ' idle' : idle ? ` (${formatDuration(idle)} idle)` : ''),
  },
  {title: 'bytes', size: ({bytes}) => bytes, text: ({bytes}) => bytes && formatBytes(bytes)},
];

/** @param {Costs} costs */
export const costsText = costs => Object.fromEntries(COST_COLUMNS.map(({title, text}) => [`${title}, with callees`, text(costs) || '']));

/** @param {Costs[]} costly @param {Excerpt} excerpt @param {number} [cause] The line to mark, and to keep near. */
function sourceTable(costly, {first, lines = []}, cause) {
  const byLine = new Map(costly.map(costs => [costs.line, costs])),
    columns = COST_COLUMNS.filter(({text}) => costly.some(text)),
    most = columns.map(({size}) => Math.max(1, ...costly.map(costs => size(costs) || 0)));
  // A line with costs is listed even if it lies outside the text.
  const numbers = [...new Set([...lines.map((_, i) => first + i), ...byLine.keys()])]
    .filter(number => !cause || Math.abs(number - cause) <= AROUND)
    .sort((a, b) => a - b);
  const rows = numbers.map(number => {
    const costs = byLine.get(number) ?? {};
    const cells = columns.map(({size, text, hint}, i) => {
      const cell = element('td', {className: 'num', title: (text(costs) && hint?.(costs)) || ''}, text(costs) || '');
      cell.style.setProperty('--heat', `${(45 * (size(costs) || 0)) / most[i]}%`);
      return cell;
    });
    const className = number === cause ? 'cause' : '';
    return element('tr', {className}, ...cells, td('num faint', String(number)), td('wide', lines[number - first]));
  });
  const headings = [...columns.map(({title}) => title), 'line', ''].map(title => element('th', {className: 'num'}, title));
  const table = element('table', {}, element('thead', {}, element('tr', {}, ...headings)), element('tbody', {}, ...rows));
  return rows.length > 0 && element('div', {className: 'frame source'}, table);
}

/** @param {Site} site @param {Finding} [finding] */
export function sourceBlock(site, finding) {
  const section = block(finding ? `source of ${site.short}` : 'source'),
    costly = site.lines ?? [];
  /** @param {Excerpt} excerpt */
  const fill = excerpt => {
    const notes = [
      excerpt.missing,
      excerpt.lines &&
        excerpt.unchecked &&
        'The log has no hash of this file. If it has been edited since, the figures are on the wrong lines.',
      costly.length > 0
        ? "A line's figures include all that it calls. CPU and bytes are estimated from samples, and waits are summed over goroutines."
        : 'The log has no CPU sample, wait or sampled allocation in this function.',
    ];
    section.append(...present([...notes.map(note => note && aside(note)), sourceTable(costly, excerpt, finding?.line)]));
    if (finding && excerpt.lines) excerpts.set(finding.key, excerpt);
    address.scrollOn();
  };
  if (excerpts.has(finding?.key)) fill(excerpts.get(finding.key));
  else if (feed.server) feed.server.source(sites.indexOf(site)).then(fill, complain);
  else if (finding?.source)
    fill({first: finding.line, lines: [finding.source], missing: 'This file holds one line of it. "instrument view" shows the rest.'});
  else fill({missing: 'This file holds no source code. "instrument view" shows it.'});
  return section;
}
