// The pane beside the timeline and the flame graph: the legend, and the details of what is chosen there.

import {drag} from './controls.js';
import {page} from './page.js';
import {byId, clamp, confirmCopy, present} from './text.js';

/** @import {Content} from './types.js' */

export const pane = {
  /** @type {Record<string, Content[]>} By tab. */
  contents: {},

  start() {
    byId('unselect').onclick = () => page.views[page.tab].select();
    confirmCopy(byId('copy-details'), byId('selected'));
    const side = byId('side'),
      grip = byId('side-grip');
    /** @param {number} width */
    const resize = width => side.style.setProperty('--width', `${clamp(width, 240, innerWidth - 320)}px`);
    grip.onpointerdown = down =>
      drag(
        grip,
        down,
        event => resize(innerWidth - event.clientX),
        () => {},
      );
    grip.onkeydown = event => {
      const step = {ArrowLeft: 40, ArrowRight: -40}[event.key];
      if (step) resize(side.offsetWidth + step);
    };
  },

  /** @param {string} tab @param {Content[]} [content] */
  show(tab, content) {
    this.contents[tab] = content;
    this.update();
  },

  update() {
    const content = this.contents[page.tab],
      nodes = present(content ?? []),
      legendOff = byId('toggle-legend').ariaPressed === 'false';
    if (byId('selected').firstChild !== nodes[0]) byId('selected').replaceChildren(...nodes);
    byId('selection').hidden = !content;
    byId('categories').hidden = legendOff;
    byId('side').hidden = byId('toolbar').hidden || (legendOff && !content);
  },
};
