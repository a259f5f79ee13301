// The tabs and the theme.

import {byId} from './text.js';

export const page = {
  tab: document.querySelector('main').dataset.start,
  /** @type {Record<string, {start(): void, show(): void, load?(): void, select?(): void}>} By tab: what draws it. */
  views: {},
  darkScheme: matchMedia('(prefers-color-scheme: dark)'),

  get dark() {
    return (document.documentElement.dataset.theme ?? (this.darkScheme.matches ? 'dark' : 'light')) === 'dark';
  },

  start() {
    for (const button of document.querySelector('nav')?.querySelectorAll('button') ?? []) {
      button.onclick = () => this.open(button.dataset.tab);
    }
    byId('theme').onclick = () => {
      document.documentElement.dataset.theme = this.dark ? 'light' : 'dark';
      this.refresh();
    };
    this.darkScheme.onchange = () => this.refresh();
  },

  /** @param {string} tab */
  open(tab) {
    this.tab = tab;
    this.markTab();
    this.refresh();
  },

  markTab() {
    const {tab} = this;
    for (const button of document.querySelector('nav')?.querySelectorAll('button') ?? []) {
      button.ariaSelected = String(button.dataset.tab === tab);
      byId(`${button.dataset.tab}-panel`).hidden = button.dataset.tab !== tab;
    }
  },

  refresh() {
    document.dispatchEvent(new Event('refresh'));
    this.views[this.tab]?.show();
    this.moved();
  },

  // Says that the address may be out of date.
  moved() {
    document.dispatchEvent(new Event('moved'));
  },
};
