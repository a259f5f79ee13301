// The entry point of the page that "instrument view" serves, which keeps up with the editions of the logs.

import {byId, rememberFocus} from '../base/dom.js';
import {formatDuration} from '../base/text.js';
import {model} from '../data/model.js';
import {ask, askPicture, edition, served} from '../data/server.js';
import {firstTab} from '../data/tabs.js';
import {updateTabs} from '../panels/tabs.js';
import {timeline} from '../panels/timeline.js';
import {address} from '../state/address.js';
import {feed} from '../state/feed.js';
import {opened} from '../state/opened.js';
import {announce, complain, listen, state} from '../state/state.js';
import {steps} from '../state/steps.js';
import {renewReport, startReport} from './report.js';

/** @import {Hit} from '../data/types.js' */

const POLL = 500; // milliseconds
const SILENCE = 30_000; // after so long without an answer the page asks again

const following = {
  /** @type {string[]} A sentence for each process that has ended. */
  ended: [],
  lost: false, // the edition that the user froze is gone
  pressed: false, // a button of the pointer is down
};

// Why the page stays with its edition, if it does.
function reasonToHold() {
  if (!model.live || model.partial) return '';
  const moment = model.timeline ? ` at ${formatDuration(model.timeline.end)}` : '';
  if (!state.follow) return `Frozen${moment}. Follow, on the timeline, catches up.`;
  if (state.tab === 'functions' && state.function) return `Held${moment} while a function's page is open.`;
  const listsMore = opened.more.has(`${state.bin} ${state.route}`) && byId(`${state.tab}-panel`).querySelector('.requests');
  if (listsMore) return `Held${moment} while a long list of requests is open.`;
  const isBusy = !getSelection().isCollapsed || (CSS.supports('selector(:open)') && document.querySelector('input:open'));
  return isBusy ? `Held${moment} while text or a colour is being selected.` : '';
}

function showLiveness() {
  const text = [
    ...following.ended,
    following.lost && 'The viewer no longer has the moment that was frozen; this is a later one.',
    reasonToHold() || (model.live && (state.trouble ? 'Not up to date.' : 'Live: the page follows the recording.')),
  ]
    .filter(Boolean)
    .join(' ');
  const line = byId('liveness');
  if (line.textContent !== text) line.textContent = text;
  line.hidden = !text;
  line.classList.toggle('ended', following.ended.length > 0 || following.lost);
}

// The query of the address names the edition that is frozen, so that the server gives that one after a reload.
function noteFreezing() {
  const query = state.follow ? '' : `?frozen=${edition()}`;
  if (query === location.search) return;
  history.replaceState(null, '', location.pathname + query + location.hash);
  if (state.follow) following.lost = false;
  else ask('status', {hold: true}).catch(complain);
}

/** @param {Hit} [hit] */
async function stampOnce(hit) {
  // If the edition is gone, the hit is still found by its times, unless it is very short.
  if (hit && !hit.stamp) hit.stamp = await served.server.stamp(hit).catch(/** @returns {undefined} */ () => undefined);
}

// A page moves on to the findings when they come, unless the user has begun to look at something else.
const cameBare = location.hash.length <= 1;
const shownFirst = firstTab();
const isUntouched = () => (cameBare || state.finding) && steps.inputs === 0 && state.tab === shownFirst;

// Takes over the figures of a newer edition, once all of them have come. One with other views to draw
// needs a new page, to which the address carries the view.
async function fetchEdition() {
  const {chosen, path} = state,
    wasHeld = Boolean(reasonToHold());
  await Promise.all([chosen, path].map(stampOnce));
  const fresh = new DOMParser().parseFromString(await (await fetch('.')).text(), 'text/html'),
    number = Number(fresh.body.dataset.edition);
  const {start: opening} = fresh.querySelector('main').dataset;
  if (['tabs', 'timeline-panel', 'flame-panel', 'functions-panel'].some(id => !fresh.getElementById(id) !== !byId(id))) {
    if (!isUntouched()) document.querySelector('main').dataset.start = opening;
    address.write();
    history.replaceState(null, '', location.pathname + (state.follow ? '' : `?frozen=${number}`) + location.hash);
    location.reload();
    return new Promise(() => {});
  }
  const {start, end} = JSON.parse(fresh.getElementById('model').textContent).timeline ?? {};
  const [picture, ...moved] = await Promise.all([
    end === undefined ? undefined : askPicture({edition: number, from: start, to: end}),
    ...[chosen, path].map(hit => (hit?.stamp ? served.server.retime(hit, number) : hit)),
  ]);
  // A click would be lost if its target were replaced between the press and the release.
  while (following.pressed || feed.loading) await (feed.loading ?? new Promise(wake => setTimeout(wake, POLL / 10)));
  // What the user did meanwhile comes first, and the next round tries again.
  if (chosen !== state.chosen || path !== state.path || address.applying || (!wasHeld && reasonToHold())) return;
  following.lost = wasHeld && !state.follow;
  await address.quietly(async () => {
    const restoreFocus = rememberFocus();
    adoptParts(fresh);
    state.chosen = moved[0];
    await renewReport(picture, moved[1], restoreFocus);
  });
}

/** @param {Document} fresh */
function adoptParts(fresh) {
  for (const part of document.querySelectorAll('[data-renewed]')) if (!fresh.getElementById(part.id)) part.remove();
  for (const part of fresh.querySelectorAll('[data-renewed]')) {
    if (byId(part.id)) byId(part.id).replaceChildren(...part.childNodes);
    else document.querySelector('main').prepend(Object.assign(part, {hidden: true}));
  }
  document.querySelector('main').dataset.start = fresh.querySelector('main').dataset.start;
  if (isUntouched() || !byId(`${state.tab}-panel`)) state.tab = firstTab();
  updateTabs();
  document.body.dataset.edition = fresh.body.dataset.edition;
}

async function watch() {
  for (let whole = false; ; ) {
    const hold = Boolean(reasonToHold()),
      follow = Boolean(model.live) && !hold && !document.hidden;
    const status = await (await ask('status', {follow, hold}, AbortSignal.timeout(SILENCE))).json();
    if (state.trouble && model.timeline) announce('view'); // which loads what a cut in the network has kept from it
    state.trouble = status.failure ?? '';
    following.ended = status.ended ?? [];
    announce('progress');
    if (status.edition !== edition() && hold === Boolean(reasonToHold())) {
      await fetchEdition();
    } else if (model.draft && model.timeline && !whole) {
      // The picture grows as the server reads.
      await feed.loading;
      await feed.loadAll();
      whole = model.timeline.to >= model.timeline.end;
      timeline.show();
    }
    if (!model.partial && !model.live && status.edition === edition()) return;
    await new Promise(wake => setTimeout(wake, POLL));
  }
}

async function keepWatching() {
  try {
    await watch();
  } catch (error) {
    complain(error);
    setTimeout(keepWatching, 2 * POLL);
  }
}

const frozenAt = new URLSearchParams(location.search).get('frozen');
state.follow = frozenAt === null;
following.lost = !state.follow && Number(frozenAt) !== edition();
for (const type of ['pointerdown', 'pointerup', 'pointercancel', 'pointermove']) {
  addEventListener(type, event => Object.assign(following, {pressed: /** @type {PointerEvent} */ (event).buttons === 1}), true);
}
listen('everything', noteFreezing);
listen('everything', showLiveness);
listen('progress', showLiveness);
listen('request', showLiveness);
listen('choice', () => model.live && stampOnce(state.chosen).then(() => announce('moved')));
startReport(served).then(keepWatching);
