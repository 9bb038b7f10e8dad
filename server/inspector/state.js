// What the panels share.

import { make } from './dom.js';

export const state = {
  /** @type {Schema} */
  schema: { properties: [], types: [] },
  /** @type {ServerStatus | null} */
  status: null,
  search: '',
  /** The client whose view is shown, or 0 for the whole world. */
  viewer: 0,
  /** An entity's ID, or ''. */
  selected: '',
  /** The offline user whose saved entity is selected, or '' if it is in the world. */
  keeper: '',
  following: false,
  /** Why the page is out of date, or ''. */
  outage: '',
  /** Counts the changes made from this page. */
  changes: 0,
  /**
   * The selected entity, as last read.
   * @type {Entity | null}
   */
  entity: null,
};

/** @typedef {keyof typeof state} Part */
const changes = new EventTarget();

/** @param {Partial<typeof state>} parts */
export function change(parts) {
  Object.assign(state, parts);
  for (const part of Object.keys(parts)) changes.dispatchEvent(new Event(part));
}

/** @param {Part[]} parts @param {() => unknown} listener */
export function whenChanged(parts, listener) {
  for (const part of parts) changes.addEventListener(part, listener);
}

/** @param {string} id */
export const select = (id, keeper = '') => change({ selected: id, keeper, entity: null, following: false });

/** The entities that the list and the map show. */
export const selection = () => ({ q: state.search, client: state.viewer });

const palette = ['#aab4c3', '#5cb3ff', '#ffb454', '#5fd38d', '#ff7b9c', '#b794f6', '#4fd8d8', '#e8e06a'];

/** @param {string} type */
export function colourOf(type) {
  const index = Math.max(state.schema.types.indexOf(type), 0);
  return palette[index] || `hsl(${(index * 137.5) % 360} 70% 66%)`;
}

/** @param {string} type */
export const typeName = (type) => type || 'untyped';

/** @param {Entity} entity */
export const labelOf = ({ type, id }) => `${typeName(type)} ${id}`;

/** @param {string} type */
export function swatch(type) {
  const dot = make('i', { className: 'swatch' });
  dot.style.background = colourOf(type);
  return dot;
}
