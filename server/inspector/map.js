import { call, keepFresh } from './api.js';
import { axesOf } from './axes.js';
import { Camera } from './camera.js';
import { byId, control, count, freshContext, make, showRows, write } from './dom.js';
import { paintCells, paintDots, paintMarker, paintRulers } from './paint.js';
import { change, labelOf, select, selection, state, swatch, typeName, whenChanged } from './state.js';

const canvas = /** @type {HTMLCanvasElement} */ (byId('map'));
const camera = new Camera(canvas);
/** @type {Chart} */
const emptyChart = { in_box: 0, bounds: null, dots: [], cells: [] };
let chart = emptyChart;
let grid = camera.grid();
let needsFit = true;
let axesChosen = false;
/** @type {number[] | null} */
let pointer = null;
let frame = 0;
/** An entity that has been picked, and is yet to be brought into view. */
let sought = '';

const currentAxes = () => axesOf(state.schema).find(({ label }) => label === control('axes').value);

/** The properties that put a new entity at the centre of the map. */
export function centreOfMap() {
  const axes = currentAxes();
  return axes ? axes.place(camera.x, camera.y) : {};
}

/** @param {number[]} pixel */
function dotAt([left, top]) {
  /** @type {Dot | undefined} */
  let nearest;
  let least = 12;
  for (const dot of chart.dots) {
    const [x, y] = camera.toScreen(dot[1], dot[2]);
    const distance = Math.hypot(x - left, y - top);
    if (distance < least) [nearest, least] = [dot, distance];
  }
  return nearest;
}

function placeOfSelected() {
  if (state.keeper && state.viewer !== 0) return null; // No client sees a saved entity.
  const dot = chart.dots.find(([id]) => id === state.selected);
  if (dot) return [dot[1], dot[2]];
  const axes = currentAxes();
  const place = state.entity && axes ? axes.read(state.entity.properties) : [NaN];
  return place.every(Number.isFinite) ? place : null;
}

function paint() {
  frame = 0;
  camera.measure();
  const place = placeOfSelected();
  if (place && state.following) [camera.x, camera.y] = place;
  const context = freshContext(canvas);
  paintCells(context, camera, chart.cells, grid);
  paintDots(context, camera, chart.dots);
  paintRulers(context, camera);
  if (place && state.entity) paintMarker(context, camera.toScreen(place[0], place[1]), labelOf(state.entity));
  const dot = pointer && dotAt(pointer);
  if (dot) paintMarker(context, camera.toScreen(dot[1], dot[2]), `${typeName(dot[3])} ${dot[0]}`);
}

function repaint() {
  frame = frame || requestAnimationFrame(paint);
}

/**
 * A vertical axis along which nothing spreads means that the ground is the other plane.
 * @param {number[]} bounds
 */
function turnToGround([left, bottom, right, top]) {
  const ground = control('axes').value.replace(/y$/, 'z');
  const exists = ground !== control('axes').value && axesOf(state.schema).some(({ label }) => label === ground);
  if (axesChosen || !exists || top - bottom >= (right - left) / 20) return false;
  control('axes').value = ground;
  return true;
}

/**
 * Pans to the entity unless it is in view. The server is asked, since a rider's own position is not the world's.
 * @param {string} id
 * @param {import('./axes.js').Axes} axes
 */
async function bringIntoView(id, axes) {
  /** @type {Chart} */
  const { bounds } = await call('GET', 'map', { q: `id:${id}`, client: state.viewer, ...axes.query });
  if (id !== sought) return;
  sought = '';
  if (bounds && !camera.shows(bounds[0], bounds[1])) [camera.x, camera.y] = bounds;
}

const refresh = keepFresh(100, async () => {
  const axes = currentAxes();
  if (!axes) return write(byId('map-note'), 'A map needs a vec2, vec3 or dvec3, or numbers named x and y.');
  if (sought && !needsFit) await bringIntoView(sought, axes);
  const asked = { grid: camera.grid(), viewer: state.viewer };
  chart = await call('GET', 'map', { ...selection(), ...axes.query, ...asked.grid });
  grid = asked.grid;
  const isCurrent = asked.viewer === state.viewer && axes.label === control('axes').value;
  if (needsFit && isCurrent && chart.bounds) {
    needsFit = turnToGround(chart.bounds);
    axesChosen = true;
    camera.fit(chart.bounds);
    refresh();
  }
  const types = new Set([...chart.dots, ...chart.cells].map((mark) => mark[3]));
  showRows(byId('legend'), [...types].sort().slice(0, 12), String,
    (type) => make('div', {}, swatch(type), typeName(type)));
  const hint = chart.cells.length > 0 ? ', shown by density; zoom in to pick one' : '';
  write(byId('map-note'), `${count(chart.in_box)} here${hint}`);
  repaint();
}, ({ status }) => {
  if (status !== 400) return;
  chart = emptyChart;
  write(byId('map-note'), '');
  byId('legend').replaceChildren();
  repaint();
});

function fit() {
  needsFit = true;
  change({ following: false });
  refresh();
}

/** @param {number} factor @param {number[]} pixel */
function zoom(factor, ...pixel) {
  camera.zoom(factor, ...pixel);
  repaint();
  refresh();
}

let dragged = 0;
canvas.addEventListener('pointerdown', (event) => {
  canvas.setPointerCapture(event.pointerId);
  pointer = [event.offsetX, event.offsetY];
  dragged = 0;
});
canvas.addEventListener('pointermove', (event) => {
  if (pointer && canvas.hasPointerCapture(event.pointerId)) {
    const [right, down] = [event.offsetX - pointer[0], event.offsetY - pointer[1]];
    dragged += Math.hypot(right, down);
    if (dragged > 4 && state.following) change({ following: false });
    camera.pan(right, down);
  }
  pointer = [event.offsetX, event.offsetY];
  repaint();
});
canvas.addEventListener('pointerleave', () => (pointer = null));
canvas.addEventListener('click', ({ offsetX, offsetY }) => {
  if (dragged > 4) return;
  if (chart.cells.length > 0) return zoom(3, offsetX, offsetY);
  const dot = dotAt([offsetX, offsetY]);
  select(dot ? dot[0] : '');
});
canvas.addEventListener('wheel', (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / 500), event.offsetX, event.offsetY);
}, { passive: false });
new ResizeObserver(repaint).observe(canvas);

byId('zoom-in').onclick = () => zoom(2);
byId('zoom-out').onclick = () => zoom(0.5);
byId('fit').onclick = fit;
byId('axes').onchange = fit;
byId('viewer').onclick = () => change({ viewer: 0 });

whenChanged(['search'], refresh);
whenChanged(['selected'], () => {
  sought = state.keeper ? '' : state.selected;
  refresh();
});
whenChanged(['entity', 'following'], repaint);
whenChanged(['viewer'], () => {
  byId('viewer').hidden = state.viewer === 0;
  write(byId('viewer'), `Seeing as client ${state.viewer} ×`);
  fit();
});
whenChanged(['schema'], () => {
  const labels = axesOf(state.schema).map(({ label }) => label);
  showRows(byId('axes'), labels, String, (label) => make('option', { value: label }, label));
  byId('axes').hidden = labels.length < 2;
});
