// The timeline tab: when to draw, the details of what is chosen, and what the page says of the calls that it lacks.

import {byId, confirmCopy} from '../base/dom.js';
import {clamp} from '../base/order.js';
import {formatCount, formatDuration, formatShare, formatTime} from '../base/text.js';
import {model} from '../data/model.js';
import {run} from '../data/run.js';
import {arrows} from '../painters/arrows.js';
import {overview} from '../painters/overview.js';
import {Raster} from '../painters/raster.js';
import {painter} from '../painters/tracks.js';
import {choice} from '../state/choice.js';
import {feed} from '../state/feed.js';
import {matches} from '../state/matches.js';
import {announce, listen, state} from '../state/state.js';
import {RULER, view} from '../state/view.js';
import {details} from './details.js';
import {pane} from './pane.js';

const MAX_SCROLL = 4e6; // pixels; browsers cap an element's height

export const timeline = {
  /** @type {Raster} */
  raster: undefined,
  frame: 0, // the animation frame that is asked for
  offered: '', // the range of the command on offer

  // The scroll bar's position and reach, and the state's top, when they were last made to agree.
  scrolledTo: -1,
  reach: -1,
  scrolledTop: -1,

  start() {
    this.raster = new Raster(byId('tracks'));
    overview.raster = new Raster(byId('overview'));
    listen('view', () => this.redraw());
    listen('choice', () => this.describe());
    listen('loaded', () => this.showLoaded());
    listen('progress', () => byId('plot').setAttribute('aria-busy', String(Boolean(feed.loading))));
    new ResizeObserver(() => {
      if (state.tab === 'timeline' && view.width) this.show();
    }).observe(byId('plot'));
    byId('scroll').onscroll = () => {
      const bar = byId('scroll');
      if (bar.scrollTop === this.scrolledTo) return;
      this.scrolledTo = bar.scrollTop;
      state.top = Math.round((view.maxTop * bar.scrollTop) / (bar.scrollHeight - bar.clientHeight || 1));
      this.scrolledTop = state.top;
      this.redraw();
    };
    confirmCopy(byId('copy'), byId('detail-command'));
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
    announce('moved');
    if (state.tab !== 'timeline' || feed.frozen) return;
    feed.settle();
    if (feed.server) this.sayWhatIsLoaded();
    else this.offerDetail();
    view.width = byId('tracks').clientWidth;
    view.height = byId('tracks').clientHeight;
    view.follow();
    state.top = Math.min(state.top, view.maxTop);
    painter.draw(this.raster);
    overview.draw();
    byId('crowded').hidden = !(state.arrows && arrows.crowded);
    const bar = byId('scroll'),
      reach = Math.min(view.maxTop, MAX_SCROLL);
    bar.hidden = reach === 0;
    bar.querySelector('div').style.height = `${view.height - RULER + reach}px`;
    if (state.top === this.scrolledTop && reach === this.reach) return;
    bar.scrollTop = (reach * state.top) / (view.maxTop || 1);
    Object.assign(this, {scrolledTo: bar.scrollTop, scrolledTop: state.top, reach});
  },

  // The details of a chosen thing stay while the part of the run that holds it is not loaded.
  describe() {
    const {selected, wakeUp} = choice;
    if (selected) pane.show('timeline', [wakeUp && details.wakeUp(wakeUp), ...details.describe(selected, true)], () => choice.select());
    else if (!state.chosen) pane.show('timeline');
    view.height = byId('tracks').clientHeight; // in a narrow window the pane takes some of it
    this.redraw();
  },

  showLoaded() {
    if (feed.frozen) return;
    if (choice.selected && !pane.contents.timeline?.content) this.describe();
    overview.stale ||= matches.active;
    this.redraw();
  },

  sayWhatIsLoaded() {
    const {threshold, sampled, stops, start, end} = model.timeline,
      read = (feed.whole.to - start) / (end - start || 1);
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
    const precision = 10 ** Math.max(0, Math.floor(Math.log10((view.end - view.start) / 100)));
    const last = model.to || Infinity,
      from = clamp(Math.floor(view.start / precision) * precision, model.from, last - 1),
      to = clamp(Math.ceil(view.end / precision) * precision, from + precision, last);
    const count = run.countBetween(from, to),
      spell = /** @param {number} time */ time => formatTime(time, precision, to).replace('µ', 'u');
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
