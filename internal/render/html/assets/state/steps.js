// What Back undoes: all that one click or key led to, one spell of moving about, or the typing of one search.

const PAUSE = 1000; // milliseconds of rest that end a spell of moving, or of deleting text
const MOVES = ['from', 'to', 'top', 'scroll'];
const TEXTS = ['q', 'filter'];

export const steps = {
  acted: false, // the user has done something since the address last changed
  inputs: 0,
  last: '', // what the last step changed, if a further change may belong to it
  changedAt: 0,

  /** @param {(goesOn: boolean) => void} before Is called ahead of each input. A wheel or a held key goes on with a step. */
  start(before) {
    for (const type of ['pointerdown', 'keydown', 'beforeinput', 'wheel']) {
      /** @param {Event} event */
      const act = event => {
        before(type === 'wheel' || /** @type {KeyboardEvent} */ (event).repeat);
        this.acted = true;
        this.inputs++;
      };
      addEventListener(type, act, {capture: true, passive: true});
    }
  },

  end() {
    this.last = '';
  },

  /**
   * Notes a change of the address, and says whether it begins a step.
   * @param {URLSearchParams} before @param {URLSearchParams} after
   */
  begins(before, after) {
    const changed = [...before.keys(), ...after.keys()].filter(key => String(before.getAll(key)) !== String(after.getAll(key)));
    const {acted, last} = this,
      rested = performance.now() - this.changedAt > PAUSE;
    Object.assign(this, {acted: false, changedAt: performance.now()});
    if (!acted) return false;
    if (changed.every(key => MOVES.includes(key))) {
      this.last = 'move';
      return rested || last !== 'move';
    }
    this.last = TEXTS.find(text => changed.every(key => key === text || key === 'scroll')) ?? '';
    const [old, now] = [before, after].map(params => params.get(this.last) ?? '');
    const goesOn = old !== '' && now !== '' && (now.startsWith(old) || (old.startsWith(now) && !rested));
    return this.last !== last || !goesOn;
  },
};
