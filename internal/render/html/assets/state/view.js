// Where on the canvas each time and each track is, given the state's range, scroll and expanded groups.

import {clamp, lowerBound, sortedBy} from '../base/order.js';
import {digest} from '../base/text.js';
import {codes, model} from '../data/model.js';
import {run} from '../data/run.js';
import {state} from './state.js';

/** @import {Group} from '../data/types.js' */

export const RULER = 24;
export const ROW = 19;
export const PAD = 5;
export const STRIP = 13; // for states
export const FOLDED_ROWS = 24; // of a track, until it is unfolded
const GROUP_ROWS = 120; // shared by the tracks that a large group lists,
const LEAST_ROWS = 2; // down to so many each
const SUMMARY_ROWS = 6; // of a collapsed group
const OPEN_TRACKS = 12; // groups begin expanded while the run has no more tracks than this
const SLIVER = 8; // pixels
const MIN_SPAN = 20; // nanoseconds

/** @param {Group} group */
const groupKey = ({process, origin}) => digest(JSON.stringify([process, origin]));

/**
 * What the state calls a track. A shared track has no goroutine's id, and goes by its group.
 * @param {number} track
 */
export const trackKey = track =>
  run.tracks.id[track] ? `${run.groupOf(track).process}_${run.tracks.id[track]}` : groupKey(run.groupOf(track));

export const view = {
  gutter: 184, // the width of the names
  width: 0,
  height: 0, // like the width, in CSS pixels
  anchor: RULER, // the y that stays put when tracks come and go
  limits: [0, 1], // of the range
  fitted: [0, 1], // the range that shows the whole
  arranged: '', // the frameKey that the slots are for
  /** @type {Map<number, number>} By track: how many of its rows have more than slivers in view, if that is few. */
  trimmed: new Map(),
  /** @type {Map<string, boolean>} Whether each group began expanded. */
  usual: new Map(),
  strip: 0, // the height of each slot's states

  // A slot is a place in the list that scrolls. It holds a track, or as ~index the heading of a group.
  // Slot i lies from tops[i] to tops[i + 1].
  slots: new Int32Array(0),
  tops: new Float64Array(0),

  get start() {
    return state.start;
  },
  get end() {
    return state.end;
  },
  get plotWidth() {
    return Math.max(1, this.width - this.gutter);
  },
  get scale() {
    return this.plotWidth / (this.end - this.start);
  },
  get bottom() {
    return this.tops[this.slots.length];
  },
  /** @param {number} time */
  x(time) {
    return this.gutter + (time - this.start) * this.scale;
  },
  /** @param {number} x */
  time(x) {
    return this.start + (x - this.gutter) / this.scale;
  },
  /** @param {number} slot */
  y(slot) {
    return RULER + this.tops[slot] - state.top;
  },
  /** @param {number} y */
  slotAt(y) {
    return lowerBound(this.tops, Math.floor(y - RULER + state.top) + 1, 0, this.slots.length + 1) - 1;
  },

  /** @param {number} width */
  setGutter(width) {
    this.gutter = Math.round(clamp(width, 120, this.width - 200));
  },

  // Names the track at the anchor, so that it can stay put when other tracks are loaded.
  remember() {
    const slot = Math.min(this.slotAt(this.anchor), this.slots.length - 1),
      track = this.slots[slot];
    return {process: track >= 0 && run.groupOf(track).process, id: track >= 0 ? run.tracks.id[track] : 0, y: this.y(slot)};
  },

  /**
   * Lays out tracks that have just been loaded.
   * @param {{process: number, id?: number, y: number}} place
   */
  adopt(place) {
    const {start, end} = model.timeline,
      margin = Math.max((end - start) / 100, MIN_SPAN / 2),
      {fits} = this;
    this.limits = [start - margin, end + margin];
    this.strip = model.processes.some(process => process.hooked) ? STRIP : 0;
    let room = OPEN_TRACKS - run.groups.length;
    for (const group of sortedBy(run.groups, each => each.goroutines, 1)) {
      group.headings = group.goroutines > 1 ? 1 : 0;
      group.large = group.goroutines > OPEN_TRACKS;
      if (!group.headings) continue;
      const key = groupKey(group);
      if (!this.usual.has(key)) this.usual.set(key, group.goroutines <= room);
      if (this.usual.get(key)) room -= group.goroutines;
    }
    if (fits) this.fit();
    this.openAsInState();
    const track = place.id ? run.findTrack(place.process, place.id) : -1;
    if (track >= 0 && state.top > 0) this.pan(0, this.y(this.slotOf(track)) - place.y);
  },

  openAsInState() {
    for (const group of run.groups) group.open = !group.headings || (state.opened.get(groupKey(group)) ?? this.usual.get(groupKey(group)));
    this.arrange();
  },

  /** @param {Group} group @param {boolean} open */
  setOpen(group, open) {
    group.open = open;
    if (!group.headings || open === this.usual.get(groupKey(group))) state.opened.delete(groupKey(group));
    else state.opened.set(groupKey(group), open);
  },

  fit() {
    this.setRange(model.from || this.limits[0], model.to || this.limits[1]);
    this.fitted = [this.start, this.end];
  },

  get fits() {
    return Math.abs(this.start - this.fitted[0]) + Math.abs(this.end - this.fitted[1]) < 1e-6 * (this.end - this.start);
  },

  /** @param {number} start @param {number} end */
  setRange(start, end) {
    const [least, most] = this.limits,
      span = clamp(end - start, this.minSpan(), most - least);
    state.start = clamp((start + end - span) / 2, least, most - span);
    state.end = this.start + span;
  },

  // Far from zero, a float cannot tell nanoseconds apart.
  minSpan() {
    return Math.max(MIN_SPAN, this.limits[1] * 1e-13);
  },

  /** @param {number} factor @param {number} [x] The point that stays put; by default the middle. */
  zoom(factor, x) {
    const pivot = this.time(x ?? this.gutter + this.plotWidth / 2),
      span = this.end - this.start;
    factor = Math.max(factor, this.minSpan() / span);
    this.setRange(pivot - (pivot - this.start) * factor, pivot + (this.end - pivot) * factor);
  },

  /** @param {number} start @param {number} end @param {number} margin */
  frame(start, end, margin) {
    const pad = (end - start) * margin;
    this.setRange(start - pad, end + pad);
  },

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    const shift = dx / this.scale;
    if (dx) this.setRange(this.start + shift, this.end + shift);
    state.top = Math.round(clamp(state.top + dy, 0, this.maxTop));
  },

  get maxTop() {
    return Math.max(0, this.bottom - this.height + RULER);
  },
  /** @param {number} track */
  rowsShown(track) {
    return this.folds(track) && !state.unfolded.has(trackKey(track))
      ? (this.trimmed.get(track) ?? run.groupOf(track).foldAt)
      : run.rowsOf(track);
  },
  /**
   * Whether a track has too many rows to show. Hiding just one would gain nothing, since the note of what is folded takes a row.
   * @param {number} track @param {Group} [group]
   */
  folds(track, group = run.groupOf(track)) {
    return this.trimmed.has(track) || run.rowsOf(track) > group.foldAt + 1;
  },
  /**
   * How many rows a track's name takes. Below a heading it has one, unless there is a process to name.
   * @param {Group} group
   */
  nameRows(group) {
    return group.headings && model.processes.length === 1 ? 1 : 2;
  },
  /** @param {Group} group */
  summaryRows(group) {
    return group.open && !group.large ? 0 : Math.min(group.rows, SUMMARY_ROWS);
  },

  // Lays out the slots. If they do not fit, tracks fold their nearly empty rows, such as those that only a deep start-up used.
  arrange() {
    this.trimmed.clear();
    this.layOut();
    if (!this.height || this.maxTop === 0) return;
    for (const {from, to} of run.groups.filter(group => group.open && !group.large)) {
      for (let track = from; track < to; track++) {
        const most = Math.min(run.rowsOf(track), FOLDED_ROWS);
        let rows = most;
        while (rows > LEAST_ROWS && run.hasOnlySlivers(run.tracks.firstRow[track] + rows - 1, this.start, this.end, SLIVER / this.scale))
          rows--;
        if (rows < most - 2) this.trimmed.set(track, rows);
      }
    }
    if (this.trimmed.size > 0) this.layOut();
  },

  // What the slots depend on, besides what is open.
  get frameKey() {
    return `${this.start} ${this.end} ${this.width} ${this.height}`;
  },

  // A large group lists only the goroutines that are alive in the view, or those would be lost among the rest.
  layOut() {
    const count = run.groups.reduce((sum, group) => sum + group.headings + (group.open ? group.tracks : 0), 0);
    if (this.tops.length <= count) this.tops = new Float64Array(count + 1);
    const {earliest, latest} = run,
      {start, end, tops, strip} = this,
      slots = new Int32Array(count);
    let next = 0;
    /** @param {number} slot @param {number} rows */
    const add = (slot, rows) => {
      slots[next] = slot;
      tops[next + 1] = tops[next] + rows * ROW + 2 * PAD + strip;
      next++;
    };
    run.groups.forEach((group, i) => {
      group.slot = next;
      if (group.headings) add(~i, Math.max(2, this.summaryRows(group)));
      /** @param {number} track */
      const isListed = track => !group.large || (latest[track] >= start && earliest[track] <= end);
      group.listed = 0;
      for (let track = group.from; group.open && track < group.to; track++) if (isListed(track)) group.listed++;
      group.foldAt = group.large ? clamp(Math.floor(GROUP_ROWS / group.listed), LEAST_ROWS, FOLDED_ROWS) : FOLDED_ROWS;
      for (let track = group.from; group.open && track < group.to; track++) {
        if (isListed(track))
          add(track, this.folds(track, group) ? this.rowsShown(track) + 1 : Math.max(this.nameRows(group), run.rowsOf(track)));
      }
    });
    Object.assign(this, {slots: slots.subarray(0, next), arranged: this.frameKey});
  },

  // Brings the slots up to date with the range, keeping the one at the anchor where it is.
  follow() {
    if (this.arranged === this.frameKey) return;
    const slot = Math.min(this.slotAt(this.anchor), this.slots.length - 1),
      track = this.slots[slot],
      y = this.y(slot);
    this.arrange();
    if (state.top > 0 && slot >= 0) this.pan(0, this.y(track < 0 ? run.groups[~track].slot : this.placeOf(track)) - y);
  },

  /**
   * Where a track's slot is, or would be.
   * @param {number} track
   */
  placeOf(track) {
    const {slot, headings, listed} = run.groupOf(track);
    return lowerBound(this.slots, track, slot + headings, slot + headings + listed);
  },

  /**
   * A track that is not listed is in its group's heading.
   * @param {number} track
   */
  slotOf(track) {
    const slot = this.placeOf(track);
    return this.slots[slot] === track ? slot : run.groupOf(track).slot;
  },

  /**
   * The top of the row that stands for a level of a track, however little of it is shown.
   * @param {number} track @param {number} level
   */
  rowY(track, level) {
    const slot = this.slotOf(track);
    return this.rowsTop(slot) + Math.min(level, this.contents(slot).rows - 1) * ROW;
  },

  /** @param {number} slot */
  rowsTop(slot) {
    return this.y(slot) + PAD + this.strip;
  },

  /**
   * What a slot draws: its group, its tracks, and how many rows of them. Merged tracks run side by side.
   * @param {number} slot
   */
  contents(slot) {
    const track = this.slots[slot];
    if (track >= 0)
      return {
        group: run.groupOf(track),
        track,
        from: track,
        to: track + 1,
        rows: this.rowsShown(track),
        merged: run.tracks.kind[track] === codes.sharedTrack,
      };
    const group = run.groups[~track];
    return {group, from: group.from, to: group.to, rows: this.summaryRows(group), merged: true};
  },

  /**
   * Calls visit(slot) for those on the canvas.
   * @param {(slot: number) => void} visit
   */
  eachSlot(visit) {
    for (let slot = this.slotAt(RULER); slot < this.slots.length && this.y(slot) < this.height; slot++) visit(slot);
  },
};
