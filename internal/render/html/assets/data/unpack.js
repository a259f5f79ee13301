// Reading the columns that internal/analysis/timeline/pack.go writes. Everything stays in
// typed arrays, since there may be a million calls or goroutines.

class Columns {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  /** @template {Float64Array | Int32Array | Uint8Array} T @param {number} count @param {new (length: number) => T} Type */
  read(count, Type) {
    const values = new Type(count),
      bytes = this.bytes;
    let at = this.at;
    for (let i = 0; i < count; i++) {
      const first = bytes[at++];
      let value = (first & 127) >> 1;
      for (let byte = first, scale = 64; byte > 127; scale *= 128) {
        byte = bytes[at++];
        value += (byte & 127) * scale;
      }
      values[i] = first & 1 ? -value - 1 : value;
    }
    this.at = at;
    return values;
  }

  /** @template {Float64Array | Int32Array | Uint8Array} T @param {new (length: number) => T} Type */
  column(Type) {
    return this.read(this.read(1, Float64Array)[0], Type);
  }

  differences() {
    const values = this.column(Float64Array);
    for (let i = 1; i < values.length; i++) values[i] += values[i - 1];
    return values;
  }

  // Owner i has the items from offsets[i] up to offsets[i + 1].
  offsets() {
    const sizes = this.column(Int32Array),
      offsets = new Int32Array(sizes.length + 1);
    for (let i = 0; i < sizes.length; i++) offsets[i + 1] = offsets[i] + sizes[i];
    return offsets;
  }
}

/** @param {Uint8Array} bytes */
export function unpack(bytes) {
  const c = new Columns(bytes);
  const tracks = {
    id: c.differences(),
    parent: c.differences(),
    start: c.differences(),
    kind: c.column(Uint8Array),
    allWaits: c.column(Uint8Array),
    firstRow: c.offsets(),
  };
  const calls = {
    first: c.offsets(),
    start: c.column(Float64Array),
    end: c.column(Float64Array),
    overhead: c.column(Float64Array),
    self: c.column(Float64Array),
    site: c.column(Int32Array),
    flags: c.column(Uint8Array),
  };
  placeCalls(tracks, calls);
  const usages = {first: c.offsets(), bytes: bytes.subarray(c.at)};
  c.at += usages.first.at(-1);
  const previews = {
    first: c.offsets(),
    start: c.differences(),
    end: c.column(Float64Array),
    time: c.column(Float64Array),
    calls: c.column(Float64Array),
    site: c.column(Int32Array),
  };
  for (let i = 0; i < previews.end.length; i++) previews.end[i] += previews.start[i];
  const marks = {
    first: c.offsets(),
    time: c.differences(),
    level: c.column(Int32Array),
    site: c.column(Int32Array),
    kind: c.column(Uint8Array),
    call: c.differences(),
  };
  const handoffs = {tail: c.differences(), head: c.differences()};
  const betweenTracks = () => {
    const ends = {tail: c.differences(), head: c.differences(), headTime: c.column(Float64Array), tailTime: c.column(Float64Array)};
    for (let i = 0; i < ends.head.length; i++) {
      ends.headTime[i] = tracks.start[ends.head[i]] - ends.headTime[i];
      ends.tailTime[i] = ends.headTime[i] - ends.tailTime[i];
    }
    return ends;
  };
  const starts = betweenTracks(),
    transfers = betweenTracks();
  const waits = {
    first: c.offsets(),
    start: c.differences(),
    end: c.column(Float64Array),
    time: c.column(Float64Array),
    count: c.column(Int32Array), // 0 unless it is a preview
    state: c.column(Uint8Array),
    waker: c.column(Float64Array),
    at: c.column(Int32Array), // this and wokenAt index places
    wokenAt: c.column(Int32Array),
  };
  for (let i = 0; i < waits.end.length; i++) {
    waits.time[i] = waits.end[i] - waits.time[i];
    waits.end[i] += waits.start[i];
  }
  // A stop's cycle is 1 if it starts one, and -1 if it ends one.
  const stops = {process: c.column(Int32Array), start: c.differences(), end: c.column(Float64Array), cycle: c.column(Int32Array)};
  for (let i = 0; i < stops.end.length; i++) stops.end[i] += stops.start[i];
  const text = new TextDecoder('utf-8', {ignoreBOM: true}).decode(bytes.subarray(c.at)).split('\0');
  const places = ['', ...text.splice(marks.time.length)];
  return {tracks, calls, previews, marks: {...marks, text}, handoffs, starts, transfers, usages, waits, places, stops};
}

/**
 * A call's own waits by state, and what it allocated.
 * @param {{first: Int32Array, bytes: Uint8Array}} usages @param {number} call
 */
export function unpackUsage({first, bytes}, call) {
  /** @type {number[]} */
  const usage = [];
  for (const c = new Columns(bytes.subarray(first[call], first[call + 1])); c.at < c.bytes.length; ) {
    const [key, value] = c.read(2, Float64Array);
    usage[key] = value;
  }
  return usage;
}

/**
 * Turns gaps and lengths into starts and ends.
 * @param {{id: Float64Array, start: Float64Array, firstRow: Int32Array}} tracks
 * @param {{first: Int32Array, start: Float64Array, end: Float64Array}} calls
 */
function placeCalls(tracks, {first, start, end}) {
  for (let track = 0; track < tracks.id.length; track++) {
    let above = tracks.start[track];
    for (let row = tracks.firstRow[track]; row < tracks.firstRow[track + 1]; row++) {
      for (let i = first[row]; i < first[row + 1]; i++) {
        if (i === first[row]) above += start[i];
        start[i] = i === first[row] ? above : start[i] + end[i - 1];
        end[i] += start[i];
      }
    }
  }
}
