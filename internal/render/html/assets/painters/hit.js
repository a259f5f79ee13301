// Finding what is at a point of the timeline: {call}, {mark}, {wait}, a {cycle}, a preview's {shares}, a {slot}'s name, or nothing.

import {codes} from '../data/model.js';
import {run} from '../data/run.js';
import {cyclesBetween, eachWait} from '../data/waits.js';
import {categories} from '../state/categories.js';
import {ROW, RULER, view} from '../state/view.js';
import {CYCLE_HEIGHT} from './strips.js';
import {COLUMN, MIN_BAR} from './tracks.js';

/** @import {Share, Thing} from '../data/types.js' */

/** @param {number} x @param {number} y @returns {Thing} */
export function thingAt(x, y) {
  const slot = view.slotAt(y);
  if (y < RULER && y >= RULER - CYCLE_HEIGHT - 4 && x >= view.gutter) {
    const [cycle] = cyclesBetween(view.time(x - 2), view.time(x + 2));
    return cycle && {cycle};
  }
  if (y < RULER || slot >= view.slots.length) return;
  const {track, from, to, rows, merged} = view.contents(slot);
  const within = y - view.rowsTop(slot),
    level = Math.floor(within / ROW),
    time = view.time(x),
    pixel = 1 / view.scale;
  if (x < view.gutter || rows === 0 || (level === rows && track !== undefined && view.folds(track))) return {slot};
  const mark = track === undefined ? undefined : markAt(track, rows, time, within);
  if (mark !== undefined) return {mark};
  if (level < 0 && !merged) return waitAt(track, time);
  if (level < 0 || level >= rows) return;
  if (!merged) {
    const [first, end] = run.callsBetween(run.tracks.firstRow[track] + level, time, time);
    for (let call = first; call < end; call++) {
      if (categories.rank[run.calls.site[call]] >= 0 && run.calls.end[call] - run.calls.start[call] >= MIN_BAR * pixel) return {call};
    }
  }
  const preview = previewAt(from, to, level, time - (COLUMN / 2) * pixel, time + (COLUMN / 2) * pixel);
  if (preview.only !== undefined && !merged) return {call: preview.only};
  if (preview.shares.size > 0) return {...preview, merged, slot};
}

/** @param {number} track @param {number} rows @param {number} time @param {number} y */
function markAt(track, rows, time, y) {
  const reach = 4 / view.scale,
    [from, to] = run.marksBetween(track, time - reach, time + reach);
  /** @param {number} mark */
  const distance = mark => Math.abs(run.marks.time[mark] - time);
  let nearest;
  for (let mark = from; mark < to; mark++) {
    const level = run.markLevel(mark),
      middle = level * ROW + (run.marks.kind[mark] === codes.message ? 1 : ROW / 2);
    if (level >= rows || Math.abs(y - middle) > 4 || categories.rank[run.marks.site[mark]] < 0) continue;
    if (nearest === undefined || distance(mark) < distance(nearest)) nearest = mark;
  }
  return nearest;
}

/**
 * Adds up one level of some tracks, by category. If that is a single call, it is named as only.
 * @param {number} fromTrack @param {number} toTrack @param {number} level @param {number} start @param {number} end
 */
function previewAt(fromTrack, toTrack, level, start, end) {
  const {calls, previews} = run;
  /** @type {Map<number, Share>} */
  const shares = new Map();
  /** @type {number} */
  let only;
  let items = 0;
  /** @param {{site: Int32Array, start: Float64Array, end: Float64Array}} of @param {number} i @param {number} count @param {number} time */
  const add = (of, i, count, time) => {
    const rank = categories.rank[of.site[i]],
      overlap = Math.min(end, of.end[i]) - Math.max(start, of.start[i]);
    if (rank < 0 || overlap < 0) return;
    if (!shares.has(rank)) shares.set(rank, {site: of.site[i], calls: 0, time: 0});
    const share = shares.get(rank),
      part = of.end[i] > of.start[i] ? overlap / (of.end[i] - of.start[i]) : 1;
    share.calls += of === calls ? 1 : count * part;
    share.time += time * part;
    share.estimated ||= of === previews;
    only = items++ === 0 && of === calls ? i : undefined;
  };
  for (let track = fromTrack; track < toTrack; track++) {
    if (level >= run.rowsOf(track)) continue;
    const row = run.tracks.firstRow[track] + level,
      [from, to] = run.callsBetween(row, start, end);
    for (let i = from; i < to; i++) add(calls, i, 1, calls.end[i] - calls.start[i]);
    for (let i = previews.first[row]; i < previews.first[row + 1]; i++) add(previews, i, previews.calls[i], previews.time[i]);
  }
  return {shares, start, end, only};
}

/**
 * The wait under a point, or else the nearest.
 * @param {number} track @param {number} time @returns {Thing}
 */
function waitAt(track, time) {
  const {start, end, count} = run.waits,
    reach = 2 / view.scale;
  /** @param {number} wait */
  const distance = wait => Math.max(0, start[wait] - time, time - end[wait]) + (count[wait] ? reach : 0);
  /** @type {number} */
  let nearest;
  eachWait(track, time - reach, time + reach, wait => {
    if (nearest === undefined || distance(wait) < distance(nearest)) nearest = wait;
  });
  return nearest === undefined ? undefined : {wait: nearest};
}
