// A list of entities to pick from.

import { make, showRows, write } from './dom.js';
import { select, state, swatch, typeName } from './state.js';

/** @param {Entity} entity */
function describe({ properties, owner }) {
  if (properties.name !== undefined) return String(properties.name).slice(0, 100);
  return owner === 0 ? '' : `client ${owner}`;
}

/**
 * @param {HTMLElement} list
 * @param {Entity[]} entities
 * @param {string} keeper The offline user whose entities these are, or ''.
 */
export function showResults(list, entities, keeper = '') {
  showRows(list, entities, ({ id }) => `${keeper} ${id}`,
    ({ id, type }) => make('button', { className: 'result', onclick: () => select(id, keeper) },
      swatch(type), make('span', {}, id), make('span', {}, typeName(type)), make('span')),
    (row, entity) => {
      write(row.children[3], describe(entity));
      row.setAttribute('aria-current', String(entity.id === state.selected));
    });
}

/**
 * Scrolls the list alone, and not the page.
 * @param {HTMLElement} list
 */
export function scrollToSelected(list) {
  const row = list.querySelector('[aria-current=true]');
  if (!row) return;
  const [inner, outer] = [row.getBoundingClientRect(), list.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) list.scrollTop += inner.top - outer.top - outer.height / 2;
}
