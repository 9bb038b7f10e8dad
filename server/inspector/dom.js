// Whatever the server says reaches the page as a text node, never as markup.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/**
 * For an input, a select or a button.
 * @param {string} id
 */
export const control = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Leaves the same text alone, so that it can be selected.
 * @param {Element} element
 * @param {string} text
 */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {HTMLElement} element @param {string} text @param {boolean} failed */
export function note(element, text, failed = false) {
  write(element, text);
  element.classList.toggle('failed', failed);
}

/**
 * Makes the children match the items. A row whose key stays is kept, with its focus and any click under way.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => HTMLElement} create
 * @param {(row: HTMLElement, item: Item) => void} update
 */
export function showRows(list, items, keyOf, create, update = () => {}) {
  const keys = new Set(items.map(keyOf));
  const rows = new Map(/** @type {HTMLElement[]} */ ([...list.children]).map((row) => [row.dataset.key, row]));
  for (const [key, row] of rows) if (key === undefined || !keys.has(key)) row.remove();
  items.forEach((item, index) => {
    const row = rows.get(keyOf(item)) || create(item);
    row.dataset.key = keyOf(item);
    if (list.children[index] !== row) list.insertBefore(row, list.children[index] || null);
    update(row, item);
  });
}

/**
 * Sizes a canvas to its box, and gives a context in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function freshContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  context.font = '11px system-ui, sans-serif';
  return context;
}

let toastTimer = 0;
/** @param {string} message */
export function toast(message) {
  write(byId('toast'), message);
  byId('toast').hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId('toast').hidden = true), 8000);
}

/** @param {number} number */
export const count = (number) => number.toLocaleString('en');

/** @param {number} bytesPerSecond */
export function rate(bytesPerSecond) {
  if (bytesPerSecond < 1e3) return `${bytesPerSecond.toFixed(0)} B/s`;
  if (bytesPerSecond < 1e6) return `${(bytesPerSecond / 1e3).toFixed(1)} kB/s`;
  return `${(bytesPerSecond / 1e6).toFixed(2)} MB/s`;
}
