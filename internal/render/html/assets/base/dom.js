// Making and handling elements.

/** @typedef {Node | string | false | undefined} Content */

/**
 * The elements whose own kind of property is used, by id.
 * @typedef {Record<'query' | 'function-filter' | 'show-all' | 'search-all', HTMLInputElement> &
 *   Record<'previous' | 'next' | 'flame-reset', HTMLButtonElement> & Record<'tracks' | 'overview', HTMLCanvasElement>} Elements
 */

/** @template {string} Id @param {Id} id */
export const byId = id => /** @type {Id extends keyof Elements ? Elements[Id] : HTMLElement} */ (document.getElementById(id));

/**
 * Strings among the children become text nodes, so nothing from a log is ever parsed as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} [properties] @param {...Content} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...present(children));
  return node;
}

/**
 * An element of a drawing.
 * @param {string} tag @param {Record<string, string | number>} attributes @param {...Content} children
 */
export function shape(tag, attributes, ...children) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...present(children));
  return node;
}

/** @param {Content[]} contents */
export const present = contents => /** @type {(Node | string)[]} */ (contents.filter(Boolean));

/** @param {string} text @param {() => unknown} onclick @param {string} [title] */
export const link = (text, onclick, title = '') => element('button', {className: 'link', title, onclick}, text);
/** @param {string} text @param {() => unknown} onclick */
export const linkLine = (text, onclick) => element('p', {}, link(text, onclick));

/** @param {string} className @param {...Content} children */
export const td = (className, ...children) => element('td', {className}, ...children);
/** @param {HTMLElement} first @param {...string} figures */
export const figureRow = (first, ...figures) => element('tr', {}, first, ...figures.map(figure => td('num', figure)));

/**
 * Makes a button copy an element's text, and say so.
 * @param {HTMLElement} button @param {HTMLElement} from
 */
export function confirmCopy(button, from) {
  button.onclick = () => {
    getSelection().selectAllChildren(from);
    const copied = document.execCommand('copy'); // navigator.clipboard is absent on pages served over plain HTTP
    if (copied) getSelection().empty();
    button.textContent = copied ? 'Copied' : 'Press Ctrl+C';
    setTimeout(() => button.replaceChildren('Copy'), 2000);
  };
}

/**
 * Notes which control has the focus. The result gives that back, if the control has been replaced by one of the same name.
 * @returns {() => void}
 */
export function rememberFocus() {
  const focused = /** @type {HTMLElement} */ (document.activeElement),
    around = focused.parentElement.closest('[id]')?.id;
  /** @param {Element} node */
  const nameOf = node => node.ariaLabel ?? node.textContent;
  const peers = () => [.../** @type {NodeListOf<HTMLElement>} */ (byId(around)?.querySelectorAll(focused.localName) ?? [])];
  /** @param {HTMLElement} node */
  const isNamesake = node => nameOf(node) === nameOf(focused);
  const [place, among] = [peers(), peers().filter(isNamesake)].map(nodes => nodes.indexOf(focused));
  return () => {
    if (focused.isConnected || document.activeElement !== document.body) return;
    (peers().filter(isNamesake)[among] ?? peers()[place])?.focus({preventScroll: true});
  };
}

/**
 * Follows a pointer until it is released, and then says whether it moved.
 * @param {HTMLElement} target @param {PointerEvent} down @param {(event: PointerEvent) => void} move @param {(moved: boolean) => void} [release]
 */
export function drag(target, down, move, release) {
  if (down.button !== 0) return;
  let moved = false;
  /** @param {PointerEvent} event */
  const follow = event => {
    moved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3;
    if (moved) move(event);
  };
  const end = () => {
    target.removeEventListener('pointermove', follow);
    release?.(moved);
  };
  target.setPointerCapture(down.pointerId);
  target.addEventListener('pointermove', follow);
  target.addEventListener('lostpointercapture', end, {once: true});
}

/**
 * Lets the pointer and the arrow keys move a grip sideways.
 * @param {HTMLElement} grip @param {() => number} position @param {(x: number) => void} moveTo
 */
export function startGrip(grip, position, moveTo) {
  grip.onpointerdown = down => drag(grip, down, event => moveTo(event.clientX));
  grip.onkeydown = event => {
    const shift = {ArrowLeft: -40, ArrowRight: 40}[event.key];
    if (shift) moveTo(position() + shift);
  };
}
