// The tabs, the switch of the theme, and the line that reports trouble.

import {byId} from '../base/dom.js';
import {listTabs} from '../data/tabs.js';
import {announce, listen, openTab, state} from '../state/state.js';

const darkScheme = matchMedia('(prefers-color-scheme: dark)');

export const hasToolbar = () => state.tab === 'timeline' || state.tab === 'flame';

export function startTabs() {
  listen('everything', updateTabs);
  listen('progress', () => Object.assign(byId('trouble'), {hidden: !state.trouble, textContent: state.trouble}));
  // A new edition replaces the buttons, but not the bar.
  document.querySelector('nav')?.addEventListener('click', ({target}) => {
    const {tab} = /** @type {HTMLElement} */ (target).dataset;
    if (tab) openTab(tab);
  });
  byId('theme').onclick = () => {
    const {dataset} = document.documentElement;
    dataset.theme = (dataset.theme ? dataset.theme === 'dark' : darkScheme.matches) ? 'light' : 'dark';
    announce('everything');
  };
  darkScheme.onchange = () => announce('everything');
}

export function updateTabs() {
  document.body.dataset.tab = state.tab;
  for (const {button, id} of listTabs()) {
    button.ariaSelected = String(id === state.tab);
    byId(`${id}-panel`).hidden = id !== state.tab;
  }
}
