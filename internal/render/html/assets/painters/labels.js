// Fitting text on the canvas.

/** @type {Map<string, number>} By font and text. */
const textWidths = new Map();

/** @param {CanvasRenderingContext2D} context @param {string} text */
export function textWidth(context, text) {
  const key = context.font + text;
  if (textWidths.size > 20000) textWidths.clear();
  if (!textWidths.has(key)) textWidths.set(key, context.measureText(text).width);
  return textWidths.get(key);
}

/** @param {CanvasRenderingContext2D} context @param {string} text @param {number} room */
export function fitText(context, text, room) {
  const width = textWidth(context, text);
  if (width <= room) return text;
  let length = Math.floor((text.length * room) / width);
  while (length > 1 && textWidth(context, `${text.slice(0, length)}…`) > room) length--;
  return length > 1 ? `${text.slice(0, length)}…` : '';
}
