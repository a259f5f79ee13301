// What part of the run is in view, and where on the canvas each lane is.

const GUTTER = 184, RULER = 24, ROW = 19, PAD = 5;
const FOLDED_ROWS = 32; // of a lane, until it is unfolded
const SUMMARY_ROWS = 6; // of a collapsed group
const OPEN_LANES = 12; // groups begin expanded while the run has no more lanes than this
const MIN_SPAN = 20; // nanoseconds

const view = {
  start: 0, end: 1, // nanoseconds
  top: 0, width: 0, height: 0, // CSS pixels
  unfolded: new Set(), // lanes

  // A track is a lane, or as ~index the heading of a group. Track i lies from tops[i] to tops[i + 1].
  tracks: null,
  tops: null,

  get plotWidth() { return Math.max(1, this.width - GUTTER); },
  get scale() { return this.plotWidth / (this.end - this.start); },
  get bottom() { return this.tops[this.tracks.length]; },
  x(time) { return GUTTER + (time - this.start) * this.scale; },
  time(x) { return this.start + (x - GUTTER) / this.scale; },
  y(track) { return RULER + this.tops[track] - this.top; },
  trackAt(y) { return lowerBound(this.tops, Math.floor(y - RULER + this.top) + 1) - 1; },

  begin() {
    const {start, end} = model.timeline, margin = Math.max((end - start) / 100, MIN_SPAN / 2);
    this.limits = [start - margin, end + margin];
    let room = OPEN_LANES - run.groups.length;
    for (const group of sortedBy(run.groups, each => each.lanes, 1)) {
      group.headed = group.goroutines > 1;
      group.open = !group.headed || group.lanes <= room;
      if (group.headed && group.open) room -= group.lanes;
    }
    this.arrange();
    this.fit();
  },

  fit() { this.setRange(model.from || this.limits[0], model.to || this.limits[1]); },

  setRange(start, end) {
    const [least, most] = this.limits, span = clamp(end - start, this.minSpan, most - least);
    this.start = clamp((start + end - span) / 2, least, most - span);
    this.end = this.start + span;
  },

  // Far from zero, a float cannot tell nanoseconds apart.
  get minSpan() { return Math.max(MIN_SPAN, this.limits[1] * 1e-13); },

  zoom(factor, x = GUTTER + this.plotWidth / 2) {
    const pivot = this.time(x), span = this.end - this.start;
    factor = Math.max(factor, this.minSpan / span);
    this.setRange(pivot - (pivot - this.start) * factor, pivot + (this.end - pivot) * factor);
  },

  frame(start, end, margin) {
    const pad = (end - start) * margin;
    this.setRange(start - pad, end + pad);
  },

  pan(dx, dy) {
    const shift = dx / this.scale;
    this.setRange(this.start + shift, this.end + shift);
    this.top = Math.round(clamp(this.top + dy, 0, this.maxTop));
  },

  get maxTop() { return Math.max(0, this.bottom - this.height + RULER); },
  rowsShown(lane) { return this.unfolded.has(lane) ? run.rowsOf(lane) : Math.min(run.rowsOf(lane), FOLDED_ROWS); },
  summaryRows(group) { return group.open ? 0 : Math.min(group.rows, SUMMARY_ROWS); },

  arrange() {
    const count = run.groups.reduce((sum, group) => sum + group.headed + (group.open ? group.lanes : 0), 0);
    this.tracks = new Int32Array(count);
    this.tops = new Float64Array(count + 1);
    let next = 0;
    const add = (track, rows) => {
      this.tracks[next] = track;
      this.tops[next + 1] = this.tops[next++] + rows * ROW + 2 * PAD;
    };
    run.groups.forEach((group, i) => {
      group.track = next;
      if (group.headed) add(~i, Math.max(2, this.summaryRows(group)));
      for (let lane = group.from; group.open && lane < group.to; lane++) {
        add(lane, Math.max(group.headed ? 1 : 2, this.rowsShown(lane) + (run.rowsOf(lane) > FOLDED_ROWS)));
      }
    });
  },

  trackOf(lane) {
    const group = run.groupOf(lane);
    return group.open ? group.track + group.headed + lane - group.from : group.track;
  },

  // The top of the row that stands for a level of a lane, however little of it is shown.
  rowY(lane, level) {
    const group = run.groupOf(lane), rows = group.open ? this.rowsShown(lane) : this.summaryRows(group);
    return this.y(this.trackOf(lane)) + PAD + Math.min(level, rows - 1) * ROW;
  },

  // What a track draws: its group, its lanes, and how many rows of them. Merged lanes run side by side.
  contents(track) {
    const lane = this.tracks[track];
    if (lane >= 0) return {group: run.groupOf(lane), lane, from: lane, to: lane + 1, rows: this.rowsShown(lane), merged: run.lanes.kind[lane] === POOL_LANE};
    const group = run.groups[~lane];
    return {group, from: group.from, to: group.to, rows: this.summaryRows(group), merged: true};
  },

  // Calls visit(track) for those on the canvas.
  eachTrack(visit) {
    for (let track = this.trackAt(RULER); track < this.tracks.length && this.y(track) < this.height; track++) visit(track);
  },
};
