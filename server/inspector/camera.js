/** Maps the world, whose y points up, to a canvas's CSS pixels. */
export class Camera {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.x = 0;
    this.y = 0;
    /** Pixels to a unit. */
    this.scale = 1;
    this.width = 1;
    this.height = 1;
    this.measure();
  }

  measure() {
    this.width = Math.max(this.canvas.clientWidth, 1);
    this.height = Math.max(this.canvas.clientHeight, 1);
  }

  /** @param {number} x @param {number} y */
  toScreen(x, y) {
    return [(x - this.x) * this.scale + this.width / 2, (this.y - y) * this.scale + this.height / 2];
  }

  /** @param {number} left @param {number} top */
  toWorld(left, top) {
    return [this.x + (left - this.width / 2) / this.scale, this.y - (top - this.height / 2) / this.scale];
  }

  /**
   * Whether the place is in view, and not at its very edge.
   * @param {number} x
   * @param {number} y
   */
  shows(x, y) {
    const [left, top] = this.toScreen(x, y);
    return Math.min(left, top, this.width - left, this.height - top) > 16;
  }

  /** @param {number} right @param {number} down */
  pan(right, down) {
    this.x -= right / this.scale;
    this.y += down / this.scale;
  }

  /**
   * Keeps what is at that pixel in place.
   * @param {number} factor
   */
  zoom(factor, left = this.width / 2, top = this.height / 2) {
    const [x, y] = this.toWorld(left, top);
    this.scale = Math.min(Math.max(this.scale * factor, 1e-9), 1e5);
    const [newLeft, newTop] = this.toScreen(x, y);
    this.pan(left - newLeft, top - newTop);
  }

  /** @param {number[]} bounds */
  fit([left, bottom, right, top]) {
    this.x = (left + right) / 2;
    this.y = (bottom + top) / 2;
    const spread = Math.max((right - left) / this.width, (top - bottom) / this.height);
    this.scale = spread > 0 ? Math.min(Math.max(0.86 / spread, 1e-9), 1e5) : 10;
  }

  /** A grid that covers the view. Its cells are fixed in the world, so that they hold still while it is panned. */
  grid() {
    const pixels = Math.max(5, this.width / 200, this.height / 200);
    const cell = 2 ** Math.ceil(Math.log2(pixels / this.scale));
    const [left, bottom] = this.toWorld(0, this.height).map((edge) => (Math.floor(edge / cell) - 2) * cell);
    const [columns, rows] = [this.width, this.height].map((size) => Math.ceil(size / this.scale / cell) + 5);
    return { left, bottom, right: left + columns * cell, top: bottom + rows * cell, columns, rows };
  }
}
