// A route's requests: their distribution, a list of them, and the path of the one that is open.

import {element, link, linkLine, present} from '../base/dom.js';
import {formatCount, formatDuration, formatTime, plural} from '../base/text.js';
import {model} from '../data/model.js';
import {ofProcess, shortName} from '../data/names.js';
import {colorOfState} from '../painters/palette.js';
import {feed} from '../state/feed.js';
import {binsOf, isSameRequest, opened} from '../state/opened.js';
import {announce, state} from '../state/state.js';
import {distribution, figureTable} from './function.js';
import {stepTable} from './path.js';
import {aside, block} from './pieces.js';

/** @import {Hit, Piece, Request} from '../data/types.js' */

const BINS_PER_DOUBLING = 4; // as in routes.go
const LISTED_SLOWEST = 50;
const DRAWN_GOROUTINES = 16;

/** @param {number} bin */
const shortestIn = bin => 2 ** (bin / BINS_PER_DOUBLING) - 1;
/** @param {Request} request @returns {Hit} */
const hitOf = ({process, goroutine, start, end, stamp}) => ({process, goroutine, start, end, stamp, request: true});

/** @param {Partial<typeof state>} change */
export function choose(change) {
  if (state.path?.request) state.path = undefined; // the address can only light the request that is open
  Object.assign(state, change);
  announce('everything');
}

/**
 * The chosen bin's requests, or else the slowest of all, as far as the page has them without a gap.
 * @param {string} name @param {number} [chosen]
 */
function listOf(name, chosen) {
  if (chosen !== undefined) return opened.listed(name, chosen);
  const list = [];
  for (const [number, {count}] of binsOf(name)) {
    const held = opened.listed(name, number);
    if (list.push(...held.slice(0, LISTED_SLOWEST)) >= LISTED_SLOWEST || held.length < count) break;
  }
  return list.slice(0, LISTED_SLOWEST);
}

/** @param {string} name @param {number} [chosen] */
function durations(name, chosen) {
  const route = model.routes[name],
    numbers = binsOf(name).map(([number]) => number),
    [low, high] = [numbers.at(-1), numbers[0]];
  const bins = Array.from({length: high - low + 1}, (_, i) => route[low + i]?.count ?? 0),
    [bars, axis] = distribution({bins, min_ns: shortestIn(low), max_ns: shortestIn(high + 1)}, 'request');
  for (const [i, bar] of /** @type {HTMLElement[]} */ ([...bars.children]).entries()) {
    if (!bins[i]) continue;
    Object.assign(bar, {role: 'button', tabIndex: 0, ariaLabel: bar.title, ariaPressed: String(low + i === chosen)});
    bar.onclick = () => choose({route: name, bin: low + i === chosen ? undefined : low + i, request: undefined});
    bar.onkeydown = event => void (event.key === 'Enter' && bar.click());
  }
  const count = bins.reduce((sum, each) => sum + each),
    title = `durations of ${plural(count, 'request')}`;
  return block(title, bars, axis, aside('On a log scale. Heights go by the square root of the count. Click a bar to list its requests.'));
}

/** @param {string} name @param {number | undefined} chosen @param {Request[]} list @param {Hit} open */
function listing(name, chosen, list, open) {
  const table = figureTable(
    ['start', 'goroutine', 'duration'],
    list.map(request => [
      link(`at ${formatTime(request.start, 1000)}`, () => choose({route: name, bin: chosen, request: hitOf(request)}), 'Open this request'),
      `${request.goroutine}${ofProcess(request)}`,
      formatDuration(request.duration) + (request.unfinished ? ', not ended' : ''),
    ]),
  );
  table.classList.add('requests');
  table.querySelectorAll('tbody tr')[list.findIndex(request => isSameRequest(request, open))]?.setAttribute('aria-current', 'true');
  if (chosen === undefined) return block('slowest requests', table);
  const rest = model.routes[name][chosen].count - list.length;
  const more = feed.server
    ? link(`Show more of the other ${formatCount(rest)}`, () => opened.fetchMore(name, chosen).then(() => announce('request')))
    : aside(`This file leaves out ${formatCount(rest)} more. "instrument view" opens every one, and -all saves them.`);
  return block(`requests of ${formatDuration(shortestIn(chosen))} to ${formatDuration(shortestIn(chosen + 1))}`, table, rest > 0 && more);
}

/**
 * A row for each goroutine that a path passes, in the order in which it gets there.
 * @param {Piece[]} pieces
 */
function waterfall(pieces) {
  const start = pieces[0].start_ns,
    length = pieces.at(-1).end_ns - start || 1;
  /** @type {Map<string, HTMLElement>} */
  const rows = new Map();
  for (const piece of pieces) {
    let name = piece.state && piece.goroutine ? `goroutine ${piece.goroutine}${ofProcess(piece)}` : 'short or unknown steps';
    if (!rows.has(name) && rows.size >= DRAWN_GOROUTINES) name = 'other goroutines';
    if (!rows.has(name)) rows.set(name, element('dd'));
    const title = present([shortName(piece.name), piece.state, piece.at, formatDuration(piece.ns)]).join(' · '),
      bar = element('i', {title});
    Object.assign(bar.style, {
      left: `${(100 * (piece.start_ns - start)) / length}%`,
      width: `${(100 * (piece.end_ns - piece.start_ns)) / length}%`,
      background: colorOfState(piece.state),
    });
    rows.get(name).append(bar);
  }
  return element('dl', {className: 'waterfall'}, ...[...rows].flatMap(([name, row]) => [element('dt', {}, name), row]));
}

/** @param {Hit} request @param {() => void} pin Makes it the user's choice. */
function pathBlock(request, pin) {
  opened.follow(request);
  const {pieces} = opened;
  if (!pieces?.length)
    return block('path of the request', aside(pieces ? 'The log does not hold the whole of this request.' : 'Following it…'));
  const total = pieces.reduce((sum, piece) => sum + piece.ns, 0);
  return block(
    `path of the request at ${formatTime(pieces[0].start_ns, 1000)}, which took ${formatDuration(total)}`,
    waterfall(pieces),
    element('div', {className: 'details steps'}, ...stepTable(request, pieces)),
    model.timeline &&
      linkLine('Show it on the timeline', () => {
        pin();
        return opened.showOnTimeline();
      }),
  );
}

/**
 * Until the user opens a request, the first of the list is open.
 * @param {string} name
 */
export function routeBlocks(name) {
  const isChosen = state.route === name,
    chosen = isChosen && model.routes[name][state.bin] ? state.bin : undefined,
    list = listOf(name, chosen),
    open = (isChosen && state.request) || hitOf(list[0]);
  const pin = () => choose({route: name, bin: chosen, request: open});
  return [element('div', {className: 'blocks'}, durations(name, chosen), listing(name, chosen, list, open)), pathBlock(open, pin)];
}
