// Bars and previews are set pixel by pixel: tens of thousands of calls of
// fillRect would take longer than a frame where the canvas is not accelerated.

export class Raster {
  /** @type {ImageData} */
  image;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.context = canvas.getContext('2d');
  }

  /**
   * Sizes are in CSS pixels throughout.
   * @param {number} width @param {number} height @param {number} pixel
   */
  clear(width, height, pixel) {
    this.ratio = devicePixelRatio;
    const [w, h] = [width, height].map(size => Math.max(1, Math.round(size * this.ratio)));
    if (this.image?.width !== w || this.image.height !== h) {
      Object.assign(this.canvas, {width: w, height: h});
      this.image = new ImageData(w, h);
      this.pixels = new Int32Array(this.image.data.buffer);
    }
    this.pixels.fill(pixel);
  }

  /**
   * A rectangle is at least one pixel wide, but may have no height.
   * @param {number} left @param {number} top @param {number} right @param {number} bottom @param {number} pixel
   */
  fill(left, top, right, bottom, pixel) {
    const {ratio, pixels} = this,
      {width, height} = this.image;
    const start = Math.round(left * ratio),
      x0 = Math.max(0, start),
      x1 = Math.min(width, Math.max(start + 1, Math.round(right * ratio)));
    const y1 = Math.min(height, Math.round(bottom * ratio));
    for (let y = Math.max(0, Math.round(top * ratio)); y < y1; y++) {
      const row = y * width;
      if (x1 - x0 > 32) pixels.fill(pixel, row + x0, row + x1);
      else for (let x = x0; x < x1; x++) pixels[row + x] = pixel;
    }
  }

  // Shows the pixels, and returns the context on which to draw over them.
  flush() {
    this.context.putImageData(this.image, 0, 0);
    this.context.setTransform(this.ratio, 0, 0, this.ratio, 0, 0);
    return this.context;
  }
}
