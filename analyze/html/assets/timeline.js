// The timeline tab: when to draw, what is chosen, and how to get the detail that the page lacks.

import {details} from './details.js';
import {painter} from './draw.js';
import {legend} from './legend.js';
import {model, sites} from './model.js';
import {overview} from './overview.js';
import {page} from './page.js';
import {Raster} from './raster.js';
import {run} from './run.js';
import {byId, element, formatCount, formatTime, present} from './text.js';
import {FOLDED_ROWS, ROW, RULER, view} from './view.js';

/** @import {Thing} from './types.js' */

const MAX_SCROLL = 4e6; // pixels; browsers cap an element's height

export const timeline = {
  /** @type {Thing} */
  selected: undefined,
  /** @type {Thing} */
  hovered: undefined,
  /** @type {number[]} The two x of a range being dragged out. */
  sweep: undefined,
  /** @type {Raster} */
  raster: undefined,
  frame: 0, // the animation frame that is asked for
  offered: '', // the range of the command on offer

  // The scroll bar's position and reach, and the lanes' position, when they last agreed.
  scrolledTo: -1,
  reach: -1,
  scrolledTop: -1,

  start() {
    this.raster = new Raster(byId('lanes'));
    painter.start();
    view.begin();
    overview.start();
    new ResizeObserver(() => {
      if (page.tab === 'timeline') this.show();
    }).observe(byId('plot'));
    byId('scroll').onscroll = () => {
      const bar = byId('scroll');
      if (bar.scrollTop === this.scrolledTo) return;
      this.scrolledTo = bar.scrollTop;
      view.top = Math.round((view.maxTop * bar.scrollTop) / (bar.scrollHeight - bar.clientHeight || 1));
      this.scrolledTop = view.top;
      this.redraw();
    };
    byId('unselect').onclick = () => this.select();
    for (const cell of /** @type {NodeListOf<HTMLTableCellElement>} */ (document.querySelectorAll('td.time[data-value]'))) {
      const onclick = () => this.revealRow(cell);
      cell.replaceChildren(element('button', {className: 'link', title: 'Show this on the timeline', onclick}, cell.textContent));
    }
  },

  /**
   * Goes to the time in a table's cell, and to the call that begins then on the goroutine that its row names.
   * @param {HTMLTableCellElement} cell
   */
  revealRow(cell) {
    const column = [...cell.closest('table').tHead.rows[0].cells].findIndex(each => each.textContent === 'goroutine');
    const time = Number(cell.dataset.value),
      id = Number(cell.closest('tr').cells[column]?.dataset.value);
    const call = model.processes.map((_, process) => run.findCall(process, id, time, () => true)).find(each => each !== undefined);
    if (call !== undefined) return this.zoomToCall(call);
    const half = Math.min(view.end - view.start, (view.limits[1] - view.limits[0]) / 20) / 2;
    view.setRange(time - half, time + half);
    page.open('timeline');
  },

  /** @param {number} call */
  zoomToCall(call) {
    legend.set([run.calls.site[call]], 'hidden', false);
    view.frame(run.calls.start[call], run.calls.end[call], 0.25);
    this.reveal({call});
  },

  show() {
    overview.stale = true;
    this.draw();
  },

  redraw() {
    this.frame ||= requestAnimationFrame(() => this.draw());
  },

  draw() {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    if (page.tab !== 'timeline') return;
    this.offerDetail();
    view.width = byId('lanes').clientWidth;
    view.height = byId('lanes').clientHeight;
    view.follow();
    view.top = Math.min(view.top, view.maxTop);
    painter.draw(this.raster);
    overview.draw();
    const bar = byId('scroll'),
      reach = Math.min(view.maxTop, MAX_SCROLL);
    bar.hidden = reach === 0;
    bar.querySelector('div').style.height = `${view.height - RULER + reach}px`;
    if (view.top === this.scrolledTop && reach === this.reach) return;
    bar.scrollTop = (reach * view.top) / (view.maxTop || 1);
    Object.assign(this, {scrolledTo: bar.scrollTop, scrolledTop: view.top, reach});
  },

  /** @param {Thing} [thing] */
  select(thing) {
    this.selected = thing;
    byId('selection').hidden = !thing;
    if (thing) byId('selected').replaceChildren(...present(details.describe(thing, true)));
    this.redraw();
  },

  /**
   * Chooses a call or a mark, and does whatever it takes to make it plain to see.
   * @param {Thing} thing
   */
  reveal(thing) {
    const {lane, level, start, end} = run.place(thing);
    if (page.tab !== 'timeline') page.open('timeline');
    run.groupOf(lane).open = true;
    if (level >= FOLDED_ROWS) view.unfolded.add(lane);
    const width = (end - start) * view.scale,
      half = (view.end - view.start) / 2;
    const room = thing.call === undefined ? this.roomAround(lane, start) : Infinity;
    if (thing.call !== undefined && (width < 24 || width > view.plotWidth)) view.frame(start, end, width < 24 ? 1.5 : 0.1);
    else if (room * view.scale < 12) view.frame(start - room, start + room, 4);
    else if (start < view.start || end > view.end) view.setRange((start + end) / 2 - half, (start + end) / 2 + half);
    view.arrange();
    const y = view.rowY(lane, level);
    if (y < RULER || y + 2 * ROW > view.height) view.pan(0, y - view.height / 2);
    this.select(thing);
  },

  /**
   * The time to the nearest other mark on a lane.
   * @param {number} lane @param {number} time
   */
  roomAround(lane, time) {
    const [from, to] = run.marksBetween(lane, time, time),
      {first, time: times} = run.marks;
    return Math.min(from > first[lane] ? time - times[from - 1] : Infinity, to < first[lane + 1] ? times[to] - time : Infinity);
  },

  /**
   * Goes to the call that a function's maximum is of. If a filter hid it, its time is still shown.
   * @param {number} site
   */
  revealLongest(site) {
    const {process, goroutine, start_ns: start, end_ns: end} = sites[site].longest;
    const call = run.findCall(process, goroutine, start, each => run.calls.site[each] === site && run.calls.end[each] === end);
    if (call !== undefined) return this.zoomToCall(call);
    view.frame(start, end, 0.25);
    this.select();
    page.open('timeline');
  },

  offerDetail() {
    const {calls, messages, arrowEnds, whole} = model.timeline;
    const range = `${view.start} ${view.end}`;
    if ([calls, messages, arrowEnds].every(({kept, of}) => kept === of) || range === this.offered) return;
    this.offered = range;
    const step = 10 ** Math.max(0, Math.floor(Math.log10((view.end - view.start) / 100)));
    const from = Math.max(model.from, Math.floor(view.start / step) * step),
      to = Math.min(model.to || Infinity, Math.ceil(view.end / step) * step);
    const count = run.countBetween(from, to),
      spell = /** @param {number} time */ time => formatTime(time, step, to).replace('µ', 'u');
    // The estimate may be low, and -all costs nothing where it is not needed.
    const all = count > whole / 2 || messages.kept < messages.of || arrowEnds.kept < arrowEnds.of;
    byId('detail').hidden = false;
    byId('detail-count').textContent =
      count > whole
        ? `About ${formatCount(Number(count.toPrecision(2)))} calls are in view: zoom in for a smaller page. Full detail:`
        : 'For this range in full detail:';
    byId('detail-command').textContent =
      `instrument report -from ${spell(from)} -to ${spell(to)}${all ? ' -all' : ''} -o detail.html ${model.arguments}`;
  },
};
