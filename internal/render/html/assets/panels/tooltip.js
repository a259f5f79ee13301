// The box that follows the pointer.

import {byId, present} from '../base/dom.js';

/** @import {Content} from '../base/dom.js' */

export const tooltip = {
  /** @param {PointerEvent} event @param {Content[]} content */
  show(event, content) {
    const node = byId('tooltip');
    node.replaceChildren(...present(content));
    node.hidden = false;
    const {offsetWidth: width, offsetHeight: height} = node;
    const y = event.clientY + 18 + height < innerHeight ? event.clientY + 18 : event.clientY - 12 - height;
    node.style.translate = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - width - 8))}px ${Math.max(4, y)}px`;
  },

  hide() {
    byId('tooltip').hidden = true;
  },
};
