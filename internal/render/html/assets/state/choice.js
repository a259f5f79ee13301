// What the state's chosen thing is among the calls that are loaded, and what the pointer is doing.

import {run} from '../data/run.js';
import {announce, state} from './state.js';

/** @import {Thing, WakeUp} from '../data/types.js' */

export const choice = {
  /** @type {Thing} It may also be a thing that the state cannot name, such as a preview. */
  selected: undefined,
  /** @type {WakeUp} The wait that the selected call ended, if a click on that wait led here. */
  wakeUp: undefined,
  /** @type {Thing} */
  hovered: undefined,
  /** @type {number[]} The two x of a range being dragged out. */
  sweep: undefined,

  /** @param {Thing} [thing] */
  select(thing) {
    Object.assign(this, {selected: thing, wakeUp: undefined});
    state.chosen = run.locate(thing);
    announce('choice');
  },

  // Finds the chosen thing among what has just been loaded.
  reattach() {
    Object.assign(this, {hovered: undefined, selected: state.chosen && run.find(state.chosen)});
    if (this.selected) Object.assign(state.chosen, run.locate(this.selected));
  },
};
