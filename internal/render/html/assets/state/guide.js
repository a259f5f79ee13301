// Taking the user to a call, a mark or a moment: loading it, choosing it, and moving the view until it is in sight.

import {model} from '../data/model.js';
import {isPlaced, run} from '../data/run.js';
import {categories} from './categories.js';
import {choice} from './choice.js';
import {feed} from './feed.js';
import {announce, openTab, state} from './state.js';
import {ROW, RULER, trackKey, view} from './view.js';

/** @import {Hit, Thing} from '../data/types.js' */

const LEAST_WIDTH = 3; // pixels, of a bar that can be seen without zooming

export const guide = {
  /**
   * Zooms to a call or a mark, and chooses it. If the page cannot have it, its time is still shown.
   * @param {Hit} hit
   */
  async goTo(hit) {
    openTab('timeline');
    if (!run.find(hit)) {
      view.frame(hit.start, hit.end ?? hit.start, 0.25);
      await feed.settle();
    }
    const thing = run.find(hit);
    if (!thing) return choice.select();
    if (thing.call !== undefined) {
      const site = run.calls.site[thing.call];
      if (categories.rank[site] < 0) categories.set([site], 'hidden', false);
      view.frame(run.calls.start[thing.call], run.calls.end[thing.call], 0.25);
    }
    this.reveal(thing);
    await feed.settle();
    if (choice.selected) this.scrollTo(choice.selected);
  },

  /**
   * Chooses the innermost call that a goroutine was in at a time, and says whether there was one.
   * @param {number | undefined} process Any, if it is not known. @param {number} goroutine @param {number} time
   * @param {boolean} [zoom] To the call that begins then, or else to that one.
   */
  async goToMoment(process, goroutine, time, zoom = false) {
    openTab('timeline');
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
      announce('view');
      return false;
    }
    const hit = run.locate({call}),
      length = hit.end - hit.start;
    if (!zoom && length * view.scale >= LEAST_WIDTH && !(feed.server && length < 2 * threshold)) {
      // The view's own part of the run has other tracks, and the details take room, so the scrolling comes last.
      choice.select({call});
      await feed.settle();
      if (choice.selected) {
        this.scrollTo(choice.selected);
        return true;
      }
    }
    await this.goTo(hit);
    return true;
  },

  /** @param {number} wait */
  async goToWaker(wait) {
    const wakeUp = {wait: run.locate({wait}), state: model.timeline.states[run.waits.state[wait]]},
      waker = run.waits.waker[wait];
    choice.select({wait});
    if (!waker || !(await this.goToMoment(wakeUp.wait.process, waker, wakeUp.wait.end))) return;
    choice.wakeUp = wakeUp;
    announce('choice');
  },

  /**
   * Chooses what an address names, and leaves the range alone.
   * @param {Hit} hit
   */
  restore(hit) {
    const thing = run.find(hit),
      known = state.chosen?.start === hit.start && state.chosen.goroutine === hit.goroutine;
    if (thing && !known) this.scrollTo(thing);
    if (thing || !known) choice.select(thing);
    state.chosen ??= feed.server && hit;
    if (state.chosen) state.chosen.stamp = hit.stamp;
  },

  /**
   * Chooses a call or a mark, and does whatever it takes to make it plain to see.
   * @param {Thing} thing
   */
  reveal(thing) {
    const {track, start, end} = run.place(thing);
    if (state.tab !== 'timeline') openTab('timeline');
    const width = (end - start) * view.scale,
      half = (view.end - view.start) / 2;
    const room = thing.call === undefined ? this.roomAround(track, start) : Infinity;
    if (thing.call !== undefined && (width < 24 || width > view.plotWidth)) view.frame(start, end, width < 24 ? 1.5 : 0.1);
    else if (room * view.scale < 12) view.frame(start - room, start + room, 4);
    else if (start < view.start || end > view.end) view.setRange((start + end) / 2 - half, (start + end) / 2 + half);
    choice.select(thing);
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
      state.unfolded.add(trackKey(track));
      view.arrange();
    }
    const y = view.rowY(track, level);
    if (y < RULER || y + 2 * ROW > view.height) view.pan(0, y - view.height / 2);
    view.anchor = Math.max(RULER, view.rowY(track, level));
    announce('view');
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
};
