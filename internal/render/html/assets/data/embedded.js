// The data source of the offline file: what Go wrote into the page itself.

import {byId} from '../base/dom.js';

/** @import {DataSource} from './types.js' */

/** @type {DataSource} */
export const embedded = {timeline: async () => ({columns: await inflate(byId('events').textContent)})};

/** @param {string} base64 */
async function inflate(base64) {
  // @ts-expect-error Only the newest browsers have this method.
  let packed = Uint8Array.fromBase64?.(base64);
  if (!packed) {
    const text = atob(base64);
    packed = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  }
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream('deflate'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}
