// Sorting tables by a click on a heading.

import {sortedBy} from '../base/order.js';

/**
 * Calls sort(column, sign) when a heading is chosen. Numbers start with the largest, text from A.
 * @param {HTMLElement[]} headings @param {(column: number, sign: number) => void} sort
 */
export function makeSortable(headings, sort) {
  headings.forEach((heading, column) => {
    heading.tabIndex = 0;
    heading.onkeydown = event => {
      if (event.key === 'Enter') heading.click();
    };
    heading.onclick = () => {
      const ascending = heading.ariaSort ? heading.ariaSort === 'descending' : !heading.matches('.num, .bar');
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = ascending ? 'ascending' : 'descending';
      sort(column, ascending ? 1 : -1);
    };
  });
}

export function sortTablesOnClick() {
  for (const table of /** @type {NodeListOf<HTMLTableElement>} */ (document.querySelectorAll('table.sortable'))) {
    makeSortable([...table.tHead.rows[0].cells], (column, sign) => {
      /** @param {HTMLTableRowElement} row */
      const value = ({cells}) =>
        cells[column].dataset.value ? Number(cells[column].dataset.value.replace('Inf', 'Infinity')) : cells[column].textContent;
      for (const row of sortedBy([...table.tBodies[0].rows], value, sign)) table.tBodies[0].append(row);
    });
  }
}
