// The entry point of the page that "instrument view" serves, which keeps up with the editions of the logs.

import {byId} from '../base/dom.js';
import {model} from '../data/model.js';
import {ask, edition, served} from '../data/server.js';
import {updateTabs} from '../panels/tabs.js';
import {timeline} from '../panels/timeline.js';
import {address} from '../state/address.js';
import {feed} from '../state/feed.js';
import {announce, complain, state} from '../state/state.js';
import {renewReport, startReport} from './report.js';

const POLL = 500; // milliseconds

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
  updateTabs();
  document.body.dataset.edition = fresh.body.dataset.edition;
  await renewReport();
}

const isReadingSource = () => state.tab === 'functions' && Boolean(state.function);

async function watch() {
  for (let whole = false; ; ) {
    const follow = Boolean(model.live) && state.follow && !document.hidden && !isReadingSource();
    const status = await (await ask('status', {follow})).json();
    state.trouble = status.failure ?? '';
    announce('progress');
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
