// The names of tracks and groups, at the left of the timeline.

import {formatCount, plural} from '../base/text.js';
import {model} from '../data/model.js';
import {bareName, groupName, processName, trackName} from '../data/names.js';
import {run} from '../data/run.js';
import {PAD, ROW, RULER, view} from '../state/view.js';
import {fitText} from './labels.js';
import {theme} from './palette.js';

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
    /** @param {string} text @param {number} x @param {number} y @param {string} style @param {{css: string}} color */
    const write = (text, x, y, style, color) => {
      Object.assign(context, {font: `${style} ${theme.font}`, fillStyle: color.css});
      context.fillText(fitText(context, text, view.gutter - x - 8), x, y);
    };
    /** @param {number} x @param {number} y */
    const writeName = (x, y) => {
      const name = groupName(group);
      context.font = `600 12px ${theme.font}`;
      write(
        fitText(context, name, view.gutter - x - 8) === name || group.origin?.test ? name : bareName(name),
        x,
        y,
        '600 12px',
        theme.ink,
      );
    };
    // The name stays in sight while a tall track scrolls.
    const y =
      Math.min(Math.max(view.y(slot), RULER), bottom - (rows > 2 ? 3 : member ? view.nameRows(group) : 2) * ROW - 2 * PAD) + PAD + ROW / 2;
    const where = model.processes.length > 1 ? `${processName(group)} · ` : '';
    if (member) {
      write(trackName(track), 30, y, '12px', theme.ink);
      if (where) write(processName(group), 30, y + 16, '11px', theme.faint);
    } else if (track === undefined) {
      this.drawChevron(context, y, group.open);
      writeName(30, y);
      const some = group.open && group.listed < group.tracks;
      write(
        where + (some ? `${formatCount(group.listed)} of ${formatCount(group.goroutines)} in view` : plural(group.goroutines, 'goroutine')),
        30,
        y + 16,
        '11px',
        theme.faint,
      );
    } else {
      writeName(16, y);
      write(where + trackName(track), 16, y + 16, '11px', theme.faint);
    }
    if (track === undefined || !view.folds(track)) return;
    const more = run.rowsOf(track) - rows;
    write(
      more ? `Show all ${plural(run.rowsOf(track), 'level')}` : 'Show fewer levels',
      member ? 30 : 16,
      y + 16 * view.nameRows(group),
      '11px',
      theme.accent,
    );
    if (more) context.fillText(`… and ${plural(more, 'deeper level')}`, view.gutter + 14, bottom - PAD - ROW / 2);
  },

  /** @param {CanvasRenderingContext2D} context @param {number} y @param {boolean} open */
  drawChevron(context, y, open) {
    Object.assign(context, {strokeStyle: theme.faint.css, lineWidth: 1.5});
    context.beginPath();
    for (const [dx, dy] of open
      ? [
          [-4, -2],
          [0, 2],
          [4, -2],
        ]
      : [
          [-2, -4],
          [2, 0],
          [-2, 4],
        ])
      context.lineTo(19 + dx, y - 1 + dy);
    context.stroke();
  },
};
