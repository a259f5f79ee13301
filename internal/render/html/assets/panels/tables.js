// Sorting tables by a click on a heading.

import {sortedBy} from '../base/order.js';
import {announce, listen, state} from '../state/state.js';

/** @type {Map<string, () => void>} By a table's name: what brings it into the order that the state gives. */
const sorters = new Map();

export function startSorting() {
  listen('everything', () => {
    for (const sorter of sorters.values()) sorter();
  });
}

/**
 * Numbers start with the largest, text from A.
 * @param {string} name What the state calls the table.
 * @param {HTMLElement[]} headings @param {(column: number, sign: number) => void} [sort] Gets column -1 for the first order.
 */
export function makeSortable(name, headings, sort) {
  /** @type {{column: number, sign: number}} */
  let shown;
  sorters.set(name, () => {
    if (shown === state.sorts.get(name)) return;
    shown = state.sorts.get(name);
    const {column, sign} = headings[shown?.column] ? shown : {column: -1, sign: 1};
    for (const [i, heading] of headings.entries()) heading.ariaSort = i !== column ? null : sign > 0 ? 'ascending' : 'descending';
    sort?.(column, sign);
  });
  headings.forEach((heading, column) => {
    heading.tabIndex = 0;
    heading.onkeydown = event => {
      if (event.key === 'Enter') heading.click();
    };
    heading.onclick = () => {
      const ascending = heading.ariaSort ? heading.ariaSort === 'descending' : !heading.matches('.num, .bar');
      state.sorts.set(name, {column, sign: ascending ? 1 : -1});
      announce('everything');
    };
  });
}

export function sortTablesOnClick() {
  for (const panel of document.querySelectorAll('main > section')) {
    const tab = document.querySelector(`[aria-controls="${panel.id}"]`)?.textContent.toLowerCase() ?? '';
    for (const [i, table] of /** @type {NodeListOf<HTMLTableElement>} */ (panel.querySelectorAll('table.sortable')).entries()) {
      const rows = [...table.tBodies[0].rows];
      makeSortable(`${tab}.${i}`, [...table.tHead.rows[0].cells], (column, sign) => {
        /** @param {HTMLTableRowElement} row */
        const value = ({cells}) =>
          cells[column].dataset.value ? Number(cells[column].dataset.value.replace('Inf', 'Infinity')) : cells[column].textContent;
        for (const row of column < 0 ? rows : sortedBy(rows, value, sign)) table.tBodies[0].append(row);
      });
    }
  }
}
