// What hooks in the Go runtime add to the run: waits, and the collector's cycles.

import {lowerBound} from '../base/order.js';
import {codes, model} from './model.js';
import {run} from './run.js';

/**
 * Calls visit for a track's waits that touch a time span.
 * @param {number} track @param {number} from @param {number} to @param {(wait: number) => void} visit
 */
export function eachWait(track, from, to, visit) {
  const {first, start, end} = run.waits,
    last = lowerBound(start, Math.floor(to) + 1, first[track], first[track + 1]);
  for (let wait = first[track]; wait < last; wait++) if (end[wait] >= from) visit(wait);
}

/**
 * The time in each state on a track, inside a call. What is not a wait is running.
 * @param {number} track @param {number} from @param {number} to @param {number} duration
 */
export function statesWithin(track, from, to, duration) {
  const {start, end, state} = run.waits,
    times = new Float64Array(model.timeline.states.length);
  let exact = Boolean(run.tracks.allWaits[track]) && from >= model.timeline.from && to <= model.timeline.to;
  eachWait(track, from + 1, to - 1, wait => {
    exact &&= start[wait] >= from && end[wait] <= to;
    times[state[wait]] += run.waits.time[wait];
  });
  times[codes.running] = Math.max(0, duration - times.reduce((sum, ns) => sum + ns));
  return exact ? times : undefined;
}

/**
 * The collector's cycles that touch a time span. Each runs from the stop that starts it to the one that ends it.
 * @param {number} from @param {number} to
 */
export function cyclesBetween(from, to) {
  const {process, start, end, cycle} = run.stops,
    found = [];
  for (let i = 0; i < start.length; i++) {
    if (cycle[i] <= 0) continue;
    let last = i + 1;
    while (last < start.length && cycle[last] === 0) last++;
    const ended = cycle[last] < 0 && process[last] === process[i];
    if (ended && end[last] >= from && start[i] <= to) {
      found.push({start: start[i], end: end[last], process: process[i], stopped: end[i] - start[i] + end[last] - start[last]});
    }
  }
  return found;
}
