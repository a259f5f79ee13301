// The steps of a call's critical path, in its details.

import {element, link} from '../base/dom.js';
import {sortedBy} from '../base/order.js';
import {formatDuration, formatShare} from '../base/text.js';
import {shortName} from '../data/names.js';
import {critical} from '../state/critical.js';
import {guide} from '../state/guide.js';
import {stateSwatch} from './pieces.js';

/** @import {Content} from '../base/dom.js' */
/** @import {Hit, Piece} from '../data/types.js' */

const LISTED_STEPS = 8;

/** @param {Hit} call @returns {Content[]} */
export function describePath(call) {
  if (!critical.isLit(call))
    return [
      critical.knows(call) &&
        element(
          'p',
          {},
          link('Show its critical path', () => critical.light(call)),
        ),
    ];
  const title = element(
    'h5',
    {},
    'Critical path ',
    link('hide', () => critical.light()),
  );
  if (!critical.pieces?.length)
    return [title, element('p', {className: 'faint'}, critical.pieces ? 'The log holds only a part of this call.' : 'Following it…')];
  /** @type {Map<string, {ns: number, longest: Piece}>} */
  const steps = new Map();
  for (const piece of critical.pieces) {
    const key = `${piece.state} ${piece.name}`,
      step = steps.get(key) ?? {ns: 0, longest: piece};
    steps.set(key, {ns: step.ns + piece.ns, longest: piece.ns > step.longest.ns ? piece : step.longest});
  }
  const total = critical.pieces.reduce((sum, piece) => sum + piece.ns, 0);
  const rows = sortedBy([...steps.values()], step => step.ns, -1)
    .slice(0, LISTED_STEPS)
    .map(({ns, longest: {name, state, goroutine, start_ns: start, end_ns: end}}) =>
      element(
        'tr',
        {},
        element(
          'td',
          {className: 'wide step', title: name},
          link(
            shortName(name) || 'short steps',
            () => guide.goToMoment(call.process, goroutine, (start + end) / 2),
            'Go to its longest stretch',
          ),
          ' ',
          state && element('span', {}, stateSwatch(state), state, goroutine !== call.goroutine && ` on goroutine ${goroutine}`),
        ),
        element('td', {className: 'num'}, formatDuration(ns)),
        element('td', {className: 'num'}, formatShare(ns / (total || 1))),
      ),
    );
  return [
    title,
    element('table', {}, ...rows),
    steps.size > rows.length && element('p', {className: 'faint'}, `and ${steps.size - rows.length} more`),
  ];
}
