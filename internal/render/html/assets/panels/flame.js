// The flame graph: all calls added up by their chain of callers, outermost on top.

import {byId, element} from '../base/dom.js';
import {formatBytes, formatCount, formatDuration, formatShare} from '../base/text.js';
import {hasCPUTime, model, siteName, sites} from '../data/model.js';
import {palette} from '../painters/palette.js';
import {matches} from '../state/matches.js';
import {announce, isHidden, state} from '../state/state.js';
import {pane} from './pane.js';
import {describeSite, functionLink, remark, throttleText} from './pieces.js';
import {tooltip} from './tooltip.js';

const FLAME_ROW = 22;

/** @type {Record<string, {title: string, meaning: string}>} */
const WEIGHTS = {
  time: {title: 'Time', meaning: 'total time'},
  cpu: {title: 'CPU', meaning: 'CPU time'},
  running: {title: 'Running', meaning: 'time running'},
  waits: {title: 'Waits', meaning: 'time not running'},
  samples: {title: 'Samples', meaning: 'sampled CPU time'},
  bytes: {title: 'Bytes', meaning: 'bytes allocated'},
};

/** @typedef {{row?: number[], children: Path[]}} Path A row is one of the model's paths. */
/** @typedef {{above?: Box, site?: number, calls: number, total: number, self: number, depth: number, children: Box[]}} Box */

export const flame = {
  /** @type {Path} */
  paths: undefined,
  /** @type {Path} Of the sampled stacks, which have every function, selected or not. */
  stacks: undefined,
  /** @type {Box} */
  root: undefined,
  /** @type {Box} */
  chosen: undefined,
  built: '', // the weight and the hidden rows that root is for
  /** @type {WeakMap<EventTarget, Box>} By the element that shows it. */
  shown: new WeakMap(),

  // The index in model.weights.
  get weight() {
    const at = model.weights.findIndex(({name}) => name === state.weight);
    return Math.max(0, at);
  },

  get sampled() {
    return state.weight === 'samples';
  },

  load() {
    [this.paths, this.stacks] = [model.paths, model.stacks ?? []].map(rows => {
      /** @type {Path[]} The first is the root. */
      const all = [{children: []}];
      for (const row of rows) {
        all.push({row, children: []});
        all[row[0] + 1].children.push(all.at(-1));
      }
      return all[0];
    });
    this.built = '';
    if (byId('weights').children.length !== model.weights.length) byId('weights').replaceChildren();
  },

  start() {
    const graph = byId('flames');
    graph.onclick = ({target}) => this.shown.has(target) && this.zoom(this.shown.get(target));
    graph.onpointermove = event =>
      this.shown.get(event.target)?.above ? tooltip.show(event, this.describe(this.shown.get(event.target))) : tooltip.hide();
    graph.onpointerleave = () => tooltip.hide();
    byId('flame-reset').onclick = () => this.zoom(this.root);
    new ResizeObserver(() => {
      if (state.tab === 'flame' && this.root) this.show();
    }).observe(byId('flame-panel'));
  },

  // A hidden function's callees take its place, and its own share is left out: it is not its caller's.
  build() {
    const key = `${this.weight} ${sites.map(site => Number(isHidden(site))).join('')}`;
    if (key === this.built) return;
    const total = this.sampled ? 3 : 3 + 2 * this.weight;
    /** @type {Map<Box, Map<number, Box>>} */
    const bySite = new Map();
    /** @param {Path} path @param {Box} into @returns {number} What was left out. */
    const graft = (path, into) => {
      let lost = 0;
      for (const child of path.children) {
        const [, site, calls] = child.row;
        if (isHidden(sites[site])) {
          lost += Math.max(0, child.row[total] - child.children.reduce((sum, {row}) => sum + row[total], 0)) + graft(child, into);
          continue;
        }
        if (!bySite.has(into)) bySite.set(into, new Map());
        let box = bySite.get(into).get(site);
        if (!box) {
          box = {above: into, site, calls: 0, total: 0, self: 0, depth: into.depth + 1, children: []};
          bySite.get(into).set(site, box);
          into.children.push(box);
        }
        const below = graft(child, box);
        box.calls += calls;
        box.total += Math.max(0, child.row[total] - below);
        box.self += child.row[total + 1];
        lost += below;
      }
      return lost;
    };
    this.root = {calls: 0, total: 0, self: 0, depth: 0, children: []};
    this.root.total = model.weights[this.weight].total - graft(this.sampled ? this.stacks : this.paths, this.root);
    for (const box of bySite.keys()) box.children.sort((a, b) => b.total - a.total);
    this.built = key;
    this.choose(this.boxAt(state.box));
  },

  /** @param {Box} box @returns {string[]} */
  namesOf(box) {
    return box.above ? [...this.namesOf(box.above), siteName(sites[box.site])] : [];
  },

  /** @param {string[]} names Those that lead nowhere are passed over. */
  boxAt(names) {
    return names.reduce((box, name) => box.children.find(child => siteName(sites[child.site]) === name) ?? box, this.root);
  },

  /** @param {number} amount */
  format(amount) {
    return model.weights[this.weight].name === 'bytes' ? formatBytes(amount) : formatDuration(amount);
  },

  /** @param {Box} box */
  describe({site, calls, total, self}) {
    /** @param {number} amount */
    const share = amount => `${this.format(amount)} (${formatShare(amount / (this.root.total || 1))})`;
    const what = this.weight ? ` ${WEIGHTS[model.weights[this.weight].name].meaning}` : '';
    const facts = {[`Total${what}`]: share(total), Self: share(self), [this.sampled ? 'Samples' : 'Calls']: formatCount(calls)};
    return [...describeSite(sites[site], facts), remark(throttleText(sites[site]))];
  },

  /** @param {Box} [box] */
  choose(box) {
    this.chosen = box?.above && box;
    state.box = box ? this.namesOf(box) : [];
    pane.show('flame', this.chosen && [...this.describe(box), functionLink(sites[box.site])], () => this.select());
  },

  /** @param {Box} [box] */
  select(box) {
    this.choose(box);
    for (let outer = this.boxAt(state.focus); this.chosen && !this.contains(outer, box); outer = outer.above) {
      state.focus = this.namesOf(outer.above);
    }
    this.show();
    byId('flames').querySelector('.chosen')?.scrollIntoView({block: 'nearest'});
  },

  /** @param {Box} outer @param {Box} box @returns {boolean} */
  contains(outer, box) {
    return box === outer || (box.depth > outer.depth && this.contains(outer, box.above));
  },

  /** @param {Box} box */
  zoom(box) {
    state.focus = this.namesOf(box);
    tooltip.hide();
    this.select(box);
  },

  // The outermost boxes that the search finds, widest first.
  matches() {
    this.build();
    /** @param {Box} box @returns {Box[]} */
    const under = box => (matches.bySite[box.site] ? [box] : box.children.flatMap(under));
    return under(this.root).sort((a, b) => b.total - a.total);
  },

  matchedShare() {
    const boxes = this.matches(),
      sum = boxes.reduce((total, box) => total + box.total, 0);
    if (boxes.length === 0) return 'No matches';
    return `Matches hold ${formatShare(sum / (this.root.total || 1))} (${this.format(sum)})`;
  },

  /** @param {number} sign */
  next(sign) {
    const boxes = this.matches(),
      at = boxes.indexOf(this.chosen);
    if (boxes.length > 0) this.select(boxes.at(at < 0 ? Math.min(0, sign) : (at + sign) % boxes.length));
  },

  /** @param {string} key @returns {() => void} */
  action(key) {
    const box = this.chosen,
      focus = this.boxAt(state.focus);
    /** @param {(box: Box) => Box} to */
    const move = to => () => this.select(box ? (to(box) ?? box) : focus.above ? focus : focus.children[0]);
    /** @param {number} sign */
    const sideways = sign => move(from => from.above.children[from.above.children.indexOf(from) + sign]);
    return {
      ArrowDown: move(from => from.children[0]),
      ArrowUp: move(from => from.above.above && from.above),
      ArrowLeft: sideways(-1),
      ArrowRight: sideways(1),
      Enter: box && (() => this.zoom(box)),
      Backspace: () => this.zoom(focus.above ?? focus),
      Escape: () => (box ? this.select() : this.zoom(this.root)),
      0: () => this.zoom(this.root),
      Home: () => this.zoom(this.root),
      n: () => this.next(1),
      N: () => this.next(-1),
    }[key];
  },

  showControls() {
    const {name, total} = model.weights[this.weight];
    if (!byId('weights').firstChild) {
      const buttons = model.weights.map((each, weight) => {
        const onclick = () => {
          state.weight = weight ? each.name : '';
          announce('everything');
        };
        return element('button', {onclick}, WEIGHTS[each.name].title);
      });
      byId('weights').replaceChildren(...buttons);
    }
    byId('weights').hidden = model.weights.length === 1;
    for (const [weight, button] of [...byId('weights').children].entries()) button.ariaPressed = String(weight === this.weight);
    byId('flame-reset').disabled = state.focus.length === 0;
    const lost = total - this.root.total,
      waiting = lost > 0 ? 0 : (model.weights.find(each => each.name === 'waits')?.total ?? 0) / total;
    byId('flame-meaning').textContent =
      `Width is ${WEIGHTS[name].meaning}, added up over all goroutines${lost > 0 ? `, less the ${this.format(lost)} of hidden rows` : ''}.` +
      (name === 'time' && waiting > 0.5
        ? ` Waits are ${formatShare(waiting)} of it; ${hasCPUTime() ? 'CPU' : 'Running'} shows the work.`
        : '');
  },

  show() {
    this.build();
    if (String(this.chosen ? this.namesOf(this.chosen) : []) !== String(state.box)) this.choose(this.boxAt(state.box));
    this.showControls();
    const graph = byId('flames'),
      focus = this.boxAt(state.focus),
      width = graph.clientWidth,
      scale = width / (focus.total || 1),
      boxes = new DocumentFragment();
    let depth = 0;
    /** @param {Box} node @param {number} left @param {number} wide @param {string} className */
    const add = (node, left, wide, className) => {
      const site = sites[node.site],
        name = !site ? `all ${this.sampled ? 'samples' : 'calls'}` : wide < 7 * site.short.length ? (site.bare ?? site.short) : site.short;
      const amount = wide > 7 * name.length + 60 && element('span', {}, ` ${this.format(node.total)}`),
        box = element('div', {className}, wide > 28 && name, amount);
      box.classList.toggle('chosen', node === this.chosen);
      box.classList.toggle('match', Boolean(matches.bySite[node.site]));
      box.style.cssText = `left:${left}px;top:${node.depth * FLAME_ROW}px;width:${Math.max(1, wide - 1)}px`;
      if (site) Object.assign(box.style, {background: palette.fill[node.site], color: palette.ink[node.site]});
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
        if (span >= 1 || (this.chosen && this.contains(child, this.chosen))) descend(child, left, span);
        left += span;
      }
    };
    for (let node = focus.above; node; node = node.above) add(node, 0, width, 'above');
    descend(focus, 0, width);
    graph.style.height = `${(depth + 1) * FLAME_ROW}px`;
    graph.replaceChildren(boxes);
    announce('moved');
  },
};
