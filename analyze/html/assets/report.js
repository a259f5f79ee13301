// Starting a report's page.

import {theme} from './colors.js';
import {controls} from './controls.js';
import {tooltip} from './details.js';
import {flame} from './flame.js';
import {functions} from './functions.js';
import {legend} from './legend.js';
import {loadModel, model, sites} from './model.js';
import {page} from './page.js';
import {run} from './run.js';
import {search} from './search.js';
import {sortTablesOnClick} from './tables.js';
import {byId} from './text.js';
import {timeline} from './timeline.js';
import {unpack} from './unpack.js';

/** @import {DataSource} from './types.js' */

/** @param {DataSource} source */
export async function showReport(source) {
  page.start();
  sortTablesOnClick();
  await loadModel(source);
  const drawn = {timeline, flame, functions};
  if (model.timeline) run.load(unpack(await source.timeline(model.from, model.to)));
  search.matches = new Uint8Array(sites.length);
  for (const [tab, each] of Object.entries(drawn)) {
    if (!byId(`${tab}-panel`)) continue;
    byId(`${tab}-panel`).append(/** @type {HTMLTemplateElement} */ (byId(`${tab}-parts`)).content);
    page.views[tab] = each;
    each.start();
  }
  if (model.timeline) for (const part of [legend, search, controls]) part.start();
  document.addEventListener('refresh', () => {
    theme.read();
    legend.paint();
    tooltip.hide();
    document.body.dataset.tab = page.tab;
    if (!model.timeline) return;
    byId('toolbar').hidden = page.tab !== 'timeline' && page.tab !== 'flame';
    byId('side').hidden = byId('toolbar').hidden || byId('toggle-legend').ariaPressed === 'false';
  });
  page.open(page.tab);
}
