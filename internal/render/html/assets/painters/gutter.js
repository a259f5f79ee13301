// The names of tracks and groups, at the left of the timeline.

import {formatCount, plural} from '../base/text.js';
import {model} from '../data/model.js';
import {bareName, groupName, processName, trackName} from '../data/names.js';
import {run} from '../data/run.js';
import {PAD, ROW, RULER, view} from '../state/view.js';
import {fitText} from './labels.js';
import {theme} from './palette.js';

/** @import {Group} from '../data/types.js' */

export const gutter = {
  /** @param {CanvasRenderingContext2D} context */
  draw(context) {
    context.fillStyle = theme.panel.css;
    context.fillRect(0, 0, view.gutter, view.height);
    context.fillStyle = theme.line.css;
    context.fillRect(view.gutter - 1, 0, 1, view.height);
    view.eachSlot(slot => this.drawSlot(context, slot));
  },

  /** @param {CanvasRenderingContext2D} context @param {number} slot */
  drawSlot(context, slot) {
    const {group, track, rows} = view.contents(slot),
      bottom = view.y(slot + 1),
      member = track !== undefined && group.headings > 0;
    context.fillStyle = theme.line.css;
    context.fillRect(0, bottom - 1, view.gutter, 1);
    const x = group.headings ? 30 : 16,
      room = view.gutter - x - 8;
    /** @param {string} text @param {number} y @param {string} style @param {{css: string}} color */
    const write = (text, y, style, color) => {
      Object.assign(context, {font: `${style} ${theme.font}`, fillStyle: color.css});
      context.fillText(fitText(context, text, room), x, y);
    };
    // The name stays in sight while a tall track scrolls.
    const y =
      Math.min(Math.max(view.y(slot), RULER), bottom - (rows > 2 ? 3 : member ? view.nameRows(group) : 2) * ROW - 2 * PAD) + PAD + ROW / 2;
    const where = model.processes.length > 1 ? `${processName(group)} · ` : '';
    /** @param {string} text */
    const writeBelow = text => write(text, y + 16, '11px', theme.faint);
    if (member) {
      write(trackName(track), y, '12px', theme.ink);
      if (where) writeBelow(processName(group));
    } else {
      if (track === undefined) this.drawChevron(context, y, group.open);
      const name = groupName(group);
      context.font = `600 12px ${theme.font}`;
      write(fitText(context, name, room) === name || group.origin?.test ? name : bareName(name), y, '600 12px', theme.ink);
      writeBelow(where + (track === undefined ? this.count(group) : trackName(track)));
    }
    if (track === undefined || !view.folds(track)) return;
    const more = run.rowsOf(track) - rows,
      offer = more ? `Show all ${plural(run.rowsOf(track), 'level')}` : 'Show fewer levels';
    write(offer, y + 16 * view.nameRows(group), '11px', theme.accent);
    if (more) context.fillText(`… and ${plural(more, 'deeper level')}`, view.gutter + 14, bottom - PAD - ROW / 2);
  },

  /** @param {Group} group */
  count({open, listed, tracks, goroutines}) {
    return open && listed < tracks ? `${formatCount(listed)} of ${formatCount(goroutines)} in view` : plural(goroutines, 'goroutine');
  },

  /** @param {CanvasRenderingContext2D} context @param {number} y @param {boolean} open */
  drawChevron(context, y, open) {
    Object.assign(context, {strokeStyle: theme.faint.css, lineWidth: 1.5});
    context.beginPath();
    for (const across of [-4, 0, 4]) {
      const ahead = 2 - Math.abs(across);
      context.lineTo(19 + (open ? across : ahead), y - 1 + (open ? ahead : across));
    }
    context.stroke();
  },
};
