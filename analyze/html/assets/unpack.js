// Reading the columns that internal/timeline/pack.go writes. Everything stays in
// typed arrays, since there may be a million calls or goroutines.

const MESSAGE = 0, SEND = 1, RECEIVE = 2;
const PARTIAL_LANE = 1, SHARED_LANE = 2;
const OUTCOME = 7, PANICKED = 1, UNFINISHED = 3, RESUMED = 8;

class Columns {
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  read(count, Type) {
    const values = new Type(count), bytes = this.bytes;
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

  column(Type = Float64Array) {
    return this.read(this.read(1, Float64Array)[0], Type);
  }

  differences() {
    const values = this.column();
    for (let i = 1; i < values.length; i++) values[i] += values[i - 1];
    return values;
  }

  // Owner i has the items from offsets[i] up to offsets[i + 1].
  offsets() {
    const sizes = this.column(Int32Array), offsets = new Int32Array(sizes.length + 1);
    for (let i = 0; i < sizes.length; i++) offsets[i + 1] = offsets[i] + sizes[i];
    return offsets;
  }
}

async function inflate(base64) {
  let packed = Uint8Array.fromBase64?.(base64);
  if (!packed) {
    const text = atob(base64);
    packed = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  }
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream('deflate'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function unpack(bytes) {
  const c = new Columns(bytes);
  const lanes = {id: c.differences(), parent: c.differences(), start: c.differences(), kind: c.column(Uint8Array), firstRow: c.offsets()};
  const calls = {
    first: c.offsets(), start: c.column(), end: c.column(), overhead: c.column(),
    self: c.column(), site: c.column(Int32Array), flags: c.column(Uint8Array),
  };
  placeCalls(lanes, calls);
  const previews = {first: c.offsets(), start: c.differences(), end: c.column(), time: c.column(), calls: c.column(), site: c.column(Int32Array)};
  for (let i = 0; i < previews.end.length; i++) previews.end[i] += previews.start[i];
  const marks = {
    first: c.offsets(), time: c.differences(), level: c.column(Int32Array),
    site: c.column(Int32Array), kind: c.column(Uint8Array), call: c.differences(),
  };
  const handoffs = {tail: c.differences(), head: c.differences()};
  const starts = {tail: c.differences(), head: c.differences(), headTime: c.column(), tailTime: c.column()};
  for (let i = 0; i < starts.head.length; i++) {
    starts.headTime[i] = lanes.start[starts.head[i]] - starts.headTime[i];
    starts.tailTime[i] = starts.headTime[i] - starts.tailTime[i];
  }
  marks.text = new TextDecoder('utf-8', {ignoreBOM: true}).decode(bytes.subarray(c.at)).split('\0');
  return {lanes, calls, previews, marks, handoffs, starts};
}

// Turns gaps and lengths into starts and ends.
function placeCalls(lanes, {first, start, end}) {
  for (let lane = 0; lane < lanes.id.length; lane++) {
    let above = lanes.start[lane];
    for (let row = lanes.firstRow[lane]; row < lanes.firstRow[lane + 1]; row++) {
      for (let i = first[row]; i < first[row + 1]; i++) {
        if (i === first[row]) above = start[i] += above;
        else start[i] += end[i - 1];
        end[i] += start[i];
      }
    }
  }
}
