// The mouse, the keyboard and the toolbar.

import {arrows} from './arrows.js';
import {critical} from './critical.js';
import {details, tooltip} from './details.js';
import {flame} from './flame.js';
import {gaps} from './gaps.js';
import {thingAt} from './hit.js';
import {page} from './page.js';
import {run} from './run.js';
import {search} from './search.js';
import {byId, clamp} from './text.js';
import {timeline} from './timeline.js';
import {GUTTER, ROW, RULER, view} from './view.js';

/** @import {Thing} from './types.js' */

/**
 * Follows a pointer until it is released, and then says whether it moved.
 * @param {HTMLElement} target @param {PointerEvent} down @param {(event: PointerEvent) => void} move @param {(moved: boolean) => void} release
 */
export function drag(target, down, move, release) {
  if (down.button !== 0) return;
  let moved = false;
  const listening = new AbortController(),
    options = {signal: listening.signal};
  target.setPointerCapture(down.pointerId);
  target.addEventListener(
    'pointermove',
    event => {
      moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3;
      if (moved) move(event);
    },
    options,
  );
  target.addEventListener(
    'lostpointercapture',
    () => {
      listening.abort();
      release(moved);
    },
    options,
  );
}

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
    /** @param {string} id @param {(button: HTMLElement) => void} action */
    const click = (id, action) =>
      byId(id).addEventListener('click', () => {
        action(byId(id));
        timeline.redraw();
      });
    click('zoom-in', () => view.zoom(0.5));
    click('zoom-out', () => view.zoom(2));
    click('fit', () => view.fit());
    click('arrows', button => {
      arrows.shown = !arrows.shown;
      button.ariaPressed = String(arrows.shown);
    });
    click('toggle-legend', button => {
      button.ariaPressed = String(button.ariaPressed === 'false');
      page.refresh();
    });
    click('follow', button => {
      button.ariaPressed = String(button.ariaPressed === 'false');
    });
    const grip = byId('gutter-grip');
    /** @param {number} width */
    const widen = width => {
      view.setGutter(width);
      byId('timeline-panel').style.setProperty('--gutter', `${GUTTER}px`);
      timeline.show();
    };
    grip.onpointerdown = down =>
      drag(
        grip,
        down,
        event => widen(event.clientX),
        () => {},
      );
    grip.onkeydown = event => {
      const step = {ArrowLeft: -40, ArrowRight: 40}[event.key];
      if (step) widen(GUTTER + step);
    };
  },

  /** @param {WheelEvent} event */
  wheel(event) {
    event.preventDefault();
    const unit = event.deltaMode ? ROW : 1,
      dx = event.deltaX * unit,
      dy = event.deltaY * unit;
    view.anchor = Math.max(RULER, event.offsetY);
    if (event.shiftKey || event.offsetX < GUTTER) view.pan(0, dy || dx);
    else if (Math.abs(dx) > Math.abs(dy)) view.pan(dx, 0);
    else view.zoom(Math.exp(clamp(dy * (event.ctrlKey ? 0.01 : 0.003), -0.7, 0.7)), event.offsetX);
    this.leave();
  },

  /** @param {PointerEvent} down */
  press(down) {
    const sweeps = down.offsetX >= GUTTER && (down.shiftKey || down.offsetY < RULER);
    let last = down;
    view.anchor = Math.max(RULER, down.offsetY);
    drag(
      byId('tracks'),
      down,
      event => {
        if (sweeps) timeline.sweep = [down.offsetX, clamp(event.offsetX, GUTTER, view.width)];
        else view.pan(last.clientX - event.clientX, last.clientY - event.clientY);
        last = event;
        this.leave();
      },
      moved => {
        if (timeline.sweep) view.setRange(view.time(Math.min(...timeline.sweep)), view.time(Math.max(...timeline.sweep)));
        timeline.sweep = undefined;
        if (!moved) this.click(thingAt(down.offsetX, down.offsetY));
        timeline.redraw();
      },
    );
  },

  /** @param {Thing} thing */
  click(thing) {
    if (thing?.wait !== undefined) return timeline.goToWaker(thing.wait);
    if (thing?.slot === undefined) return timeline.select(thing);
    if (!this.toggles(thing) && !thing.shares) return timeline.select(thing);
    const {group, track} = view.contents(thing.slot);
    if (track === undefined) view.setOpen(group, Boolean(thing.shares) || !group.open);
    else if (this.toggles(thing) && !view.unfolded.delete(track)) view.unfolded.add(track);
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
      timeline.reveal(thing);
    }
    this.leave();
  },

  /** @param {PointerEvent} event */
  hover(event) {
    const thing = thingAt(event.offsetX, event.offsetY),
      before = timeline.hovered;
    this.pointerX = event.offsetX >= GUTTER ? event.offsetX : undefined;
    timeline.hovered = thing;
    byId('tracks').style.cursor =
      event.offsetY < RULER ? 'col-resize' : thing && (this.toggles(thing) || run.waits.waker[thing.wait]) ? 'pointer' : '';
    const content = thing ? details.describe(thing) : gaps.describeAt(event.offsetX, event.offsetY);
    if (content) tooltip.show(event, content);
    else tooltip.hide();
    if (thing?.call !== before?.call || thing?.mark !== before?.mark || thing?.wait !== before?.wait) timeline.redraw();
  },

  leave() {
    timeline.hovered = undefined;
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
    if (event.key === '?' && !byId('toolbar').hidden) return void byId('help').togglePopover();
    if (event.key === '/' && !byId('toolbar').hidden) {
      event.preventDefault();
      byId('query').focus();
      return byId('query').select();
    }
    const action = page.tab === 'timeline' ? this.action(event.key) : page.tab === 'flame' && flame.action(event.key);
    if (!action) return;
    event.preventDefault();
    action();
    this.leave();
  },

  /** @param {string} key */
  action(key) {
    const pivot = byId('tracks').matches(':hover') ? this.pointerX : undefined,
      stride = view.plotWidth / 8;
    switch (key) {
      case 'w':
      case 'W':
      case '+':
      case '=':
        return () => view.zoom(2 / 3, pivot);
      case 's':
      case 'S':
      case '-':
        return () => view.zoom(3 / 2, pivot);
      case 'a':
      case 'A':
      case 'ArrowLeft':
        return () => view.pan(-stride, 0);
      case 'd':
      case 'D':
      case 'ArrowRight':
        return () => view.pan(stride, 0);
      case 'ArrowUp':
        return () => view.pan(0, -3 * ROW);
      case 'ArrowDown':
        return () => view.pan(0, 3 * ROW);
      case 'PageUp':
        return () => view.pan(0, RULER - view.height);
      case 'PageDown':
        return () => view.pan(0, view.height - RULER);
      case '0':
      case 'Home':
        return () => view.fit();
      case 'f':
      case 'F':
        return () => this.zoomTo(timeline.selected);
      case 'n':
        return () => search.step(1);
      case 'N':
        return () => search.step(-1);
      case 'Escape':
        return () => (critical.call ? critical.light() : timeline.select());
    }
  },
};
