// The flame graph: all calls added up by their chain of callers, outermost on top.

import {describeSite, tooltip} from './details.js';
import {legend} from './legend.js';
import {model, sites} from './model.js';
import {page} from './page.js';
import {byId, element, formatCount, formatDuration, formatShare} from './text.js';

const FLAME_ROW = 22;

/** @typedef {{above?: Box, site?: number, calls?: number, total: number, self?: number, depth: number, children: Box[]}} Box */

export const flame = {
  /** @type {Box} */
  root: undefined,
  /** @type {Box} */
  focus: undefined,
  /** @type {WeakMap<EventTarget, Box>} By the element that shows it. */
  shown: new WeakMap(),

  start() {
    this.root = {children: [], depth: 0, total: 0};
    /** @type {Box[]} */
    const nodes = [];
    for (const [parent, site, calls, total, self] of model.paths) {
      const above = nodes[parent] ?? this.root;
      nodes.push({above, site, calls, total, self, depth: above.depth + 1, children: []});
      above.children.push(nodes.at(-1));
    }
    for (const node of [this.root, ...nodes]) node.children.sort((a, b) => b.total - a.total);
    this.root.total = model.pathsTotal;
    this.focus = this.root;

    const graph = byId('flames');
    graph.onclick = ({target}) => {
      const node = this.shown.get(target);
      if (!node) return;
      this.focus = node;
      tooltip.hide();
      this.show();
    };
    graph.onpointermove = event =>
      this.shown.get(event.target)?.above ? tooltip.show(event, this.describe(this.shown.get(event.target))) : tooltip.hide();
    graph.onpointerleave = () => tooltip.hide();
    new ResizeObserver(() => {
      if (page.tab === 'flame') this.show();
    }).observe(byId('flame-panel'));
  },

  /** @param {Box} box */
  describe({site, calls, total, self}) {
    /** @param {number} ns */
    const time = ns => `${formatDuration(ns)} (${formatShare(ns / (this.root.total || 1))})`;
    return describeSite(sites[site], {Total: time(total), Self: time(self), Calls: formatCount(calls)});
  },

  show() {
    const graph = byId('flames'),
      width = graph.clientWidth,
      scale = width / (this.focus.total || 1),
      boxes = new DocumentFragment();
    let depth = 0;
    /** @param {Box} node @param {number} left @param {number} wide @param {string} className */
    const add = (node, left, wide, className) => {
      if (node.above && legend.rank[node.site] < 0) return;
      const site = sites[node.site],
        name = !site ? 'all calls' : wide < 7 * site.short.length ? (site.bare ?? site.short) : site.short;
      const box = element(
        'div',
        {className},
        wide > 28 && name,
        wide > 7 * name.length + 60 && element('span', {}, ` ${formatDuration(node.total)}`),
      );
      box.style.cssText = `left:${left}px;top:${node.depth * FLAME_ROW}px;width:${Math.max(1, wide - 1)}px`;
      if (site) Object.assign(box.style, {background: legend.fill[node.site], color: legend.ink[node.site]});
      this.shown.set(box, node);
      boxes.append(box);
      depth = Math.max(depth, node.depth);
    };
    /** @param {Box} node @param {number} left @param {number} wide */
    const descend = (node, left, wide) => {
      add(node, left, wide, '');
      // At the deepest level, recursion can make the children add up to more than their parent.
      const squeeze = Math.min(1, node.total / node.children.reduce((sum, child) => sum + child.total, 1e-9));
      for (const child of node.children) {
        const span = child.total * squeeze * scale;
        if (span >= 1) descend(child, left, span);
        left += span;
      }
    };
    for (let node = this.focus.above; node; node = node.above) add(node, 0, width, 'above');
    descend(this.focus, 0, width);
    graph.style.height = `${(depth + 1) * FLAME_ROW}px`;
    graph.replaceChildren(boxes);
  },
};
