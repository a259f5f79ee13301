// What the page says about the thing under the pointer, or the one that was chosen.

import {element, figureRow, link, td} from '../base/dom.js';
import {sortedBy} from '../base/order.js';
import {formatBytes, formatCount, formatDuration, formatShare, formatTime, plural} from '../base/text.js';
import {codes, model, sites} from '../data/model.js';
import {gapTitle, ofProcess, processName, shortName, trackName} from '../data/names.js';
import {run} from '../data/run.js';
import {unpackUsage} from '../data/unpack.js';
import {statesWithin} from '../data/waits.js';
import {categories} from '../state/categories.js';
import {critical} from '../state/critical.js';
import {guide} from '../state/guide.js';
import {RULER, view} from '../state/view.js';
import {describePath} from './path.js';
import {describeSite, factList, functionLink, heading, remark, stateSplit, stateSwatch, swatch, throttleText} from './pieces.js';

/** @import {Cycle, Group, Place, Thing, WakeUp} from '../data/types.js' */

/** @param {number} flags */
const outcomeText = flags =>
  ({
    [codes.panicked]: 'A panic unwound it.',
    [codes.goexited]: 'runtime.Goexit unwound it.',
    [codes.unfinished]: 'It had not returned when the log ends.',
    [codes.cut]: 'Its end is not in the log.',
  })[flags & codes.outcomeMask];

/** @param {number} kind */
const markVerb = kind => ({[codes.message]: '', [codes.send]: 'sent ', [codes.receive]: 'received '})[kind];

export const details = {
  /**
   * In full, it lists many more messages, and does not clip them.
   * @param {Thing} thing @param {boolean} [full]
   */
  describe(thing, full = false) {
    if (thing.call !== undefined) return this.call(thing.call, full);
    if (thing.mark !== undefined) return this.mark(thing.mark, full);
    if (thing.wait !== undefined) return this.wait(thing.wait, full);
    if (thing.cycle) return this.cycle(thing.cycle);
    return thing.shares ? this.preview(thing) : this.slot(thing.slot, full);
  },

  /** @param {Place} place */
  when({track, start}) {
    return `${formatTime(start, 1)}, on ${trackName(track)}${ofProcess(run.groupOf(track))}`;
  },

  /** @param {number} call @param {boolean} full */
  call(call, full) {
    const place = run.place({call}),
      flags = run.calls.flags[call],
      duration = run.duration(call);
    const [shown, measured] = [duration, place.end - place.start].map(formatDuration);
    const site = sites[run.calls.site[call]],
      outlined = flags & codes.outlined,
      usage = !outlined && model.processes[run.groupOf(place.track).process].hooked && unpackUsage(run.usages, call);
    const [title, facts] = describeSite(site, {
      Duration: outlined ? `${measured} with probes` : shown === measured ? shown : `${shown} (${measured} with probes)`,
      Self: !outlined && formatDuration(run.self(call)),
      Allocated: usage && usage[codes.allocs] > 0 && `${formatBytes(usage[codes.bytes] ?? 0)} in ${plural(usage[codes.allocs], 'object')}`,
      Start: this.when(place),
      ...(full && this.origin(place.track)),
    });
    const path = full ? describePath(run.locate({call})) : [];
    return [
      title,
      ...(critical.isLit(run.locate({call})) ? [...path, full && element('hr'), facts] : [facts, ...path]),
      ...(usage ? this.states(call, place, usage) : []),
      remark(outlined ? 'Its own times are known once the whole log has been read.' : ''),
      remark(flags & codes.resumed ? 'It began earlier: its entry is not in the log.' : ''),
      remark(outcomeText(flags)),
      remark(throttleText(site)),
      full && functionLink(site),
      ...this.messages(run.marksOf(call), place.start, full),
    ];
  },

  /**
   * The states of a call's self time are always known. The states of its whole duration are known if the page has all the waits inside it.
   * @param {number} call @param {Place} place @param {number[]} usage
   */
  states(call, {track, start, end}, usage) {
    const own = Float64Array.from(model.timeline.states, (_, state) => usage[state] ?? 0);
    own[codes.running] = run.self(call) - own.reduce((sum, ns) => sum + ns);
    const all = run.self(call) < run.duration(call) && statesWithin(track, start, end, run.duration(call));
    /** @param {string} title @param {Float64Array} times */
    const split = (title, times) =>
      times.some(ns => ns > 0) ? [element('h5', {}, title), stateSplit(model.timeline.states.map((name, i) => [name, times[i]]))] : [];
    if (!all) return split('Self time by state', own);
    const differs = run.self(call) < 0.99 * run.duration(call);
    return [
      ...split('Duration by state', all),
      ...(differs && own.some((ns, state) => ns > 0 && state !== codes.running) ? split('Self time by state', own) : []),
    ];
  },

  /** @param {number} wait @param {boolean} full */
  wait(wait, full) {
    const place = run.place({wait}),
      {count, time, state, waker, at, wokenAt} = run.waits,
      name = model.timeline.states[state[wait]];
    if (count[wait])
      return [
        heading(stateSwatch(name), `${name}: ${plural(count[wait], 'wait')}, ${formatDuration(time[wait])} in all`),
        remark('Zoom in to see each.'),
      ];
    const inside = run.callAt(place.track, (place.start + place.end) / 2);
    return [
      heading(stateSwatch(name), `${name} for ${formatDuration(time[wait])}`),
      factList({
        In: inside !== undefined && sites[run.calls.site[inside]].short,
        At: run.places[at[wait]] || false,
        Start: this.when(place),
        'Woken by': waker[wait] > 0 && `goroutine ${waker[wait]}`,
        'Woken at': run.places[wokenAt[wait]] || false,
      }),
      waker[wait] > 0 && remark(full ? 'The timeline has no call of that goroutine at that moment.' : 'Click to go there.'),
    ];
  },

  /**
   * Heads the details of a waker's call.
   * @param {WakeUp} wakeUp
   */
  wakeUp({wait, state}) {
    const back = link(`goroutine ${wait.goroutine}`, () => guide.goToMoment(wait.process, wait.goroutine, wait.end - 1));
    const waited = `, which had waited ${formatDuration(wait.end - wait.start)} (${state}).`;
    return element('p', {className: 'woke'}, 'This call woke ', back, waited);
  },

  /**
   * Says what gap is at a point of the tracks, if any.
   * @param {number} x @param {number} y
   */
  gapAt(x, y) {
    const slot = view.slotAt(y),
      time = view.time(x);
    const onSlot = y >= RULER && slot < view.slots.length;
    if (x < view.gutter || !(onSlot || model.processes.length === 1)) return;
    const {gaps} = model.processes[onSlot ? view.contents(slot).group.process : 0],
      gap = gaps?.findLast(({start, end}) => start <= time && time < end);
    if (!gap) return;
    const why = gap.paused ? 'no new call was recorded' : 'the log has no events, since it reached its limit';
    return [heading(gapTitle(gap)), remark(`From ${formatTime(gap.start, 1000)} ${why}. The program may have been busy.`)];
  },

  /** @param {Cycle} cycle */
  cycle(cycle) {
    return [
      heading(stateSwatch('gc'), 'Garbage collection'),
      factList({
        Duration: formatDuration(cycle.end - cycle.start),
        'World stopped': formatDuration(cycle.stopped),
        Start: formatTime(cycle.start, 1),
        Process: model.processes.length > 1 && processName(cycle),
      }),
    ];
  },

  /** @param {number} mark @param {boolean} full */
  mark(mark, full) {
    const place = run.place({mark});
    return [...describeSite(sites[run.marks.site[mark]], {Time: this.when(place)}), ...this.messages([mark], undefined, full)];
  },

  /** @param {number[]} marks @param {number} since @param {boolean} full */
  messages(marks, since, full) {
    const [most, length] = full ? [200, Infinity] : [6, 240];
    const items = marks.slice(0, most).map(mark => {
      const text = markVerb(run.marks.kind[mark]) + run.marks.text[mark],
        delay = since !== undefined && element('span', {className: 'faint'}, `+${formatDuration(run.marks.time[mark] - since)} `);
      return element('li', {}, delay, text.length > length ? `${text.slice(0, length)}…` : text);
    });
    return [items.length > 0 && element('ul', {}, ...items), marks.length > most && remark(`and ${formatCount(marks.length - most)} more`)];
  },

  /** @param {Thing} thing */
  preview({shares, start, end, merged}) {
    const ranked = sortedBy([...shares.values()], share => share.time, -1);
    /** @param {'calls' | 'time'} key */
    const sum = key => ranked.reduce((total, share) => total + share[key], 0),
      whole = merged ? sum('time') : end - start;
    const rows = ranked.slice(0, 8).map(({site, calls, time}) => {
      const name = td('clip', swatch(sites[site]), categories.all[categories.rank[site]].name);
      return figureRow(name, formatCount(Math.ceil(calls)), formatShare(whole ? time / whole : 0));
    });
    const estimated = ranked.some(share => share.estimated),
      exactly = merged ? 'These are the calls of many goroutines, added up.' : 'Zoom in to see each call.';
    return [
      heading(`${estimated ? 'About ' : ''}${plural(Math.ceil(sum('calls')), 'call')} in ${formatDuration(end - start)}`),
      element('table', {}, ...rows),
      ranked.length > rows.length && remark(`and ${ranked.length - rows.length} more`),
      remark(estimated ? 'The page holds only a preview of these calls.' : exactly),
    ];
  },

  /**
   * Where a track's goroutine came from.
   * @param {number} track @param {Group} [group]
   */
  origin(track, group = run.groupOf(track)) {
    const {origin} = group,
      asker = origin?.asked_by ?? origin,
      parent = run.tracks.parent[track];
    return {
      Test: origin?.test,
      Runs: shortName(origin?.runs ?? origin?.entry ?? ''),
      'Started by': asker && shortName(asker.function) + (parent > 0 ? `, on goroutine ${parent}` : ''),
      At: asker?.file && `${asker.file}:${asker.line}`,
    };
  },

  /** @param {number} slot @param {boolean} full */
  slot(slot, full) {
    const {group, track} = view.contents(slot);
    return [
      heading(track === undefined ? plural(group.goroutines, 'goroutine') : trackName(track)),
      factList({...this.origin(track, group), Process: processName(group)}),
      remark(run.tracks.kind[track] === codes.partialTrack ? 'Its short calls are in the shared lane of its group.' : ''),
      !full && remark(track === undefined ? `Click to ${group.open ? 'collapse' : 'expand'}.` : 'Double-click to zoom to it.'),
    ];
  },
};
