// The recorded run, and the questions that the views ask of it.

import {lowerBound} from '../base/order.js';
import {codes, model, sites} from './model.js';

/** @import {Group, Hit, Place, Thing} from './types.js' */
/** @import {unpack} from './unpack.js' */

/** @param {Int32Array} offsets @param {number} item */
const ownerOf = (offsets, item) => lowerBound(offsets, item + 1) - 1;

/** @param {Thing} [thing] */
export const isPlaced = thing => (thing?.call ?? thing?.mark ?? thing?.wait) !== undefined;

const TICK = 2; // nanoseconds by which a time that was made from a stamp may be off

/** @typedef {ReturnType<typeof unpack>} Unpacked */

export const run = {
  .../** @type {Unpacked} */ ({}),
  /** @type {Group[]} */
  groups: [],
  firstTrack: new Int32Array(0), // by group
  earliest: new Float64Array(0), // by track: the time that it covers
  latest: new Float64Array(0),

  /** @param {Unpacked} columns */
  load(columns) {
    Object.assign(this, columns);
    this.measureTracks();
    this.groups = model.timeline.groups;
    this.firstTrack = new Int32Array(this.groups.length + 1);
    const siteNamed = new Map(sites.map((site, i) => [site.name, i]));
    this.groups.forEach((group, i) => {
      group.from = this.firstTrack[i];
      group.to = this.firstTrack[i + 1] = group.from + group.tracks;
      group.creator = siteNamed.get(group.origin?.function);
      group.eldest = group.from;
      for (let track = group.from; track < group.to; track++) {
        if (this.tracks.kind[group.eldest] === codes.sharedTrack || this.tracks.start[track] < this.tracks.start[group.eldest])
          group.eldest = track;
      }
    });
  },

  /** @param {number} track */
  rowsOf(track) {
    return this.tracks.firstRow[track + 1] - this.tracks.firstRow[track];
  },
  /** @param {number} track */
  groupOf(track) {
    return this.groups[ownerOf(this.firstTrack, track)];
  },
  /** @param {number} call */
  duration(call) {
    return this.calls.end[call] - this.calls.start[call] - this.calls.overhead[call];
  },
  /** @param {number} call */
  self(call) {
    return this.calls.self[call] < 0 ? this.duration(call) : this.calls.self[call];
  },
  /**
   * A mark sits on the call around it.
   * @param {number} mark
   */
  markLevel(mark) {
    return Math.max(0, this.marks.level[mark] - 1);
  },

  /** @param {Thing} thing @returns {Place} */
  place({call, mark, wait}) {
    if (wait !== undefined)
      return {track: ownerOf(this.waits.first, wait), level: 0, start: this.waits.start[wait], end: this.waits.end[wait]};
    if (call === undefined) {
      const time = this.marks.time[mark];
      return {track: ownerOf(this.marks.first, mark), level: this.markLevel(mark), start: time, end: time};
    }
    const row = ownerOf(this.calls.first, call),
      track = ownerOf(this.tracks.firstRow, row);
    return {track, level: row - this.tracks.firstRow[track], start: this.calls.start[call], end: this.calls.end[call]};
  },

  /**
   * Says where a call, a mark or a wait is, in terms that hold whatever part of the run is loaded.
   * @param {Thing} thing @returns {Hit}
   */
  locate(thing) {
    if (!isPlaced(thing)) return;
    const {track, level, start, end} = this.place(thing),
      mark = thing.mark !== undefined;
    const where = {process: this.groupOf(track).process, goroutine: this.tracks.id[track], start, end};
    return {...where, level: mark ? this.marks.level[thing.mark] : level, mark, wait: thing.wait !== undefined};
  },

  /**
   * The reverse of locate. A call's level and end may be left open.
   * @param {Hit} hit @returns {Thing}
   */
  find({process, goroutine, level, start, end, mark, wait}) {
    const track = this.findTrack(process, goroutine);
    if (track < 0) return;
    if (wait) {
      const {first} = this.waits,
        at = lowerBound(this.waits.start, start - TICK, first[track], first[track + 1]);
      return at < first[track + 1] && this.waits.start[at] <= start + TICK ? {wait: at} : undefined;
    }
    if (mark) {
      for (const slack of [0, TICK]) {
        const [from, to] = this.marksBetween(track, start - slack, start + slack);
        for (let at = from; at < to; at++) if (this.marks.level[at] === level) return {mark: at};
      }
      return;
    }
    /** @param {number} call */
    const ends = call => (end ?? this.calls.end[call]) === this.calls.end[call];
    const call =
      this.findCall(process, goroutine, start, each => ends(each) && this.place({call: each}).level === level) ??
      this.findCall(process, goroutine, start, ends) ??
      // A call that was running has grown, or has ended.
      this.findCall(process, goroutine, start, each => this.place({call: each}).level === level, TICK);
    if (call !== undefined) return {call};
    // Each reading of a live log sets its clock anew, which moves a call that has no stamp a little.
    const middle = (start + end) / 2,
      slack = (end - start) / 10;
    if (!(level < this.rowsOf(track) && level >= 0 && slack > 0)) return;
    const [near, beyond] = this.callsBetween(this.tracks.firstRow[track] + level, middle, middle);
    return near < beyond && Math.abs(this.calls.start[near] - start) + Math.abs(this.calls.end[near] - end) < slack
      ? {call: near}
      : undefined;
  },

  /**
   * The innermost call on a track at a time.
   * @param {number} track @param {number} time
   */
  callAt(track, time) {
    for (let level = this.rowsOf(track) - 1; level >= 0; level--) {
      const [from, to] = this.callsBetween(this.tracks.firstRow[track] + level, time, time);
      if (from < to) return to - 1;
    }
  },

  /**
   * The track of a goroutine, or -1.
   * @param {number} process @param {number} id
   */
  findTrack(process, id) {
    for (const {process: owner, from, to} of this.groups) {
      const track = owner === process ? lowerBound(this.tracks.id, id, from, to) : to;
      if (track < to && this.tracks.id[track] === id) return track;
    }
    return -1;
  },

  /**
   * The range of a row's calls that touch a time span.
   * @param {number} row @param {number} start @param {number} end
   * @returns {[number, number]}
   */
  callsBetween(row, start, end) {
    const {first} = this.calls,
      from = lowerBound(this.calls.end, start, first[row], first[row + 1]);
    return [from, lowerBound(this.calls.start, Math.floor(end) + 1, from, first[row + 1])];
  },

  /**
   * Whether all that a row has in a time span lies within a sliver of its first start or its last end there.
   * @param {number} row @param {number} start @param {number} end @param {number} sliver
   */
  hasOnlySlivers(row, start, end, sliver) {
    const {calls, previews} = this,
      [from, to] = this.callsBetween(row, start, end);
    const inView = [];
    for (let i = previews.first[row]; i < previews.first[row + 1] && previews.start[i] <= end; i++)
      if (previews.end[i] >= start) inView.push(i);
    const first = Math.min(from < to ? calls.start[from] : end, previews.start[inView[0]] ?? end),
      last = Math.max(from < to ? calls.end[to - 1] : start, previews.end[inView.at(-1)] ?? start);
    const [left, right] = [Math.max(start, first) + sliver, Math.min(end, last) - sliver],
      [inner, beyond] = this.callsBetween(row, left, right);
    return left >= right || (inner >= beyond && !inView.some(i => previews.end[i] >= left && previews.start[i] <= right));
  },

  /** @param {number} track @param {number} start @param {number} end */
  marksBetween(track, start, end) {
    const {first, time} = this.marks,
      from = lowerBound(time, start, first[track], first[track + 1]);
    return [from, lowerBound(time, Math.floor(end) + 1, from, first[track + 1])];
  },

  /**
   * The outermost call of a goroutine that begins at a time and passes a test.
   * @param {number} process @param {number} goroutine @param {number} start @param {(call: number) => boolean} test
   * @param {number} [slack] How far from that time it may begin.
   */
  findCall(process, goroutine, start, test, slack = 0) {
    const track = this.findTrack(process, goroutine);
    for (let level = 0; track >= 0 && level < this.rowsOf(track); level++) {
      const [from, to] = this.callsBetween(this.tracks.firstRow[track] + level, start - slack, start + slack);
      for (let call = from; call < to; call++) if (Math.abs(this.calls.start[call] - start) <= slack && test(call)) return call;
    }
  },

  /**
   * The marks that a call itself made.
   * @param {number} call
   */
  marksOf(call) {
    const {track, start, end} = this.place({call}),
      [from, to] = this.marksBetween(track, start, end),
      own = [];
    for (let mark = from; mark < to; mark++) if (this.marks.call[mark] === call) own.push(mark);
    return own;
  },

  /**
   * How many calls touch a time span, those in previews included.
   * @param {number} start @param {number} end
   */
  countBetween(start, end) {
    const {calls, previews} = this;
    let count = 0;
    for (let i = 0; i < calls.start.length; i++) if (calls.end[i] >= start && calls.start[i] <= end) count++;
    for (let i = 0; i < previews.start.length; i++) {
      const overlap = Math.min(end, previews.end[i]) - Math.max(start, previews.start[i]);
      if (overlap >= 0) count += (previews.calls[i] * (overlap + 1)) / (previews.end[i] - previews.start[i] + 1);
    }
    return Math.round(count);
  },

  // Sets the time that each track covers.
  measureTracks() {
    const {tracks, calls, previews, marks} = this,
      count = tracks.id.length;
    this.earliest = new Float64Array(count).fill(Infinity);
    this.latest = new Float64Array(count);
    /** @param {Float64Array} starts @param {Float64Array} ends @param {(track: number) => number} firstOf */
    const cover = (starts, ends, firstOf) => {
      for (let track = 0; track < count; track++) {
        for (let i = firstOf(track), next = firstOf(track + 1); i < next; i++) {
          if (starts[i] < this.earliest[track]) this.earliest[track] = starts[i];
          if (ends[i] > this.latest[track]) this.latest[track] = ends[i];
        }
      }
    };
    for (const {start, end, first} of [calls, previews]) cover(start, end, track => first[tracks.firstRow[track]]);
    cover(marks.time, marks.time, track => marks.first[track]);
  },

  /** @param {number} from @param {number} to */
  extent(from, to) {
    const {earliest, latest} = this;
    return [earliest.subarray(from, to).reduce((a, b) => Math.min(a, b)), latest.subarray(from, to).reduce((a, b) => Math.max(a, b))];
  },
};
