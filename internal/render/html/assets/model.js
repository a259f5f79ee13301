// What the data source says about the run, apart from the timeline's columns. It is empty until loaded.

/** @import {Codes, DataSource, Model, Site} from './types.js' */

export const model = /** @type {Model} */ ({});

/** @type {Site[]} */
export const sites = [];

// The numbers by which the columns say what kind of mark, track or call each is.
export const codes = /** @type {Codes} */ ({});

/**
 * What the address calls a site. An owner of messages has no name.
 * @param {Site} site
 */
export const siteKey = site => site.name || `${site.project} messages`;

/** @param {DataSource} source */
export async function loadModel(source) {
  Object.assign(model, {draft: false, partial: false, live: false}, await source.model());
  sites.length = 0;
  Object.assign(sites, model.sites);
  Object.assign(codes, model.timeline?.codes);
}
