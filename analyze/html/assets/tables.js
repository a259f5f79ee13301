// Sorting tables by a click on a heading.

// Calls sort(column, sign) when a heading is chosen. Numbers start with the largest, text from A.
function makeSortable(headings, sort) {
  headings.forEach((heading, column) => {
    heading.tabIndex = 0;
    heading.onkeydown = event => { if (event.key === 'Enter') heading.click(); };
    heading.onclick = () => {
      const ascending = heading.ariaSort ? heading.ariaSort === 'descending' : !heading.matches('.num, .bar');
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = ascending ? 'ascending' : 'descending';
      sort(column, ascending ? 1 : -1);
    };
  });
}

const collator = new Intl.Collator('en', {numeric: true});

// Blanks come last in either direction.
function sortedBy(items, key, sign) {
  const blank = value => value === undefined || value === '';
  return items.map(item => [key(item), item])
    .sort(([a], [b]) => blank(a) || blank(b) ? blank(a) - blank(b) : sign * (typeof a === 'number' ? a - b : collator.compare(a, b)))
    .map(([, item]) => item);
}

for (const table of document.querySelectorAll('table.sortable')) {
  makeSortable([...table.tHead.rows[0].cells], (column, sign) => {
    const value = ({cells}) => cells[column].dataset.value ? Number(cells[column].dataset.value.replace('Inf', 'Infinity')) : cells[column].textContent;
    for (const row of sortedBy([...table.tBodies[0].rows], value, sign)) table.tBodies[0].append(row);
  });
}
