// What several panels say of a site or of states.

import {byId, element, link} from '../base/dom.js';
import {formatDuration, formatShare} from '../base/text.js';
import {hasPage, model, siteName} from '../data/model.js';
import {ownerText} from '../data/names.js';
import {colorOfState} from '../painters/palette.js';
import {openTab, state} from '../state/state.js';

/** @import {Content} from '../base/dom.js' */
/** @import {Site} from '../data/types.js' */

/** @param {Site} site */
export function swatch(site) {
  const node = element('i', {className: 'swatch'});
  node.style.background = site.swatch ?? 'none';
  return node;
}

/** @param {string} text */
export const remark = text => text && element('p', {className: 'faint'}, text);

/** @param {...Content} children */
export const heading = (...children) => element('h4', {}, ...children);

/**
 * Says what a budget or "ctl select" has left out of a function's figures.
 * @param {Site} site
 */
export const throttleText = ({throttled}) =>
  ({
    counted: 'To keep to the budget, its later calls were only counted. Those have no bars, and their time fell to their callers.',
    off: 'Some of its calls were not recorded. Its count is a lower bound, and their time fell to their callers.',
  })[throttled];

/** @param {Record<string, Content>} facts */
export function factList(facts) {
  return element(
    'dl',
    {},
    ...Object.entries(facts)
      .filter(([, value]) => value)
      .map(([label, value]) => element('div', {}, element('dt', {}, label), element('dd', {}, value))),
  );
}

/** @param {Site} site */
export const sourceText = ({file, line}) => file && (line ? `${file}:${line}` : file);

/** @param {Site} site @param {Record<string, Content>} facts */
export function describeSite(site, facts) {
  return [
    heading(
      swatch(site),
      element('span', {title: site.name}, site.short || 'Message'),
      site.system && element('span', {className: 'tag'}, 'system'),
    ),
    factList({...facts, Owner: ownerText(site), Source: sourceText(site)}),
  ];
}

/** @param {string} name */
export function stateSwatch(name) {
  const node = element('i', {className: 'swatch'});
  node.style.background = colorOfState(name);
  return node;
}

/**
 * A bar, and a row for each state that has time.
 * @param {ArrayLike<number>} times By state.
 */
export function stateSplit(times) {
  const parts = model.timeline.states.map((name, state) => ({name, ns: times[state]})).filter(({ns}) => ns > 0);
  return namedSplit(parts);
}

/** @param {{name: string, ns: number}[]} parts */
export function namedSplit(parts) {
  const total = parts.reduce((sum, {ns}) => sum + ns, 0);
  parts.sort((a, b) => b.ns - a.ns);
  const bars = parts.map(({name, ns}) => {
    const bar = stateSwatch(name);
    bar.style.flex = String(ns / total);
    return bar;
  });
  const rows = parts.map(({name, ns}) =>
    element(
      'tr',
      {},
      element('td', {className: 'wide'}, stateSwatch(name), name),
      element('td', {className: 'num'}, formatDuration(ns)),
      element('td', {className: 'num'}, formatShare(ns / total)),
    ),
  );
  return element('div', {className: 'states'}, element('div', {className: 'split'}, ...bars), element('table', {}, ...rows));
}

/** @param {Site} [site] None goes back to the table. */
export function openFunction(site) {
  state.function = site?.key ?? '';
  openTab('functions');
  byId('functions-panel').scrollTop = 0;
}

/** @param {Site} site @param {string} text */
export function functionAnchor(site, text) {
  /** @param {MouseEvent} event */
  const onclick = event => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    openFunction(site);
  };
  return element('a', {href: `#${new URLSearchParams({tab: 'functions', function: siteName(site)})}`, onclick}, text);
}

/** @param {Site} site */
export const functionLink = site =>
  hasPage(site) &&
  element(
    'p',
    {},
    link("Open the function's page", () => openFunction(site)),
  );
