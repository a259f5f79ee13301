// The pane beside the timeline and the flame graph: the legend, and the details of what is chosen there.

import {byId, confirmCopy, present, rememberFocus, startGrip} from '../base/dom.js';
import {clamp} from '../base/order.js';
import {listen, state} from '../state/state.js';
import {hasToolbar} from './tabs.js';

/** @import {Content} from '../base/dom.js' */

export const pane = {
  /** @type {Record<string, {content?: Content[], close?: () => void}>} By tab. */
  contents: {},

  start() {
    byId('unselect').onclick = () => this.contents[state.tab].close();
    listen('everything', () => this.update());
    confirmCopy(byId('copy-details'), byId('selected'));
    const side = byId('side');
    /** @param {number} x */
    const moveEdge = x => side.style.setProperty('--width', `${clamp(innerWidth - x, 240, innerWidth - 320)}px`);
    startGrip(byId('side-grip'), () => innerWidth - side.offsetWidth, moveEdge);
  },

  /** @param {string} tab @param {Content[]} [content] @param {() => void} [close] */
  show(tab, content, close) {
    this.contents[tab] = {content, close};
    this.update();
  },

  update() {
    const content = this.contents[state.tab]?.content,
      nodes = present(content ?? []);
    if (byId('selected').firstChild !== nodes[0]) {
      const restoreFocus = byId('selected').matches(':focus-within') && rememberFocus();
      byId('selected').replaceChildren(...nodes);
      if (restoreFocus) restoreFocus();
    }
    byId('selection').hidden = !content;
    byId('categories').hidden = !state.legend;
    byId('side').hidden = !hasToolbar() || (!state.legend && !content);
  },
};
