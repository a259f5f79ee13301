// The mouse on the timeline and its overview, and the keyboard.

import {byId, drag, startGrip} from '../base/dom.js';
import {clamp} from '../base/order.js';
import {run} from '../data/run.js';
import {thingAt} from '../painters/hit.js';
import {choice} from '../state/choice.js';
import {critical} from '../state/critical.js';
import {guide} from '../state/guide.js';
import {search} from '../state/search.js';
import {state} from '../state/state.js';
import {ROW, RULER, trackKey, view} from '../state/view.js';
import {details} from './details.js';
import {flame} from './flame.js';
import {hasToolbar} from './tabs.js';
import {timeline} from './timeline.js';
import {tooltip} from './tooltip.js';

/** @import {Thing} from '../data/types.js' */

export const controls = {
  /** @type {number} Where the keys zoom about. */
  pointerX: undefined,

  start() {
    const canvas = byId('tracks');
    canvas.addEventListener('wheel', event => this.wheel(event), {passive: false});
    canvas.onpointerdown = event => this.press(event);
    canvas.onpointermove = event => {
      if (!event.buttons) this.hover(event);
    };
    canvas.onpointerleave = () => this.leave();
    canvas.ondblclick = event => this.zoomTo(thingAt(event.offsetX, event.offsetY));
    document.addEventListener('keydown', event => this.key(event));
    this.startOverview();
    /** @param {number} width */
    const widen = width => {
      view.setGutter(width);
      byId('timeline-panel').style.setProperty('--gutter', `${view.gutter}px`);
      timeline.show();
    };
    startGrip(byId('gutter-grip'), () => view.gutter, widen);
  },

  startOverview() {
    const canvas = byId('overview');
    /** @param {PointerEvent} event */
    const timeAt = event => view.limits[0] + (event.offsetX / canvas.clientWidth) * (view.limits[1] - view.limits[0]);
    canvas.onpointerdown = down => {
      const from = timeAt(down),
        {start, end} = view;
      const moves = from >= start && from <= end && end - start < (view.limits[1] - view.limits[0]) * 0.99;
      /** @param {PointerEvent} event */
      const move = event => {
        const to = timeAt(event);
        if (moves) view.setRange(start + to - from, end + to - from);
        else view.setRange(Math.min(from, to), Math.max(from, to));
        timeline.redraw();
      };
      drag(canvas, down, move, moved => {
        if (!moved) view.setRange(from - (end - start) / 2, from + (end - start) / 2);
        timeline.redraw();
      });
    };
  },

  /** @param {WheelEvent} event */
  wheel(event) {
    event.preventDefault();
    const unit = event.deltaMode ? ROW : 1,
      dx = event.deltaX * unit,
      dy = event.deltaY * unit;
    view.anchor = Math.max(RULER, event.offsetY);
    if (event.shiftKey || event.offsetX < view.gutter) view.pan(0, dy || dx);
    else if (Math.abs(dx) > Math.abs(dy)) view.pan(dx, 0);
    else view.zoom(Math.exp(clamp(dy * (event.ctrlKey ? 0.01 : 0.003), -0.7, 0.7)), event.offsetX);
    this.leave();
  },

  /** @param {PointerEvent} down */
  press(down) {
    const sweeps = down.offsetX >= view.gutter && (down.shiftKey || down.offsetY < RULER);
    let last = down;
    view.anchor = Math.max(RULER, down.offsetY);
    /** @param {PointerEvent} event */
    const move = event => {
      if (sweeps) choice.sweep = [down.offsetX, clamp(event.offsetX, view.gutter, view.width)];
      else view.pan(last.clientX - event.clientX, last.clientY - event.clientY);
      last = event;
      this.leave();
    };
    drag(byId('tracks'), down, move, moved => {
      if (choice.sweep) view.setRange(view.time(Math.min(...choice.sweep)), view.time(Math.max(...choice.sweep)));
      choice.sweep = undefined;
      if (!moved) this.click(thingAt(down.offsetX, down.offsetY));
      timeline.redraw();
    });
  },

  /** @param {Thing} thing */
  click(thing) {
    if (thing?.wait !== undefined) return guide.goToWaker(thing.wait);
    if (thing?.slot === undefined) return choice.select(thing);
    if (!this.toggles(thing) && !thing.shares) return choice.select(thing);
    const {group, track} = view.contents(thing.slot);
    if (track === undefined) view.setOpen(group, Boolean(thing.shares) || !group.open);
    else if (this.toggles(thing) && !state.unfolded.delete(trackKey(track))) state.unfolded.add(trackKey(track));
    view.arrange();
    if (view.y(thing.slot) < RULER && this.toggles(thing)) view.pan(0, view.y(thing.slot) - RULER);
    this.leave();
  },

  /**
   * Whether a click expands or collapses something.
   * @param {Thing} thing
   */
  toggles({slot, shares}) {
    const track = view.slots[slot];
    return track < 0 || (track >= 0 && !shares && view.folds(track));
  },

  /** @param {Thing} thing */
  zoomTo(thing) {
    if (!thing) return;
    if (thing.shares) {
      view.frame(thing.start, thing.end, 2);
    } else if (thing.slot !== undefined) {
      const {from, to} = view.contents(thing.slot);
      const [start, end] = run.extent(from, to);
      view.frame(start, end, 0.02);
    } else if (thing.mark === undefined) {
      const {start, end} = thing.cycle ?? run.place(thing);
      view.frame(start, end, 0.05);
    } else {
      guide.reveal(thing);
    }
    this.leave();
  },

  /** @param {PointerEvent} event */
  hover(event) {
    const thing = thingAt(event.offsetX, event.offsetY),
      before = choice.hovered;
    this.pointerX = event.offsetX >= view.gutter ? event.offsetX : undefined;
    choice.hovered = thing;
    byId('tracks').style.cursor =
      event.offsetY < RULER ? 'col-resize' : thing && (this.toggles(thing) || run.waits.waker[thing.wait]) ? 'pointer' : '';
    const content = thing ? details.describe(thing) : details.gapAt(event.offsetX, event.offsetY);
    if (content) tooltip.show(event, content);
    else tooltip.hide();
    if (thing?.call !== before?.call || thing?.mark !== before?.mark || thing?.wait !== before?.wait) timeline.redraw();
  },

  leave() {
    choice.hovered = undefined;
    tooltip.hide();
    timeline.redraw();
  },

  /** @param {KeyboardEvent} event */
  key(event) {
    const target = /** @type {HTMLInputElement} */ (event.target);
    if (event.ctrlKey || event.metaKey || event.altKey || target.type === 'search') return;
    if (event.key === 'Escape' && byId('help').matches(':popover-open')) return byId('help').hidePopover();
    // These keys scroll the pane, move a grip or press a button, if that has the focus.
    if (/^(Arrow|Page|Home|End)/.test(event.key) && target.closest('#selection, #legend, .grip')) return;
    if (event.key === 'Enter' && target.closest('button, a, th')) return;
    if (event.key === '?' && hasToolbar()) return void byId('help').togglePopover();
    if (event.key.toLowerCase() === 'c' && byId('copy-details').checkVisibility()) return byId('copy-details').click();
    if (event.key === '/' && hasToolbar()) {
      event.preventDefault();
      byId('query').focus();
      return byId('query').select();
    }
    const action = state.tab === 'timeline' ? this.action(event.key) : state.tab === 'flame' && flame.action(event.key);
    if (!action) return;
    event.preventDefault();
    action();
    this.leave();
  },

  /** @param {string} key */
  action(key) {
    const pivot = byId('tracks').matches(':hover') ? this.pointerX : undefined,
      stride = view.plotWidth / 8;
    /** @type {[string[], () => unknown][]} */
    const actions = [
      [['w', 'W', '+', '='], () => view.zoom(2 / 3, pivot)],
      [['s', 'S', '-'], () => view.zoom(3 / 2, pivot)],
      [['a', 'A', 'ArrowLeft'], () => view.pan(-stride, 0)],
      [['d', 'D', 'ArrowRight'], () => view.pan(stride, 0)],
      [['ArrowUp'], () => view.pan(0, -3 * ROW)],
      [['ArrowDown'], () => view.pan(0, 3 * ROW)],
      [['PageUp'], () => view.pan(0, RULER - view.height)],
      [['PageDown'], () => view.pan(0, view.height - RULER)],
      [['0', 'Home'], () => view.fit()],
      [['f', 'F'], () => this.zoomTo(choice.selected)],
      [['n'], () => search.next(1)],
      [['N'], () => search.next(-1)],
      [['Escape'], () => (state.path ? critical.light() : choice.select())],
    ];
    return actions.find(([keys]) => keys.includes(key))?.[1];
  },
};
