// Undoes packing.py.

const ARRAYS = { float32: Float32Array, uint32: Uint32Array, uint8: Uint8Array };

/** A JSON value with each packed array in it replaced by a typed array. */
export async function unpack(value) {
  if (value === null || typeof value !== "object") return value;
  if ("deflated" in value) return inflate(value);
  for (const key of Object.keys(value)) value[key] = await unpack(value[key]);
  return value;
}

async function inflate({ dtype, deflated }) {
  const text = atob(deflated);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const width = ARRAYS[dtype].BYTES_PER_ELEMENT;
  const count = planes.length / width;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < width; plane++) {
    for (let i = 0; i < count; i++) bytes[i * width + plane] = planes[plane * count + i];
  }
  return new ARRAYS[dtype](bytes.buffer);
}

/** Positions in metres, ordered (frame, drone, 3). */
export function positionsFrom({ quantum, bends }, frames) {
  const width = bends.length / frames;
  const positions = new Float32Array(bends.length);
  for (let column = 0; column < width; column++) {
    for (let frame = 0, step = 0, place = 0; frame < frames; frame++) {
      const folded = bends[column * frames + frame];
      step += (folded >>> 1) ^ -(folded & 1);
      place = (place + step) | 0;
      positions[frame * width + column] = place * quantum;
    }
  }
  return positions;
}

/** Colours from 0 to 255, ordered (frame, drone, 3). */
export function coloursFrom(changes, frames) {
  const width = changes.length / frames;
  const colours = new Uint8Array(changes.length);
  for (let column = 0; column < width; column++) {
    for (let frame = 0, level = 0; frame < frames; frame++) {
      level += changes[column * frames + frame];
      colours[frame * width + column] = level;
    }
  }
  return colours;
}
