// What part of the run is in view, and where on the canvas each lane is.

import {codes, model} from './model.js';
import {lowerBound, run} from './run.js';
import {sortedBy} from './tables.js';
import {clamp} from './text.js';

/** @import {Group} from './types.js' */

export let GUTTER = 184;
export const RULER = 24;
export const ROW = 19;
export const PAD = 5;
export const STRIP = 13; // for states
export const FOLDED_ROWS = 24; // of a lane, until it is unfolded
const GROUP_ROWS = 120; // shared by the lanes that a large group lists,
const LEAST_ROWS = 2; // down to so many each
const SUMMARY_ROWS = 6; // of a collapsed group
const OPEN_LANES = 12; // groups begin expanded while the run has no more lanes than this
const SLIVER = 8; // pixels
const MIN_SPAN = 20; // nanoseconds

/** @param {Group} group */
const groupKey = ({process, origin}) => JSON.stringify([process, origin]);

export const view = {
  start: 0,
  end: 1, // nanoseconds
  top: 0,
  width: 0,
  height: 0, // CSS pixels
  anchor: RULER, // the y that stays put when lanes come and go
  limits: [0, 1], // of the range
  fitted: [0, 1], // the range that shows the whole
  arranged: '', // the frameKey that the tracks are for
  /** @type {Set<number>} */
  unfolded: new Set(), // lanes
  /** @type {Map<number, number>} By lane: how many of its rows have more than slivers in view, if that is few. */
  trimmed: new Map(),
  /** @type {Map<string, boolean>} Whether each group that has been seen is open. */
  opened: new Map(),
  strip: 0, // the height of each track's states

  // A track is a lane, or as ~index the heading of a group. Track i lies from tops[i] to tops[i + 1].
  tracks: new Int32Array(0),
  tops: new Float64Array(0),

  get plotWidth() {
    return Math.max(1, this.width - GUTTER);
  },
  get scale() {
    return this.plotWidth / (this.end - this.start);
  },
  get bottom() {
    return this.tops[this.tracks.length];
  },
  /** @param {number} time */
  x(time) {
    return GUTTER + (time - this.start) * this.scale;
  },
  /** @param {number} x */
  time(x) {
    return this.start + (x - GUTTER) / this.scale;
  },
  /** @param {number} track */
  y(track) {
    return RULER + this.tops[track] - this.top;
  },
  /** @param {number} y */
  trackAt(y) {
    return lowerBound(this.tops, Math.floor(y - RULER + this.top) + 1, 0, this.tracks.length + 1) - 1;
  },

  /** @param {number} width */
  setGutter(width) {
    GUTTER = Math.round(clamp(width, 120, this.width - 200));
  },

  // Names the lanes that are unfolded, and the one at the anchor, before others are loaded.
  remember() {
    /** @param {number} lane @returns {[number, number]} */
    const name = lane => [run.groupOf(lane).process, run.lanes.id[lane]];
    const track = Math.min(this.trackAt(this.anchor), this.tracks.length - 1),
      lane = this.tracks[track];
    return {unfolded: [...this.unfolded].map(name), anchor: lane >= 0 && run.lanes.id[lane] ? name(lane) : undefined, y: this.y(track)};
  },

  /**
   * Lays out lanes that have just been loaded.
   * @param {{unfolded: [number, number][], anchor?: [number, number], y: number}} place
   */
  adopt(place) {
    const {start, end} = model.timeline,
      margin = Math.max((end - start) / 100, MIN_SPAN / 2),
      {fits} = this;
    this.limits = [start - margin, end + margin];
    this.strip = model.processes.some(process => process.hooked) ? STRIP : 0;
    let room = OPEN_LANES - run.groups.length;
    for (const group of sortedBy(run.groups, each => each.goroutines, 1)) {
      group.headings = group.goroutines > 1 ? 1 : 0;
      group.large = group.goroutines > OPEN_LANES;
      group.open = !group.headings || (this.opened.get(groupKey(group)) ?? group.goroutines <= room);
      if (group.headings && group.open) room -= group.goroutines;
      if (group.headings) this.setOpen(group, group.open);
    }
    this.unfolded = new Set(place.unfolded.map(name => run.findLane(...name)).filter(lane => lane >= 0));
    if (fits) this.fit();
    this.arrange();
    const lane = place.anchor ? run.findLane(...place.anchor) : -1;
    if (lane >= 0 && this.top > 0) this.pan(0, this.y(this.trackOf(lane)) - place.y);
  },

  /** @param {Group} group @param {boolean} open */
  setOpen(group, open) {
    group.open = open;
    this.opened.set(groupKey(group), open);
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
    this.start = clamp((start + end - span) / 2, least, most - span);
    this.end = this.start + span;
  },

  // Far from zero, a float cannot tell nanoseconds apart.
  minSpan() {
    return Math.max(MIN_SPAN, this.limits[1] * 1e-13);
  },

  /** @param {number} factor @param {number} [x] The point that stays put; by default the middle. */
  zoom(factor, x) {
    const pivot = this.time(x ?? GUTTER + this.plotWidth / 2),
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
    this.top = Math.round(clamp(this.top + dy, 0, this.maxTop));
  },

  get maxTop() {
    return Math.max(0, this.bottom - this.height + RULER);
  },
  /** @param {number} lane */
  rowsShown(lane) {
    return this.folds(lane) && !this.unfolded.has(lane) ? (this.trimmed.get(lane) ?? run.groupOf(lane).foldAt) : run.rowsOf(lane);
  },
  /**
   * The row that says what is folded would take the place of one.
   * @param {number} lane @param {Group} [group]
   */
  folds(lane, group = run.groupOf(lane)) {
    return this.trimmed.has(lane) || run.rowsOf(lane) > group.foldAt + 1;
  },
  /** @param {Group} group */
  summaryRows(group) {
    return group.open && !group.large ? 0 : Math.min(group.rows, SUMMARY_ROWS);
  },

  // If the lanes do not fit, they give up the rows that are all but empty, as after a deep start-up.
  arrange() {
    this.trimmed.clear();
    this.layOut();
    if (!this.height || this.maxTop === 0) return;
    for (const {from, to} of run.groups.filter(group => group.open && !group.large)) {
      for (let lane = from; lane < to; lane++) {
        const most = Math.min(run.rowsOf(lane), FOLDED_ROWS);
        let rows = most;
        while (rows > LEAST_ROWS && run.hasOnlySlivers(run.lanes.firstRow[lane] + rows - 1, this.start, this.end, SLIVER / this.scale))
          rows--;
        if (rows < most - 2) this.trimmed.set(lane, rows);
      }
    }
    if (this.trimmed.size > 0) this.layOut();
  },

  // What the tracks depend on, besides what is open.
  get frameKey() {
    return `${this.start} ${this.end} ${this.width} ${this.height}`;
  },

  // A large group lists only the goroutines that are alive in the view, or those would be lost among the rest.
  layOut() {
    const count = run.groups.reduce((sum, group) => sum + group.headings + (group.open ? group.lanes : 0), 0);
    if (this.tops.length <= count) this.tops = new Float64Array(count + 1);
    const {earliest, latest} = run,
      {start, end, tops, strip} = this,
      tracks = new Int32Array(count);
    let next = 0;
    /** @param {number} track @param {number} rows */
    const add = (track, rows) => {
      tracks[next] = track;
      tops[next + 1] = tops[next] + rows * ROW + 2 * PAD + strip;
      next++;
    };
    run.groups.forEach((group, i) => {
      group.track = next;
      if (group.headings) add(~i, Math.max(2, this.summaryRows(group)));
      /** @param {number} lane */
      const isListed = lane => !group.large || (latest[lane] >= start && earliest[lane] <= end);
      group.listed = 0;
      for (let lane = group.from; group.open && lane < group.to; lane++) if (isListed(lane)) group.listed++;
      group.foldAt = group.large ? clamp(Math.floor(GROUP_ROWS / group.listed), LEAST_ROWS, FOLDED_ROWS) : FOLDED_ROWS;
      for (let lane = group.from; group.open && lane < group.to; lane++) {
        if (isListed(lane))
          add(lane, this.folds(lane, group) ? this.rowsShown(lane) + 1 : Math.max(group.headings ? 1 : 2, run.rowsOf(lane)));
      }
    });
    Object.assign(this, {tracks: tracks.subarray(0, next), arranged: this.frameKey});
  },

  // Brings the tracks up to date with the range, keeping the one at the anchor where it is.
  follow() {
    if (this.arranged === this.frameKey) return;
    const track = Math.min(this.trackAt(this.anchor), this.tracks.length - 1),
      lane = this.tracks[track],
      y = this.y(track);
    this.arrange();
    if (this.top > 0 && track >= 0) this.pan(0, this.y(lane < 0 ? run.groups[~lane].track : this.placeOf(lane)) - y);
  },

  /**
   * Where a lane's track is, or would be.
   * @param {number} lane
   */
  placeOf(lane) {
    const {track, headings, listed} = run.groupOf(lane);
    return lowerBound(this.tracks, lane, track + headings, track + headings + listed);
  },

  /**
   * A lane that is not listed is in its group's heading.
   * @param {number} lane
   */
  trackOf(lane) {
    const track = this.placeOf(lane);
    return this.tracks[track] === lane ? track : run.groupOf(lane).track;
  },

  /**
   * The top of the row that stands for a level of a lane, however little of it is shown.
   * @param {number} lane @param {number} level
   */
  rowY(lane, level) {
    const track = this.trackOf(lane);
    return this.rowsTop(track) + Math.min(level, this.contents(track).rows - 1) * ROW;
  },

  /** @param {number} track */
  rowsTop(track) {
    return this.y(track) + PAD + this.strip;
  },

  /**
   * What a track draws: its group, its lanes, and how many rows of them. Merged lanes run side by side.
   * @param {number} track
   */
  contents(track) {
    const lane = this.tracks[track];
    if (lane >= 0)
      return {
        group: run.groupOf(lane),
        lane,
        from: lane,
        to: lane + 1,
        rows: this.rowsShown(lane),
        merged: run.lanes.kind[lane] === codes.sharedLane,
      };
    const group = run.groups[~lane];
    return {group, from: group.from, to: group.to, rows: this.summaryRows(group), merged: true};
  },

  /**
   * Calls visit(track) for those on the canvas.
   * @param {(track: number) => void} visit
   */
  eachTrack(visit) {
    for (let track = this.trackAt(RULER); track < this.tracks.length && this.y(track) < this.height; track++) visit(track);
  },
};
