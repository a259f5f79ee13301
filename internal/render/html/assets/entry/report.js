// Starting a report's page.

import {byId, element} from '../base/dom.js';
import {loadModel, model, siteByKey, sites} from '../data/model.js';
import {run} from '../data/run.js';
import {palette, theme} from '../painters/palette.js';
import {painter} from '../painters/tracks.js';
import {controls} from '../panels/controls.js';
import {findings} from '../panels/findings.js';
import {flame} from '../panels/flame.js';
import {functions} from '../panels/functions.js';
import {legend} from '../panels/legend.js';
import {linkNames, linkTables} from '../panels/links.js';
import {pane} from '../panels/pane.js';
import {sortTablesOnClick, startSorting} from '../panels/tables.js';
import {startTabs} from '../panels/tabs.js';
import {timeline} from '../panels/timeline.js';
import {topBar} from '../panels/toolbar.js';
import {tooltip} from '../panels/tooltip.js';
import {address} from '../state/address.js';
import {categories} from '../state/categories.js';
import {critical} from '../state/critical.js';
import {feed} from '../state/feed.js';
import {announce, listen, state} from '../state/state.js';
import {view} from '../state/view.js';

/** @import {DataSource, Hit, Picture} from '../data/types.js' */

/**
 * The promise, which is also the global ready, is kept once the page is first drawn.
 * @param {DataSource} source
 */
export function startReport(source) {
  const ready = showReport(source).catch(error => {
    const cause = source.server ? 'Reload it.' : 'The file may be cut short, or the browser too old.';
    const failure = element('p', {className: 'failure'}, `This page cannot be shown. ${cause} (${error.message})`);
    document.querySelector('main').replaceChildren(failure);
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
  startSorting();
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
  findings.start();
  listen('everything', () => drawers[state.tab]?.show());
  await address.start();
  if (model.timeline) timeline.draw();
}

/** @param {Picture} [picture] */
async function loadFigures(picture) {
  loadModel();
  categories.groupings = {};
  sortTablesOnClick();
  linkNames();
  findings.load();
  for (const drawer of Object.values(drawers)) drawer.load?.();
  if (!model.timeline) return;
  linkTables();
  painter.start();
  await feed.loadAll(picture);
}

/**
 * Shows a newer edition as the last was shown. A view of the end keeps to the end.
 * @param {Picture} picture @param {Hit} path The call whose path is lit, if any, in the new edition's times.
 * @param {() => void} restoreFocus
 */
export async function renewReport(picture, path, restoreFocus) {
  const known = new Set(siteByKey.keys()),
    hidesMost = address.spell().has('show'),
    before = model.timeline?.end,
    keepsToEnd = view.end >= before && !view.fits;
  feed.frozen = true;
  try {
    await loadFigures(picture);
  } finally {
    feed.frozen = false;
  }
  if (hidesMost) for (const site of sites) if (!known.has(site.key) && !site.unlisted) state.hidden.add(site.key);
  if (keepsToEnd) view.setRange(view.start + model.timeline.end - before, view.end + model.timeline.end - before);
  announce('everything');
  restoreFocus();
  if (!model.timeline) return;
  const lit = state.path;
  await feed.settle();
  announce('choice');
  const call = path && state.path === lit && (lit.request ? lit : run.locate(run.find(path)));
  if (call) await critical.renew(call);
}
