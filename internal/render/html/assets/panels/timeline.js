// The timeline tab: when to draw, the details of what is chosen, and what the page says of the calls that it lacks.

import {byId, confirmCopy, link} from '../base/dom.js';
import {clamp} from '../base/order.js';
import {formatCount, formatDuration, formatShare, formatTime} from '../base/text.js';
import {codes, model, sites} from '../data/model.js';
import {run} from '../data/run.js';
import {arrows} from '../painters/arrows.js';
import {overview} from '../painters/overview.js';
import {Raster} from '../painters/raster.js';
import {painter} from '../painters/tracks.js';
import {choice} from '../state/choice.js';
import {feed} from '../state/feed.js';
import {guide} from '../state/guide.js';
import {matches} from '../state/matches.js';
import {announce, listen, state} from '../state/state.js';
import {RULER, view} from '../state/view.js';
import {details} from './details.js';
import {pane} from './pane.js';
import {heading, remark} from './pieces.js';

const MAX_SCROLL = 4e6; // pixels; browsers cap an element's height

export const timeline = {
  /** @type {Raster} */
  raster: undefined,
  frame: 0, // the animation frame that is asked for
  /** @type {{name: string, until: number}} The call in the details, if it was still running when the logs reached until. */
  running: undefined,
  outdated: false, // the details are not those of what is loaded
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
    else if (this.running && this.running.until !== model.timeline.end) this.describeAsGrown();
    this.outdated = !selected;
    if (selected || !state.chosen) {
      const isRunning = (run.calls.flags[selected?.call] & codes.outcomeMask) === codes.unfinished;
      this.running = isRunning ? {name: sites[run.calls.site[selected.call]].short, until: model.timeline.end} : undefined;
    }
    view.height = byId('tracks').clientHeight; // in a narrow window the pane takes some of it
    this.redraw();
  },

  describeAsGrown() {
    const content = [
      heading(this.running.name),
      remark('It was running when it was last in view.'),
      link('Show it as it is now', () => guide.goTo(state.chosen)),
    ];
    pane.show('timeline', content, () => choice.select());
  },

  showLoaded() {
    if (feed.frozen) return;
    if (choice.selected && this.outdated) this.describe();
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
    const unrecorded = this.unrecorded(),
      isWhole = unrecorded.length === 0 && feed.current && model.timeline.to >= Math.min(end, view.end);
    byId('detail-count').textContent = [
      model.draft && (read < 1 ? `Reading the log: ${formatShare(read)}. The other tabs follow.` : 'Adding up the other tabs.'),
      missing.length > 0 ? `At this zoom ${missing.join('; ')}. Zoom in for more.` : isWhole && 'Every call in view is here.',
      unrecorded.length > 0 && `Some calls are not in the log: ${unrecorded.join('; ')}.`,
    ]
      .filter(Boolean)
      .join(' ');
  },

  // Why calls in view may have left no event.
  unrecorded() {
    const inView = model.processes.flatMap(process => process.gaps ?? []).filter(gap => gap.start < view.end && gap.end > view.start);
    return [
      inView.some(gap => gap.paused) && 'recording was paused in the shaded time',
      inView.some(gap => !gap.paused) && 'the events of the shaded time were not kept',
      sites.some(site => site.throttled) && 'some functions were throttled',
    ].filter(Boolean);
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
