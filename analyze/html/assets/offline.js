// The entry point of a report that is one file. The promise ready is kept once it is first drawn.

import {embedded} from './embedded.js';
import {showReport} from './report.js';
import {element} from './text.js';

Object.assign(globalThis, {
  ready: showReport(embedded).catch(error => {
    document
      .querySelector('main')
      .replaceChildren(
        element(
          'p',
          {className: 'failure'},
          `This page cannot be shown. The file may be cut short, or the browser too old. (${error.message})`,
        ),
      );
  }),
});
