// Links from the tables to the timeline, and to functions' pages.

import {element, link} from '../base/dom.js';
import {hasPage, model, sites, slowestOf} from '../data/model.js';
import {critical} from '../state/critical.js';
import {guide} from '../state/guide.js';
import {functionAnchor} from './pieces.js';

/** @import {Hit, Piece} from '../data/types.js' */

export function linkNames() {
  const named = new Map(sites.filter(hasPage).map(site => [site.name, site]));
  for (const cell of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll('[data-renewed] td.name'))) {
    const name = cell.title || cell.textContent,
      site = named.get(name) ?? named.get(name.replace(/ \([^()]*:\d+\)$/, '')); // a place ends with its file and line
    if (site) cell.replaceChildren(functionAnchor(site, cell.textContent));
  }
}

export function linkTables() {
  for (const cell of /** @type {NodeListOf<HTMLTableCellElement>} */ (document.querySelectorAll('td.time[data-value]'))) {
    cell.replaceChildren(link(cell.textContent, () => followRow(cell), 'Show this on the timeline'));
  }
  const [slowest] = sites
    .filter(site => site.root)
    .flatMap(slowestOf)
    .sort((a, b) => b.duration - a.duration);
  for (const tab of slowest ? document.querySelectorAll('nav button') : []) {
    if (!['Transactions', 'Path'].includes(tab.textContent)) continue;
    const panel = document.getElementById(tab.getAttribute('aria-controls')),
      answer = panel.querySelector('.answer') ?? panel.insertBefore(element('p', {className: 'answer'}), panel.firstChild);
    answer.append(
      ' ',
      link('Show the slowest call', () => showRequest(slowest)),
    );
  }
}

/** @param {Hit} call */
export async function showRequest(call) {
  await guide.goTo(call);
  if (critical.knows(call)) await critical.light(call);
}

/**
 * Goes to the call that begins at a cell's time on the goroutine that its row names, or else to what that was in then.
 * @param {HTMLTableCellElement} cell
 */
async function followRow(cell) {
  const column = [...cell.closest('table').tHead.rows[0].cells].findIndex(each => each.textContent === 'goroutine');
  const start = Number(cell.dataset.value),
    goroutine = Number(cell.closest('tr').cells[column]?.dataset.value);
  /** @param {Hit} call */
  const begins = call => call.start === start && (!goroutine || call.goroutine === goroutine);
  const request = (model.criticalPaths ?? []).find(({call}) => begins(call))?.call,
    open = model.open?.find(begins);
  if (request) return showRequest({...request, level: undefined});
  if (open) return guide.goTo({...open, level: undefined, end: undefined});
  /** @param {Piece} piece */
  const isThere = piece => piece.start_ns === start && piece.goroutine === goroutine;
  const within = (model.criticalPaths ?? []).find(({pieces}) => pieces.some(isThere));
  if (within) await showRequest({...within.call, level: undefined});
  await guide.goToMoment(within?.pieces.find(isThere).process, goroutine, start, !within);
}
