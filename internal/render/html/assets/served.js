// The entry point of the page that "instrument view" serves, and its data source.

import {address} from './address.js';
import {complain, feed} from './feed.js';
import {functionPage} from './function.js';
import {model} from './model.js';
import {page} from './page.js';
import {renewReport, startReport} from './report.js';
import {byId} from './text.js';
import {timeline} from './timeline.js';

/** @import {DataSource} from './types.js' */

const POLL = 500; // milliseconds

// An edition is the logs as the server once opened them. Sites are numbered anew in each.
const edition = () => Number(document.body.dataset.edition);

/** @param {string} what @param {object} question @param {AbortSignal} [signal] */
async function ask(what, question, signal) {
  const response = await fetch(what, {method: 'POST', body: JSON.stringify({edition: edition(), ...question}), signal});
  if (response.status === 204) throw Error('The logs have just been read anew; this page follows in a moment.');
  if (!response.ok) throw Error(await response.text());
  return response;
}

/** @type {DataSource} */
const served = {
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

// Takes over the figures of a newer edition. One with other views to draw needs a new page, to which the address carries the view.
async function fetchEdition() {
  const fresh = new DOMParser().parseFromString(await (await fetch('.')).text(), 'text/html');
  address.write();
  if (['tabs', 'timeline-panel', 'flame-panel', 'functions-panel'].some(id => !fresh.getElementById(id) !== !byId(id))) {
    location.reload();
    return new Promise(() => {});
  }
  await feed.loading;
  for (const part of document.querySelectorAll('[data-renewed]')) if (!fresh.getElementById(part.id)) part.remove();
  for (const part of fresh.querySelectorAll('[data-renewed]')) {
    if (byId(part.id)) byId(part.id).replaceChildren(...part.childNodes);
    else document.querySelector('main').prepend(Object.assign(part, {hidden: true}));
  }
  page.start();
  page.markTab();
  document.body.dataset.edition = fresh.body.dataset.edition;
  await renewReport();
}

const isReadingSource = () => page.tab === 'functions' && Boolean(functionPage.site);

async function watch() {
  for (let whole = false; ; ) {
    const follow = Boolean(model.live) && byId('follow')?.ariaPressed !== 'false' && !document.hidden && !isReadingSource();
    const status = await (await ask('status', {follow})).json();
    byId('trouble').hidden = !status.failure;
    byId('trouble').textContent = status.failure ?? '';
    if (status.edition !== edition()) {
      await fetchEdition();
    } else if (model.draft && model.timeline && !whole) {
      // The picture grows as the server reads.
      await feed.loading;
      await feed.loadAll();
      whole = model.timeline.to >= model.timeline.end;
      timeline.show();
    }
    if (!model.partial && !model.live) return;
    await new Promise(wake => setTimeout(wake, POLL));
  }
}

async function keepWatching() {
  try {
    await watch();
  } catch (error) {
    complain(error);
    if (!(error instanceof TypeError)) setTimeout(keepWatching, POLL);
  }
}

startReport(served).then(keepWatching);
