// The timeline tab: when to draw, what is chosen, and how to get the detail that the page lacks.

import {details} from './details.js';
import {painter} from './draw.js';
import {feed} from './feed.js';
import {legend} from './legend.js';
import {model} from './model.js';
import {overview} from './overview.js';
import {page} from './page.js';
import {pane} from './pane.js';
import {Raster} from './raster.js';
import {isPlaced, run} from './run.js';
import {search} from './search.js';
import {byId, clamp, confirmCopy, formatCount, formatDuration, formatShare, formatTime} from './text.js';
import {ROW, RULER, view} from './view.js';

/** @import {Hit, Thing, WakeUp} from './types.js' */

const MAX_SCROLL = 4e6; // pixels; browsers cap an element's height

export const timeline = {
  /** @type {Thing} */
  selected: undefined,
  /** @type {Hit} Where the selected thing is. It outlasts the part of the run that is loaded. */
  chosen: undefined,
  /** @type {WakeUp} The wait that the selected call ended, if a click on that led here. */
  wakeUp: undefined,
  frozen: false, // what is loaded does not go with the model
  /** @type {Thing} */
  hovered: undefined,
  /** @type {number[]} The two x of a range being dragged out. */
  sweep: undefined,
  /** @type {Raster} */
  raster: undefined,
  frame: 0, // the animation frame that is asked for
  offered: '', // the range of the command on offer

  // The scroll bar's position and reach, and the tracks' position, when they last agreed.
  scrolledTo: -1,
  reach: -1,
  scrolledTop: -1,

  start() {
    this.raster = new Raster(byId('tracks'));
    overview.start();
    new ResizeObserver(() => {
      if (page.tab === 'timeline' && view.width) this.show();
    }).observe(byId('plot'));
    byId('scroll').onscroll = () => {
      const bar = byId('scroll');
      if (bar.scrollTop === this.scrolledTo) return;
      this.scrolledTo = bar.scrollTop;
      view.top = Math.round((view.maxTop * bar.scrollTop) / (bar.scrollHeight - bar.clientHeight || 1));
      this.scrolledTop = view.top;
      this.redraw();
    };
    confirmCopy(byId('copy'), byId('detail-command'));
  },

  /**
   * Zooms to a call or a mark, and chooses it. If the page cannot have it, its time is still shown.
   * @param {Hit} hit
   */
  async goTo(hit) {
    page.open('timeline');
    if (!run.find(hit)) {
      view.frame(hit.start, hit.end ?? hit.start, 0.25);
      await feed.settle();
    }
    const thing = run.find(hit);
    if (!thing) return this.select();
    if (thing.call === undefined) return this.reveal(thing);
    const site = run.calls.site[thing.call];
    if (legend.rank[site] < 0) legend.set([site], 'hidden', false);
    view.frame(run.calls.start[thing.call], run.calls.end[thing.call], 0.25);
    this.reveal(thing);
    await feed.settle();
    if (this.selected) this.scrollTo(this.selected);
  },

  /**
   * Chooses the innermost call that a goroutine was in at a time, and says whether there was one.
   * @param {number | undefined} process Any, if it is not known. @param {number} goroutine @param {number} time
   * @param {boolean} [zoom] To the call that begins then, or else to that one.
   */
  async goToMoment(process, goroutine, time, zoom = false) {
    page.open('timeline');
    const half = (view.end - view.start) / 2;
    if (time < view.start || time > view.end) view.setRange(time - half, time + half);
    await feed.settle();
    // Calls that are too short to be loaded now are there in a narrow window.
    const {threshold} = model.timeline,
      [start, end] = [view.start, view.end];
    if (feed.server && threshold) {
      view.frame(time, time, 0);
      await feed.settle();
      view.setRange(start, end);
    }
    const processes = process === undefined ? [...model.processes.keys()] : [process];
    const begun = processes.map(each => run.findCall(each, goroutine, time, () => true)).find(call => zoom && call !== undefined);
    const track = processes.map(each => run.findTrack(each, goroutine)).find(each => each >= 0);
    const call = begun ?? (track === undefined ? undefined : run.callAt(track, time));
    if (call === undefined) {
      this.redraw();
    } else if (zoom || (feed.server && run.calls.end[call] - run.calls.start[call] < 2 * threshold)) {
      await this.goTo(run.locate({call}));
    } else {
      this.scrollTo({call});
      this.select({call});
    }
    return call !== undefined;
  },

  /** @param {number} wait */
  async goToWaker(wait) {
    const wakeUp = {wait: run.locate({wait}), state: model.timeline.states[run.waits.state[wait]]},
      waker = run.waits.waker[wait];
    this.select({wait});
    if (!waker || !(await this.goToMoment(wakeUp.wait.process, waker, wakeUp.wait.end))) return;
    this.wakeUp = wakeUp;
    this.describe();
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
    page.moved();
    if (page.tab !== 'timeline' || this.frozen) return;
    feed.settle();
    if (feed.server) this.sayWhatIsLoaded();
    else this.offerDetail();
    view.width = byId('tracks').clientWidth;
    view.height = byId('tracks').clientHeight;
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
    Object.assign(this, {selected: thing, chosen: run.locate(thing), wakeUp: undefined});
    if (thing) this.describe();
    else pane.show('timeline');
    this.redraw();
  },

  describe() {
    if (this.selected) pane.show('timeline', [this.wakeUp && details.wakeUp(this.wakeUp), ...details.describe(this.selected, true)]);
    this.redraw();
  },

  /**
   * Chooses what an address names, and leaves the range alone.
   * @param {Hit} hit
   */
  restore(hit) {
    const thing = run.find(hit),
      known = this.chosen?.start === hit.start && this.chosen.goroutine === hit.goroutine;
    if (thing && !known) this.scrollTo(thing);
    if (thing || !known) this.select(thing);
    this.chosen ??= feed.server && hit;
  },

  // Finds the chosen thing among what has just been loaded. If it is not there, its details stay.
  reattach() {
    Object.assign(this, {hovered: undefined, selected: this.chosen && run.find(this.chosen)});
    if (this.frozen || !this.raster) return;
    if (this.selected && !pane.contents.timeline) this.describe();
    overview.stale ||= search.active;
    search.report();
    this.redraw();
  },

  /**
   * Chooses a call or a mark, and does whatever it takes to make it plain to see.
   * @param {Thing} thing
   */
  reveal(thing) {
    const {track, start, end} = run.place(thing);
    if (page.tab !== 'timeline') page.open('timeline');
    const width = (end - start) * view.scale,
      half = (view.end - view.start) / 2;
    const room = thing.call === undefined ? this.roomAround(track, start) : Infinity;
    if (thing.call !== undefined && (width < 24 || width > view.plotWidth)) view.frame(start, end, width < 24 ? 1.5 : 0.1);
    else if (room * view.scale < 12) view.frame(start - room, start + room, 4);
    else if (start < view.start || end > view.end) view.setRange((start + end) / 2 - half, (start + end) / 2 + half);
    this.select(thing);
    this.scrollTo(thing);
  },

  /**
   * Expands, unfolds and scrolls until a thing's row is in sight.
   * @param {Thing} thing
   */
  scrollTo(thing) {
    if (!isPlaced(thing)) return;
    const {track, level} = run.place(thing);
    view.setOpen(run.groupOf(track), true);
    view.arrange();
    if (level >= view.rowsShown(track)) {
      view.unfolded.add(track);
      view.arrange();
    }
    view.height = byId('tracks').clientHeight;
    const y = view.rowY(track, level);
    if (y < RULER || y + 2 * ROW > view.height) view.pan(0, y - view.height / 2);
    view.anchor = Math.max(RULER, view.rowY(track, level));
    this.redraw();
  },

  /**
   * The time to the nearest other mark on a track.
   * @param {number} track @param {number} time
   */
  roomAround(track, time) {
    const [from, to] = run.marksBetween(track, time, time),
      {first, time: times} = run.marks;
    return Math.min(from > first[track] ? time - times[from - 1] : Infinity, to < first[track + 1] ? times[to] - time : Infinity);
  },

  sayWhatIsLoaded() {
    const {threshold, sampled, stops, start, end} = model.timeline,
      read = (overview.whole.to - start) / (end - start || 1);
    byId('detail').hidden = false;
    byId('detail-command').hidden = byId('copy').hidden = true;
    const missing = [
      threshold > 0 && `calls and waits under ${formatDuration(threshold)} are previews, and there are no arrows`,
      sampled && 'only some messages are drawn',
      stops.kept < stops.of && 'the collector is not drawn',
    ].filter(Boolean);
    byId('detail-count').textContent = [
      model.draft && (read < 1 ? `Reading the log: ${formatShare(read)}. The other tabs follow.` : 'Adding up the other tabs.'),
      missing.length > 0 ? `At this zoom ${missing.join('; ')}. Zoom in for more.` : 'Every call in view is here.',
    ]
      .filter(Boolean)
      .join(' ');
  },

  offerDetail() {
    const {calls, messages, arrowEnds, whole} = model.timeline;
    const range = `${view.start} ${view.end}`;
    if ([calls, messages, arrowEnds].every(({kept, of}) => kept === of) || range === this.offered) return;
    this.offered = range;
    const step = 10 ** Math.max(0, Math.floor(Math.log10((view.end - view.start) / 100)));
    const last = model.to || Infinity,
      from = clamp(Math.floor(view.start / step) * step, model.from, last - 1),
      to = clamp(Math.ceil(view.end / step) * step, from + step, last);
    const count = run.countBetween(from, to),
      spell = /** @param {number} time */ time => formatTime(time, step, to).replace('µ', 'u');
    // The estimate may be low, and -all costs nothing where it is not needed.
    const all = count > whole / 2 || messages.kept < messages.of || arrowEnds.kept < arrowEnds.of;
    byId('detail').hidden = false;
    byId('detail-count').textContent =
      count > whole
        ? `About ${formatCount(Number(count.toPrecision(2)))} calls are in view: zoom in for a smaller page. Full detail:`
        : 'For this range in full detail:';
    byId('fleeting').hidden = !model.fleeting;
    byId('detail-command').textContent =
      `instrument report -from ${spell(from)} -to ${spell(to)}${all ? ' -all' : ''} -o detail.html ${model.arguments}`;
  },
};
