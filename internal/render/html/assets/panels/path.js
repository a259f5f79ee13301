// The steps of a call's critical path, in its details.

import {element, figureRow, link, linkLine} from '../base/dom.js';
import {sortedBy} from '../base/order.js';
import {formatDuration, formatShare} from '../base/text.js';
import {model} from '../data/model.js';
import {ofProcess, shortName} from '../data/names.js';
import {critical} from '../state/critical.js';
import {guide} from '../state/guide.js';
import {state} from '../state/state.js';
import {remark, stateSwatch} from './pieces.js';

/** @import {Content} from '../base/dom.js' */
/** @import {Hit, Piece} from '../data/types.js' */

const LISTED_STEPS = 8;

/** @param {Hit} call @returns {Content[]} */
export function describePath(call) {
  if (!critical.isLit(call)) return [critical.knows(call) && linkLine('Show its critical path', () => critical.light(call))];
  const hide = link('hide', () => critical.light()),
    title = element('h5', {}, state.path.request ? "Its request's critical path " : 'Critical path ', hide);
  if (!critical.pieces?.length) return [title, remark(critical.pieces ? 'The log holds only a part of this call.' : 'Following it…')];
  return [title, ...stepTable(call, critical.pieces)];
}

/** @param {Hit} call @param {Piece[]} pieces @returns {Content[]} */
export function stepTable(call, pieces) {
  /** @type {Map<string, {ns: number, longest: Piece}>} */
  const steps = new Map();
  for (const piece of pieces) {
    const key = `${piece.process} ${piece.state} ${piece.name} ${piece.at}`,
      step = steps.get(key) ?? {ns: 0, longest: piece};
    steps.set(key, {ns: step.ns + piece.ns, longest: piece.ns > step.longest.ns ? piece : step.longest});
  }
  const total = pieces.reduce((sum, piece) => sum + piece.ns, 0);
  const rows = sortedBy([...steps.values()], step => step.ns, -1)
    .slice(0, LISTED_STEPS)
    .map(({ns, longest: {name, state: doing, at, process, goroutine, start_ns: start, end_ns: end}}) => {
      const label = shortName(name) || 'short steps',
        abroad = process !== call.process;
      const elsewhere = (abroad || goroutine !== call.goroutine) && ` on goroutine ${goroutine}${abroad ? ofProcess({process}) : ''}`;
      const step = element(
        'td',
        {className: 'wide step', title: name},
        model.timeline ? link(label, () => guide.goToMoment(process, goroutine, (start + end) / 2), 'Go to its longest stretch') : label,
        ' ',
        doing && element('span', {}, stateSwatch(doing), doing, elsewhere),
        at && element('small', {className: 'faint'}, ` at ${at}`),
      );
      return figureRow(step, formatDuration(ns), formatShare(ns / (total || 1)));
    });
  return [element('table', {}, ...rows), steps.size > rows.length && remark(`and ${steps.size - rows.length} more`)];
}
