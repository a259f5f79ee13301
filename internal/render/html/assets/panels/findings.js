// The tabs of findings and of requests. Go writes their cards and their table, and this adds what a click opens.

import {byId, element, link, linkLine, present, rememberFocus} from '../base/dom.js';
import {model, sites, slowestOf} from '../data/model.js';
import {listTabs} from '../data/tabs.js';
import {isRoute, opened} from '../state/opened.js';
import {listen, state} from '../state/state.js';
import {hangBlock, memoryBlock} from './drawings.js';
import {showRequest} from './links.js';
import {functionLink} from './pieces.js';
import {choose, routeBlocks} from './requests.js';
import {sourceBlock} from './source.js';

/** @import {Content} from '../base/dom.js' */
/** @import {Finding} from '../data/types.js' */

/** @type {Partial<typeof state>} */
const NO_REQUEST = {bin: undefined, request: undefined};
const NOTABLE_SHARE = 0.1; // of the live heap; a line that keeps less only allocates

const cards = () => /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll('[data-finding]'));
const requestsTab = () => listTabs().find(({name}) => name === 'requests')?.id;

/** @param {Finding} finding @returns {Content[]} */
function drawingsOf({root, hang, memory, site}) {
  const [slowest] = sites.filter(({name}) => root && name === root && !isRoute(root)).flatMap(slowestOf),
    keepsMuch = memory?.some(({here, bytes}) => here >= NOTABLE_SHARE * bytes);
  return [
    hang && hangBlock(hang),
    ...(isRoute(root) ? routeBlocks(root) : []),
    slowest && linkLine('Show its slowest call', () => showRequest(slowest)),
    memory && (keepsMuch || hang || site === undefined) && memoryBlock(memory),
  ];
}

/**
 * Replaces what a part of the page holds, and keeps the focus and the place in its list of requests.
 * @param {Element} part @param {Content[]} content
 */
function redraw(part, content) {
  const restoreFocus = rememberFocus();
  part.replaceChildren(...present(content));
  const list = part.querySelector('.requests');
  if (list) {
    const key = `${state.tab} ${state.finding} ${state.route} ${state.bin}`;
    if (key === findings.scrolled.key) list.scrollTop = findings.scrolled.top;
    list.addEventListener('scroll', () => Object.assign(findings.scrolled, {key, top: list.scrollTop}));
  }
  restoreFocus();
}

export const findings = {
  scrolled: {key: '', top: 0},

  start() {
    listen('everything', () => this.show());
    listen('request', () => this.show());
  },

  load() {
    opened.load();
    for (const card of cards()) {
      const {finding} = card.dataset;
      card.onclick = ({target}) => {
        const isTitle = /** @type {Element} */ (target).closest('.card > h4') && getSelection().isCollapsed;
        if (isTitle || /** @type {Element} */ (target).matches('.opener'))
          choose({finding: state.finding === finding ? '' : finding, ...NO_REQUEST});
      };
    }
    const panel = byId(`${requestsTab()}-panel`);
    for (const cell of panel?.querySelectorAll('td.name') ?? []) {
      const route = cell.textContent;
      const open = () => {
        choose({route, ...NO_REQUEST});
        byId('route').scrollIntoView({block: 'nearest'});
      };
      if (isRoute(route)) cell.replaceChildren(link(route, open, 'List these requests'));
    }
    panel?.append(element('div', {id: 'route'}));
  },

  show() {
    if (state.tab === 'findings') for (const card of cards()) this.showCard(card);
    if (state.tab !== requestsTab()) return;
    const route = [state.route, byId(`${state.tab}-panel`).querySelector('td.name button')?.textContent].find(isRoute);
    redraw(byId('route'), route ? [element('h2', {}, route), ...routeBlocks(route)] : []);
  },

  /** @param {HTMLElement} card */
  showCard(card) {
    const finding = state.finding === card.dataset.finding && model.findings.find(({key}) => key === state.finding),
      [above, below] = card.querySelectorAll('.drawn');
    card.querySelector('.opener').ariaExpanded = String(Boolean(finding));
    card.querySelector('.evidence').toggleAttribute('hidden', !finding);
    redraw(above, finding ? drawingsOf(finding) : []);
    const site = finding && sites[finding.site];
    if (site && !below.firstChild) below.append(...present([sourceBlock(site, finding), functionLink(site)]));
  },
};
