// Sorting, searching and bounding.

/** @param {number} x @param {number} low @param {number} high */
export const clamp = (x, low, high) => Math.max(low, Math.min(high, x));

/**
 * The first index from low up to high whose value is at least x.
 * @param {ArrayLike<number>} values @param {number} x @param {number} [low] @param {number} [high]
 */
export function lowerBound(values, x, low = 0, high = values.length) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] < x) low = middle + 1;
    else high = middle;
  }
  return low;
}

const collator = new Intl.Collator('en', {numeric: true});

/**
 * Blanks come last in either direction.
 * @template T
 * @param {T[]} items @param {(item: T) => number | string} key @param {number} sign
 */
export function sortedBy(items, key, sign) {
  /** @param {number | string} value */
  const blank = value => value === undefined || value === '';
  /** @param {number | string} a @param {number | string} b */
  const compare = (a, b) => (typeof a === 'number' ? a - Number(b) : collator.compare(a, String(b)));
  return items
    .map(item => ({item, value: key(item)}))
    .sort(({value: a}, {value: b}) => (blank(a) || blank(b) ? Number(blank(a)) - Number(blank(b)) : sign * compare(a, b)))
    .map(({item}) => item);
}
