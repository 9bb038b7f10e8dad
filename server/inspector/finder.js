// The search, its results, and spawning.

import { call, keepFresh } from './api.js';
import { commit, onPress } from './changes.js';
import { byId, control, count, make, note, showRows } from './dom.js';
import { centreOfMap } from './map.js';
import { scrollToSelected, showResults } from './results.js';
import { change, labelOf, select, selection, state, typeName, whenChanged } from './state.js';

/** The ID that each page so far comes after. */
let pages = ['0'];
/** @type {EntityPage} */
const emptyPage = { matched: 0, next: null, entities: [] };
let page = emptyPage;
/** An entity that has been picked, and is yet to be brought into view. */
let sought = '';

function show() {
  showResults(byId('results'), page.entities);
  control('previous').disabled = pages.length === 1;
  control('next').disabled = page.next === null;
}

/** @param {string} after @returns {Promise<EntityPage>} */
const readPage = (after) => call('GET', 'entities', { ...selection(), after, only: 'name' });

const refresh = keepFresh(1000, async () => {
  if (state.schema.types.length === 0) return;
  const asked = { pages, sought };
  /** @param {EntityPage} read */
  const holdsSought = (read) => read.entities.some(({ id }) => id === asked.sought);
  let trail = pages;
  let found = await readPage(trail[trail.length - 1]);
  if (asked.sought && !holdsSought(found)) {
    const after = String(BigInt(asked.sought) - 1n);
    const further = await readPage(after);
    if (holdsSought(further)) [found, trail] = [further, after === '0' ? ['0'] : ['0', after]];
  }
  if (asked.pages !== pages || asked.sought !== sought) return;
  [page, pages, sought] = [found, trail, ''];

  const matched = `${count(page.matched)} ${page.matched === 1 ? 'entity' : 'entities'}`;
  const seen = state.viewer === 0 ? '' : ` that client ${state.viewer} sees`;
  const from = pages.length > 1 && page.entities.length > 0 ? `, from ID ${page.entities[0].id}` : '';
  note(byId('matched'), matched + seen + from);
  byId('search-help').hidden = page.matched > 0 || state.search === '';
  show();
  if (asked.sought) scrollToSelected(byId('results'));
}, ({ message, status }) => {
  if (status !== 400) return;
  note(byId('matched'), message, true);
  byId('search-help').hidden = false;
  page = emptyPage;
  show();
});

/** @param {string[]} trail */
function turnTo(trail) {
  pages = trail;
  page.next = null;
  byId('results').scrollTop = 0;
  refresh();
}

async function spawn() {
  const body = { type: control('spawn-type').value, properties: centreOfMap() };
  /** @type {Entity} */
  const entity = await call('POST', 'entities', {}, JSON.stringify(body));
  // A search or a client's view might hide it.
  control('search').value = '';
  change(state.viewer === 0 ? { search: '' } : { search: '', viewer: 0 });
  select(entity.id);
  const undo = async () => {
    await call('DELETE', `entities/${entity.id}`);
    if (state.selected === entity.id) select('');
    turnTo(['0']);
  };
  return { summary: `Spawned ${labelOf(entity)}`, undo };
}

byId('previous').onclick = () => pages.length > 1 && turnTo(pages.slice(0, -1));
byId('next').onclick = () => page.next && turnTo([...pages, page.next]);
byId('search').oninput = () => change({ search: control('search').value });
onPress(byId('spawn'), () => commit(spawn));
document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  byId('search').focus();
});

change({ search: control('search').value });
whenChanged(['search', 'viewer'], () => turnTo(['0']));
whenChanged(['changes'], refresh);
whenChanged(['selected'], () => {
  sought = state.keeper ? '' : state.selected;
  show();
  refresh();
});
whenChanged(['schema'], () => {
  const types = [...state.schema.types.slice(1), ''];
  showRows(byId('spawn-type'), types, String, (type) => make('option', { value: type }, typeName(type)));
  refresh();
});
