// What several panels say of a site or of states.

import {byId, element, figureRow, linkLine, td} from '../base/dom.js';
import {formatDuration, formatShare} from '../base/text.js';
import {hasPage, siteName} from '../data/model.js';
import {ownerText} from '../data/names.js';
import {colorOfState} from '../painters/palette.js';
import {openTab, state} from '../state/state.js';

/** @import {Content} from '../base/dom.js' */
/** @import {Site} from '../data/types.js' */

/** @param {string} color */
function swatchOf(color) {
  const node = element('i', {className: 'swatch'});
  node.style.background = color;
  return node;
}

/** @param {Site} site */
export const swatch = site => swatchOf(site.swatch ?? 'none');
/** @param {string} name */
export const stateSwatch = name => swatchOf(colorOfState(name));

/** @param {string} text */
export const remark = text => text && element('p', {className: 'faint'}, text);

/** @param {...Content} children */
export const aside = (...children) => element('p', {className: 'note'}, ...children);

/** @param {string} title @param {...Content} content */
export const block = (title, ...content) => element('section', {}, element('h3', {}, title), ...content);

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
  const known = Object.entries(facts).filter(([, value]) => value);
  return element('dl', {}, ...known.map(([label, value]) => element('div', {}, element('dt', {}, label), element('dd', {}, value))));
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

/**
 * A bar, and a row for each state that has time.
 * @param {[string, number][]} times The states' names and nanoseconds.
 */
export function stateSplit(times) {
  const parts = times.filter(([, ns]) => ns > 0);
  const total = parts.reduce((sum, [, ns]) => sum + ns, 0);
  parts.sort(([, a], [, b]) => b - a);
  const bars = parts.map(([name, ns]) => {
    const bar = stateSwatch(name);
    bar.style.flex = String(ns / total);
    return bar;
  });
  const rows = parts.map(([name, ns]) => figureRow(td('wide', stateSwatch(name), name), formatDuration(ns), formatShare(ns / total)));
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
export const functionLink = site => hasPage(site) && linkLine("Open the function's page", () => openFunction(site));
