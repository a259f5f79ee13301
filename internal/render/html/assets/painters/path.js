// The critical path on the timeline, the rest of which fades.

import {clamp} from '../base/order.js';
import {run} from '../data/run.js';
import {critical} from '../state/critical.js';
import {state} from '../state/state.js';
import {PAD, view} from '../state/view.js';
import {theme} from './palette.js';

/**
 * A piece on a goroutine that has no track is dashed, on the call's own, or else on the first that the path has.
 * @param {CanvasRenderingContext2D} context
 */
export function drawPath(context) {
  if (!state.path || !critical.pieces?.length) return;
  const own = [state.path, ...critical.pieces].map(({process, goroutine}) => run.findTrack(process, goroutine)).find(track => track >= 0);
  if (own === undefined) return;
  const veil = new Path2D(),
    lines = [new Path2D(), new Path2D()]; // solid, and dashed
  veil.rect(view.gutter, 0, view.width, view.height);
  /** @type {number} */
  let lastY;
  for (const piece of critical.pieces) {
    if (!piece.state) continue; // it stands for short steps, on any goroutines
    const track = run.findTrack(piece.process, piece.goroutine),
      slot = view.slotOf(track < 0 ? own : track);
    const [left, right] = [piece.start_ns, piece.end_ns].map(time => clamp(view.x(time), view.gutter - 4, view.width + 4)),
      y = view.y(slot) + PAD - 2;
    veil.rect(left, view.y(slot), right - left, view.y(slot + 1) - view.y(slot));
    lines[0].moveTo(left, lastY ?? y);
    lines[0].lineTo(left, y);
    lines[Number(track < 0)].moveTo(left, y);
    lines[Number(track < 0)].lineTo(right, y);
    lastY = y;
  }
  Object.assign(context, {fillStyle: theme.paper.css, globalAlpha: 0.68});
  context.fill(veil, 'evenodd');
  Object.assign(context, {strokeStyle: theme.worse.css, lineWidth: 2.5, globalAlpha: 1});
  lines.forEach((line, dashed) => {
    context.setLineDash(dashed ? [5, 4] : []);
    context.stroke(line);
  });
  context.setLineDash([]);
}
