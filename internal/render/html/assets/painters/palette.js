// The colours to paint with: the theme's, the categories' and the states'.

import {GREY, inkOn, mix, parseColor, toHex, toPixel} from '../base/colors.js';
import {element} from '../base/dom.js';
import {sites} from '../data/model.js';
import {categories} from '../state/categories.js';
import {matches} from '../state/matches.js';

const THEME_COLORS = /** @type {const} */ (['paper', 'panel', 'hover', 'line', 'ink', 'faint', 'accent', 'worse']);

export const theme = {
  .../** @type {Record<typeof THEME_COLORS[number], {rgb: number[], css: string, pixel: number}>} */ ({}),
  font: '',

  read() {
    const probe = document.body.appendChild(element('i'));
    for (const name of THEME_COLORS) {
      probe.style.color = `var(--${name})`;
      const rgb = getComputedStyle(probe).color.match(/\d+/g).slice(0, 3).map(Number);
      this[name] = {rgb, css: toHex(rgb), pixel: toPixel(rgb)};
    }
    this.font = getComputedStyle(probe).fontFamily;
    probe.remove();
  },
};

// By site: the look of its bars, which fade if a search does not find them.
export const palette = {
  pixel: new Int32Array(0),
  /** @type {string[]} */
  fill: [],
  /** @type {string[]} */
  ink: [],

  update() {
    this.pixel = new Int32Array(sites.length);
    // Functions outside the legend are only in the sampled stacks.
    const unlisted = {color: toHex(mix(GREY, theme.paper.rgb, 0.4)), sites: [...sites.keys()].filter(i => sites[i].unlisted)};
    for (const category of [...categories.all, unlisted]) {
      const rgb = parseColor(category.color);
      for (const i of category.sites) {
        const dimmed = matches.active && !matches.bySite[i];
        const shade = dimmed ? mix(rgb, theme.paper.rgb, 0.72) : rgb;
        this.pixel[i] = toPixel(shade);
        this.fill[i] = toHex(shade);
        this.ink[i] = dimmed ? theme.faint.css : inkOn(rgb);
      }
    }
  },
};

/** @type {Record<string, string>} */
export const STATE_COLORS = {
  running: '#8fd19e',
  runnable: '#f2c230',
  channel: '#3b78d8',
  lock: '#d7301f',
  sync: '#7b52ab',
  sleep: '#aeb6c2',
  network: '#4cc3d9',
  syscall: '#9c6b30',
  gc: '#e86fb8',
  descheduled: '#f08a24',
  other: '#5d6675',
};

/** @param {string} name */
export const colorOfState = name => STATE_COLORS[name] ?? '#808080';
