// Starting a report's page.

import {byId, element} from '../base/dom.js';
import {loadModel, model} from '../data/model.js';
import {palette, theme} from '../painters/palette.js';
import {painter} from '../painters/tracks.js';
import {controls} from '../panels/controls.js';
import {flame} from '../panels/flame.js';
import {functions} from '../panels/functions.js';
import {legend} from '../panels/legend.js';
import {linkNames, linkTables} from '../panels/links.js';
import {pane} from '../panels/pane.js';
import {sortTablesOnClick} from '../panels/tables.js';
import {startTabs} from '../panels/tabs.js';
import {timeline} from '../panels/timeline.js';
import {topBar} from '../panels/toolbar.js';
import {tooltip} from '../panels/tooltip.js';
import {address} from '../state/address.js';
import {categories} from '../state/categories.js';
import {feed} from '../state/feed.js';
import {listen, state} from '../state/state.js';
import {view} from '../state/view.js';

/** @import {DataSource} from '../data/types.js' */

/**
 * The promise, which is also the global ready, is kept once the page is first drawn.
 * @param {DataSource} source
 */
export function startReport(source) {
  const ready = showReport(source).catch(error => {
    const cause = source.server ? 'Reload it.' : 'The file may be cut short, or the browser too old.';
    document
      .querySelector('main')
      .replaceChildren(element('p', {className: 'failure'}, `This page cannot be shown. ${cause} (${error.message})`));
  });
  Object.assign(globalThis, {ready});
  return ready;
}

/** @type {Record<string, {start(): void, show(): void, load?(): void}>} By tab: what draws it. */
const drawers = {};

/** @param {DataSource} source */
async function showReport(source) {
  feed.source = source;
  startTabs();
  for (const [tab, drawer] of Object.entries({timeline, flame, functions})) {
    if (!byId(`${tab}-panel`)) continue;
    byId(`${tab}-panel`).append(/** @type {HTMLTemplateElement} */ (byId(`${tab}-parts`)).content);
    drawers[tab] = drawer;
  }
  await loadFigures();
  // Listeners run in this order: the colours, the panels around the tab, and then the tab, which takes the room that those leave.
  listen('everything', () => {
    theme.read();
    categories.update();
    palette.update();
    tooltip.hide();
  });
  if (model.timeline) for (const panel of [legend, topBar, controls, pane]) panel.start();
  for (const drawer of Object.values(drawers)) drawer.start();
  listen('everything', () => drawers[state.tab]?.show());
  await address.start();
  if (model.timeline) timeline.draw();
}

async function loadFigures() {
  await loadModel(feed.source);
  categories.groupings = {};
  sortTablesOnClick();
  linkNames();
  for (const drawer of Object.values(drawers)) drawer.load?.();
  if (!model.timeline) return;
  linkTables();
  painter.start();
  await feed.loadAll();
}

// Shows a newer edition as the last was shown. A view of the end keeps to the end.
export async function renewReport() {
  const old = address.spell(),
    before = model.timeline?.end;
  feed.frozen = true;
  try {
    await loadFigures();
  } finally {
    feed.frozen = false;
  }
  // The user may have typed or moved meanwhile. If most sites were hidden, so are the new ones.
  const params = address.spell();
  if (old.has('show')) params.delete('show');
  for (const name of old.getAll('show')) params.append('show', name);
  for (const key of view.end >= before && params.has('from') ? ['from', 'to'] : []) {
    params.set(key, String(Number(params.get(key)) + model.timeline.end - before));
  }
  address.moving = true;
  await address.apply(params);
}
