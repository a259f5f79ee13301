// The small drawings of evidence: who waits for whom in a hang, and live memory over time.

import {element, shape} from '../base/dom.js';
import {formatBytes, formatDuration} from '../base/text.js';
import {aside, block} from './pieces.js';

/** @import {Content} from '../base/dom.js' */
/** @import {Hang, HeapPoint} from '../data/types.js' */

const CHART = {width: 640, height: 190, left: 56, top: 10, bottom: 24, right: 16};

/** @param {string} className @param {string} title @param {...Content} lines */
const box = (className, title, ...lines) =>
  element('div', {className: `node ${className}`}, element('b', {}, title), ...lines.map(line => line && element('p', {}, line)));
/** @param {string} text */
const arrowDown = text => element('div', {className: 'down'}, text);

/**
 * Each goroutine is above the one that it waits for. In a cycle an arrow leads from the last back to the first.
 * @param {Hang} hang
 */
export function hangBlock({cycle, members, behind = []}) {
  const chain = members.flatMap(({goroutine, at, other, otherAt, ended}, i) => {
    const before = cycle && members.at(i - 1),
      node = box(
        'stuck',
        `goroutine ${goroutine}`,
        before?.otherAt && `blocks ${members.length > 1 ? `goroutine ${before.goroutine}` : 'itself'} since ${before.otherAt}`,
        `waits at ${at}`,
      );
    if (cycle) return i < members.length - 1 ? [node, arrowDown('waits for')] : [node];
    if (!other) return [node, arrowDown('waits for'), box('gone', 'nothing that is left to wake it')];
    return [node, arrowDown('waits for'), box(ended ? 'gone' : '', `goroutine ${other}${ended ? ', which has ended' : ''}`, otherAt)];
  });
  const back = cycle && element('div', {className: 'back'}, element('span', {}, members.length > 1 ? 'waits for' : 'waits for itself'));
  return block(
    cycle ? 'the cycle' : 'who waits for whom',
    element('div', {className: 'hang'}, element('div', {className: 'chain'}, ...chain), back),
    behind.length > 0 && aside(`Stuck behind: ${behind.join('; ')}.`),
  );
}

/** @param {HeapPoint[]} points */
export function memoryBlock(points) {
  const {width, height, left, top, bottom, right} = CHART,
    end = points.at(-1).time || 1,
    most = Math.max(1, ...points.map(point => point.bytes));
  const x = /** @param {number} time */ time => left + ((width - left - right) * time) / end,
    y = /** @param {number} bytes */ bytes => height - bottom - ((height - top - bottom) * bytes) / most;
  const grid = [0, 0.5, 1].flatMap(share => [
    shape('line', {x1: left, x2: width - right, y1: y(share * most), y2: y(share * most)}),
    shape('text', {x: left - 6, y: y(share * most) + 4, 'text-anchor': 'end'}, formatBytes(Math.round(share * most))),
    shape('text', {x: x(share * end), y: height - 6, 'text-anchor': share < 1 ? 'middle' : 'end'}, formatDuration(share * end)),
  ]);
  const hasOwn = points.some(point => point.here > 0);
  /** @param {'bytes' | 'here'} key */
  const curve = key => {
    const dots = points.map(({time, [key]: bytes}) => {
      const title = shape('title', {}, `${formatBytes(bytes)} at ${formatDuration(time)}`);
      return shape('circle', {cx: x(time), cy: y(bytes), r: key === 'here' ? 3 : 4.5}, title);
    });
    const line = shape('polyline', {points: points.map(point => `${x(point.time)},${y(point[key])}`).join(' ')});
    return shape('g', {class: key}, line, ...dots);
  };
  const chart = {class: 'chart', viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': 'Live memory over time'};
  return block(
    'live memory',
    shape('svg', chart, ...grid, curve('bytes'), hasOwn && curve('here')),
    aside(
      `Blue is the whole live heap${hasOwn ? ', and orange the part that was allocated at this line' : ''}. ` +
        'Each dot is a collection that the log kept, estimated from samples.',
    ),
  );
}
