// The names of tracks and groups, at the left of the timeline.

import {theme} from './colors.js';
import {fitText} from './draw.js';
import {codes, model, sites} from './model.js';
import {bareName, run, shortName} from './run.js';
import {formatCount, plural} from './text.js';
import {GUTTER, PAD, ROW, RULER, view} from './view.js';

/** @import {Group} from './types.js' */

/** @param {{process: number}} of */
export function processName({process}) {
  const {program, pid} = model.processes[process];
  return `${program} ${pid}`.trim();
}

/**
 * Without hooks a log may know no more than a wrapper or a literal, and then the first call names the group.
 * @param {Group} group
 */
function groupName({origin, eldest, goroutines}) {
  if (!origin && goroutines === 1 && run.tracks.id[eldest] === 1) return 'main';
  if (origin?.test) return origin.test;
  if (origin?.runs) return shortName(origin.runs);
  if (origin?.entry && !/\.(func|gowrap)\d+(\.\d+)*$/.test(origin.entry)) return shortName(origin.entry);
  const {first, site} = run.calls,
    row = run.tracks.firstRow[eldest];
  if (first[row] < first[row + 1] && (origin || goroutines === 1)) return sites[site[first[row]]].short;
  return origin ? shortName(origin.entry || `from ${origin.function}`) : goroutines > 1 ? 'goroutines' : 'goroutine';
}

/** @param {number} track */
export const trackName = track =>
  run.tracks.kind[track] === codes.sharedTrack ? 'short calls, shared' : `goroutine ${run.tracks.id[track]}`;

export const gutter = {
  /** @param {CanvasRenderingContext2D} context */
  draw(context) {
    context.fillStyle = theme.panel.css;
    context.fillRect(0, 0, GUTTER, view.height);
    context.fillStyle = theme.line.css;
    context.fillRect(GUTTER - 1, 0, 1, view.height);
    view.eachSlot(slot => this.drawSlot(context, slot));
  },

  /** @param {CanvasRenderingContext2D} context @param {number} slot */
  drawSlot(context, slot) {
    const {group, track, rows} = view.contents(slot),
      bottom = view.y(slot + 1),
      member = track !== undefined && group.headings > 0;
    context.fillStyle = theme.line.css;
    context.fillRect(0, bottom - 1, GUTTER, 1);
    /** @param {string} text @param {number} x @param {number} y @param {string} style @param {{css: string}} color */
    const write = (text, x, y, style, color) => {
      Object.assign(context, {font: `${style} ${theme.font}`, fillStyle: color.css});
      context.fillText(fitText(context, text, GUTTER - x - 8), x, y);
    };
    /** @param {number} x @param {number} y */
    const writeName = (x, y) => {
      const name = groupName(group);
      context.font = `600 12px ${theme.font}`;
      write(fitText(context, name, GUTTER - x - 8) === name || group.origin?.test ? name : bareName(name), x, y, '600 12px', theme.ink);
    };
    // The name stays in sight while a tall track scrolls.
    const y = Math.min(Math.max(view.y(slot), RULER), bottom - (rows > 2 ? 3 : member ? 1 : 2) * ROW - 2 * PAD) + PAD + ROW / 2;
    const where = model.processes.length > 1 ? `${processName(group)} · ` : '';
    if (member) {
      write(trackName(track), 30, y, '12px', theme.ink);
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
      y + (member ? 16 : 32),
      '11px',
      theme.accent,
    );
    if (more) context.fillText(`… and ${plural(more, 'deeper level')}`, GUTTER + 14, bottom - PAD - ROW / 2);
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
