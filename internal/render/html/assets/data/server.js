// The data source of the page that "instrument view" serves.

/** @import {DataSource, Picture} from './types.js' */

// An edition is the logs as the server once opened them. Sites are numbered anew in each.
export const edition = () => Number(document.body.dataset.edition);

/** @param {string} what @param {object} question @param {AbortSignal} [signal] */
export async function ask(what, question, signal) {
  const response = await fetch(what, {method: 'POST', body: JSON.stringify({edition: edition(), ...question}), signal});
  if (response.status === 204) throw Error('The logs have just been read anew; this page follows in a moment.');
  if (!response.ok) throw Error(await response.text());
  return response;
}

/** @param {{from: number, to: number, edition?: number}} question @param {AbortSignal} [signal] @returns {Promise<Picture>} */
export async function askPicture(question, signal) {
  const bytes = new Uint8Array(await (await ask('timeline', question, signal)).arrayBuffer()),
    line = bytes.indexOf(10);
  return {timeline: JSON.parse(new TextDecoder().decode(bytes.subarray(0, line))), columns: bytes.subarray(line + 1)};
}

/** @type {DataSource} */
export const served = {
  timeline: (from, to, signal) => askPicture({from, to}, signal),
  server: {
    find: async question => (await ask('find', question)).json(),
    path: async ({process, goroutine, start, end, request, stamp}) =>
      (await ask(request ? 'request' : 'path', {call: {process, goroutine, start, end}, stamp})).json(),
    requests: async (text, bin, after) => (await ask('requests', {text, bin, after})).json(),
    source: async site => (await ask('source', {site})).json(),
    stamp: async ({process, start}) => (await ask('stamp', {call: {process, start}})).json(),
    async retime(hit, number = edition()) {
      const now = await (await ask('time', {edition: number, stamp: hit.stamp, call: {process: hit.process}})).json();
      return now ? {...hit, process: now.process, start: now.start, end: hit.end + now.start - hit.start} : undefined;
    },
  },
};
