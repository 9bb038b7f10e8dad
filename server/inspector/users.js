// Looks up a user, whose entities are in the store and not in the world while they are offline.

import { call, keepFresh } from './api.js';
import { byId, control, note } from './dom.js';
import { showResults } from './results.js';
import { change, select, state, whenChanged } from './state.js';

let wanted = '';
/** @type {SavedUser | null} */
let found = null;

const keeperOf = (/** @type {SavedUser} */ { user, online }) => (online ? '' : user);
const show = () => showResults(byId('saved'), found ? found.entities : [], found ? keeperOf(found) : '');

/** Gives the editor the saved entity that is selected, or the live one once its user has come back. */
function passToEditor() {
  if (!found || state.keeper !== found.user) return;
  const entity = found.entities.find(({ id }) => id === state.selected);
  if (entity && !found.online) change({ entity });
  else select(entity ? entity.id : '');
}

/** @param {SavedUser} user */
function describe({ online, zone, entities }) {
  if (online === null) return `At home in zone ${zone}. Edit them in that zone's inspector.`;
  if (online) return 'Online, so these entities are in the world.';
  return `Offline, with ${entities.length} saved ${entities.length === 1 ? 'entity' : 'entities'}.`;
}

const refresh = keepFresh(2000, async () => {
  const asked = wanted;
  if (asked === '' || byId('user-panel').hidden) return;
  const user = await call('GET', `users/${asked}`);
  if (asked !== wanted) return;
  found = user;
  note(byId('user-note'), describe(user));
  show();
  passToEditor();
}, ({ message, status }) => {
  note(byId('user-note'), message, true);
  if (status >= 400 && status < 500) forget();
});

function forget() {
  found = null;
  show();
  if (state.keeper) select('');
}

/** @param {boolean} users */
function turnTab(users) {
  for (const [name, isOpen] of Object.entries({ user: users, world: !users })) {
    byId(`${name}-panel`).hidden = !isOpen;
    byId(`${name}-tab`).setAttribute('aria-selected', String(isOpen));
  }
  if (!users && state.keeper) select('');
  refresh();
}

/** @param {string} user Digits. */
export function lookUp(user) {
  wanted = control('user').value = user;
  forget();
  note(byId('user-note'), 'Looking…');
  turnTab(true);
}

byId('world-tab').onclick = () => turnTab(false);
byId('user-tab').onclick = () => turnTab(true);
byId('user-form').onsubmit = (event) => {
  event.preventDefault();
  lookUp(control('user').value.trim());
};

whenChanged(['changes'], refresh);
whenChanged(['selected'], () => {
  show();
  queueMicrotask(passToEditor); // After select() has told everyone that the old entity is gone.
});
