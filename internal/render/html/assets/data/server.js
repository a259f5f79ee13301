// The data source of the page that "instrument view" serves.

import {byId} from '../base/dom.js';

/** @import {DataSource} from './types.js' */

// An edition is the logs as the server once opened them. Sites are numbered anew in each.
export const edition = () => Number(document.body.dataset.edition);

/** @param {string} what @param {object} question @param {AbortSignal} [signal] */
export async function ask(what, question, signal) {
  const response = await fetch(what, {method: 'POST', body: JSON.stringify({edition: edition(), ...question}), signal});
  if (response.status === 204) throw Error('The logs have just been read anew; this page follows in a moment.');
  if (!response.ok) throw Error(await response.text());
  return response;
}

/** @type {DataSource} */
export const served = {
  model: async () => JSON.parse(byId('model').textContent),
  async timeline(from, to, signal) {
    const bytes = new Uint8Array(await (await ask('timeline', {from, to}, signal)).arrayBuffer()),
      line = bytes.indexOf(10);
    return {timeline: JSON.parse(new TextDecoder().decode(bytes.subarray(0, line))), columns: bytes.subarray(line + 1)};
  },
  server: {
    find: async question => (await ask('find', question)).json(),
    path: async call => (await ask('path', {call})).json(),
    source: async site => (await ask('source', {site})).json(),
  },
};
