// Starting a report's page.

import {address} from './address.js';
import {theme} from './colors.js';
import {controls} from './controls.js';
import {tooltip} from './details.js';
import {painter} from './draw.js';
import {feed} from './feed.js';
import {flame} from './flame.js';
import {functions} from './functions.js';
import {legend} from './legend.js';
import {linkNames, linkTables} from './links.js';
import {loadModel, model} from './model.js';
import {page} from './page.js';
import {pane} from './pane.js';
import {search} from './search.js';
import {states} from './states.js';
import {sortTablesOnClick} from './tables.js';
import {byId, element} from './text.js';
import {timeline} from './timeline.js';
import {view} from './view.js';

/** @import {DataSource} from './types.js' */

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

/** @param {DataSource} source */
async function showReport(source) {
  feed.source = source;
  page.start();
  for (const [tab, each] of Object.entries({timeline, flame, functions})) {
    if (!byId(`${tab}-panel`)) continue;
    byId(`${tab}-panel`).append(/** @type {HTMLTemplateElement} */ (byId(`${tab}-parts`)).content);
    page.views[tab] = each;
  }
  await loadFigures();
  for (const each of Object.values(page.views)) each.start();
  if (model.timeline) for (const part of [legend, search, controls, pane, states]) part.start();
  document.addEventListener('refresh', () => {
    theme.read();
    legend.paint();
    tooltip.hide();
    document.body.dataset.tab = page.tab;
    if (!model.timeline) return;
    byId('toolbar').hidden = page.tab !== 'timeline' && page.tab !== 'flame';
    pane.update();
    search.report();
  });
  await address.start();
}

async function loadFigures() {
  await loadModel(feed.source);
  sortTablesOnClick();
  linkNames();
  for (const each of Object.values(page.views)) each.load?.();
  if (!model.timeline) return;
  linkTables();
  painter.start();
  legend.load();
  byId('follow').hidden = !model.live;
  await feed.loadAll();
}

// Shows a newer edition as the last was shown. A view of the end keeps to the end.
export async function renewReport() {
  const old = address.spell(),
    before = model.timeline?.end;
  timeline.frozen = true;
  try {
    await loadFigures();
  } finally {
    timeline.frozen = false;
  }
  // The user may have typed or moved meanwhile, but which rows were hidden went with the old sites.
  const state = address.spell();
  for (const key of ['hide', 'show']) for (const name of old.getAll(key)) state.append(key, name);
  for (const key of view.end >= before && state.has('from') ? ['from', 'to'] : []) {
    state.set(key, String(Number(state.get(key)) + model.timeline.end - before));
  }
  address.moving = true;
  await address.apply(state);
}
