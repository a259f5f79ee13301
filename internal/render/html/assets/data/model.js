// What the page says about the run, apart from the timeline's columns. It is empty until loaded.

import {byId} from '../base/dom.js';

/** @import {Codes, Hit, Model, Site} from './types.js' */

export const model = /** @type {Model} */ ({});

/** @type {Site[]} */
export const sites = [];

/** @type {Map<string, Site>} */
export const siteByKey = new Map();

// The numbers by which the columns say what kind of mark, track or call each is.
export const codes = /** @type {Codes} */ ({});

/**
 * What the address calls a site. A site that only owns messages has no name, and two programs may each have a site of one name.
 * @param {Site} site
 */
export const siteName = site => site.name || `${site.project} messages`;

export function loadModel() {
  Object.assign(model, {draft: false, partial: false, live: false}, JSON.parse(byId('model').textContent));
  sites.length = 0;
  Object.assign(sites, model.sites);
  siteByKey.clear();
  for (const site of sites) {
    for (site.key = siteName(site); siteByKey.has(site.key); ) site.key += "'";
    siteByKey.set(site.key, site);
  }
  Object.assign(codes, model.timeline?.codes);
}

/** @param {Site} site @returns {(Hit & {duration: number})[]} */
export const slowestOf = site =>
  (site.slowest ?? []).map(([process, goroutine, level, start, end, duration]) => ({process, goroutine, level, start, end, duration}));

/** @param {Site} site @param {number} [index] */
export const hasPage = (site, index = sites.indexOf(site)) => index < model.functions || Boolean(site.costs);

// Time running is CPU time only where the recorder had the thread's clock.
export const hasCPUTime = () => model.weights?.some(weight => weight.name === 'cpu');
