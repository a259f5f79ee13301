// What the page says about the thing under the pointer, or the one that was chosen.

import {laneName, processName} from './gutter.js';
import {legend} from './legend.js';
import {codes, sites} from './model.js';
import {run} from './run.js';
import {sortedBy} from './tables.js';
import {byId, element, formatCount, formatDuration, formatShare, formatTime, plural, present} from './text.js';
import {view} from './view.js';

/** @import {Content, Place, Site, Thing} from './types.js' */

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

/** @param {Site} site */
export function swatch(site) {
  const node = element('i', {className: 'swatch'});
  node.style.background = site.swatch ?? 'none';
  return node;
}

/** @param {Site} site */
export const ownerText = ({project, author}) => (author ? `${project} (${author})` : project);
/** @param {string} text */
const remark = text => text && element('p', {className: 'faint'}, text);
/** @param {...Content} children */
const heading = (...children) => element('h4', {}, ...children);

/** @param {Record<string, Content>} facts */
function factList(facts) {
  return element(
    'dl',
    {},
    ...Object.entries(facts)
      .filter(([, value]) => value)
      .flatMap(([label, value]) => [element('dt', {}, label), element('dd', {}, value)]),
  );
}

/** @param {Site} site @param {Record<string, Content>} facts */
export function describeSite(site, facts) {
  return [
    heading(swatch(site), site.name || 'Message', site.system && element('span', {className: 'tag'}, 'system')),
    factList({...facts, Owner: ownerText(site), Source: site.file && `${site.file}:${site.line}`}),
  ];
}

export const details = {
  /**
   * In full, it lists many more messages, and does not clip them.
   * @param {Thing} thing @param {boolean} [full]
   */
  describe(thing, full = false) {
    if (thing.call !== undefined) return this.call(thing.call, full);
    if (thing.mark !== undefined) return this.mark(thing.mark, full);
    return thing.shares ? this.preview(thing) : this.track(thing.track);
  },

  /** @param {Place} place */
  when({lane, start}) {
    return `${formatTime(start, 1)}, on ${laneName(lane)}`;
  },

  /** @param {number} call @param {boolean} full */
  call(call, full) {
    const place = run.place({call}),
      flags = run.calls.flags[call],
      duration = run.duration(call);
    const [shown, measured] = [duration, place.end - place.start].map(formatDuration);
    return [
      ...describeSite(sites[run.calls.site[call]], {
        Duration: shown === measured ? shown : `${shown} (${measured} with probes)`,
        Self: formatDuration(run.self(call)),
        Start: this.when(place),
      }),
      remark(flags & codes.resumed ? 'It began earlier: its entry is not in the log.' : ''),
      remark(outcomeText(flags)),
      ...this.messages(run.marksOf(call), place.start, full),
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
      const text = markVerb(run.marks.kind[mark]) + run.marks.text[mark];
      return element(
        'li',
        {},
        since !== undefined && element('span', {className: 'faint'}, `+${formatDuration(run.marks.time[mark] - since)} `),
        text.length > length ? `${text.slice(0, length)}…` : text,
      );
    });
    return [items.length > 0 && element('ul', {}, ...items), marks.length > most && remark(`and ${formatCount(marks.length - most)} more`)];
  },

  /** @param {Thing} thing */
  preview({shares, start, end, merged}) {
    const ranked = sortedBy([...shares.values()], share => share.time, -1);
    /** @param {'calls' | 'time'} key */
    const sum = key => ranked.reduce((total, share) => total + share[key], 0),
      whole = merged ? sum('time') : end - start;
    const rows = ranked
      .slice(0, 8)
      .map(({site, calls, time}) =>
        element(
          'tr',
          {},
          element('td', {className: 'clip'}, swatch(sites[site]), legend.categories[legend.rank[site]].name),
          element('td', {className: 'num'}, formatCount(Math.ceil(calls))),
          element('td', {className: 'num'}, formatShare(whole ? time / whole : 0)),
        ),
      );
    const estimated = ranked.some(share => share.estimated);
    return [
      heading(`${estimated ? 'About ' : ''}${plural(Math.ceil(sum('calls')), 'call')} in ${formatDuration(end - start)}`),
      element('table', {}, ...rows),
      ranked.length > rows.length && remark(`and ${ranked.length - rows.length} more`),
      remark(
        estimated
          ? 'The page holds only a preview of these calls.'
          : merged
            ? 'These are the calls of many goroutines, added up.'
            : 'Zoom in to see each call.',
      ),
    ];
  },

  /** @param {number} track */
  track(track) {
    const {group, lane} = view.contents(track),
      {origin} = group,
      asker = origin?.asked_by ?? origin;
    const kind = run.lanes.kind[lane],
      parent = run.lanes.parent[lane];
    return [
      heading(lane === undefined ? plural(group.goroutines, 'goroutine') : laneName(lane)),
      factList({
        Test: origin?.test,
        Runs: origin?.runs ?? origin?.entry,
        'Started by': asker?.function,
        At: asker?.file && `${asker.file}:${asker.line}`,
        Parent: parent > 0 && `goroutine ${parent}`,
        Process: processName(group),
      }),
      remark(kind === codes.partialLane ? 'Its short calls are in the shared lane of its group.' : ''),
      remark(lane === undefined ? `Click to ${group.open ? 'collapse' : 'expand'}.` : 'Double-click to zoom to it.'),
    ];
  },
};

export const tooltip = {
  /** @param {PointerEvent} event @param {Content[]} content */
  show(event, content) {
    const node = byId('tooltip');
    node.replaceChildren(...present(content));
    node.hidden = false;
    const {offsetWidth: width, offsetHeight: height} = node;
    const y = event.clientY + 18 + height < innerHeight ? event.clientY + 18 : event.clientY - 12 - height;
    node.style.translate = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - width - 8))}px ${Math.max(4, y)}px`;
  },

  hide() {
    byId('tooltip').hidden = true;
  },
};
