// The selected entity. Values stay live, but for one that is being edited.

import { call, keepFresh } from './api.js';
import { commit, commitIfConfirmed, onPress } from './changes.js';
import { byId, control, make, showRows, write } from './dom.js';
import { change, labelOf, select, state, swatch, whenChanged } from './state.js';

const longestEditable = 20000;

/** @param {PropertyInfo} property @param {unknown} value */
function spell({ type }, value) {
  // A field would drop a string's line breaks, so such a one is shown quoted, like one that begins with a quote.
  const isPlain = typeof value === 'string' && !(type === 'string' && /^"|[\r\n]/.test(value));
  return isPlain ? String(value) : JSON.stringify(value);
}

/**
 * As JSON. Numbers go as they were typed, since JavaScript would round a long one.
 * @param {PropertyInfo} property
 * @param {string} text
 */
function encode({ name, type }, text) {
  const isText = ['string', 'bytes', 'struct'].includes(type);
  if (isText && !text.startsWith('"')) return JSON.stringify(text);
  // To the API, null means "remove it".
  if (text.trim() === 'null') throw new Error(`${name}: expected ${type} but got null. To remove it, press its ×.`);
  try {
    JSON.parse(text);
    return text;
  } catch (notJson) {
    return JSON.stringify(text);
  }
}

/** The entity in the editor, and where the API has it. */
function target() {
  const entity = /** @type {Entity} */ (state.entity);
  if (!state.keeper) return { entity, path: `entities/${entity.id}`, label: labelOf(entity) };
  const label = `user ${state.keeper}'s ${labelOf(entity)}`;
  return { entity, path: `users/${state.keeper}/entities/${entity.id}`, label };
}

/** @param {string} json */
const brief = (json) => (json.length > 40 ? `${json.slice(0, 39)}…` : json);

/**
 * @param {ReturnType<typeof target>} where
 * @param {string} name
 * @param {string} json null removes the property.
 */
async function set({ entity, path, label }, name, json) {
  /** @param {string} value */
  const patch = (value) => call('PATCH', path, {}, `{"properties":{${JSON.stringify(name)}:${value}}}`);
  const reply = await patch(json);
  // A live value may have changed since it was shown, so the server says what it was. A saved one holds still.
  const old = JSON.stringify(new Map(Object.entries(reply.previous || entity.properties)).get(name) ?? null);
  if (state.keeper && state.selected === entity.id) change({ entity: reply });

  let summary = `Changed ${name} of ${label} from ${brief(old)} to ${brief(json)}`;
  if (old === 'null') summary = `Added ${name} to ${label}`;
  if (json === 'null') summary = `Removed ${name} (${brief(old)}) from ${label}`;
  return { summary, undo: () => patch(old) };
}

/**
 * The API gives U+FFFD for bytes that are not UTF-8. A value with one cannot be put back, so a change of it asks first.
 * @param {string} verb
 * @param {string} name
 * @param {() => string} json
 */
async function edit(verb, name, json) {
  const where = target();
  const apply = () => set(where, name, json());
  if (!JSON.stringify(where.entity.properties[name] ?? null).includes('\ufffd')) return commit(apply);
  return commitIfConfirmed(verb, `${name} of ${where.label}`, apply);
}

/** @param {PropertyInfo} property */
function makeRow(property) {
  const input = make('input',
    { name: property.name, spellcheck: false, autocomplete: 'off', autocapitalize: 'off', enterKeyHint: 'done' });
  input.oninput = () => input.classList.add('edited');
  const release = () => {
    input.classList.remove('edited');
    input.blur();
  };
  input.onkeydown = async (event) => {
    const { key, isComposing, repeat } = event;
    if (key === 'Escape') release();
    if (key !== 'Enter' || isComposing || repeat || !input.classList.contains('edited')) return;
    event.preventDefault(); // Or this Enter would also answer a question that it opens.
    if (await edit('Replace', property.name, () => encode(property, input.value))) release();
  };
  const kind = property.type + (property.audience === 'everyone' ? '' : ` · ${property.audience}`);
  const remove = make('button', { title: `Remove ${property.name}` }, '×');
  return make('div', { className: 'value' },
    make('label', {}, make('span', {}, property.name, make('small', {}, kind)), input),
    onPress(remove, () => edit('Remove', property.name, () => 'null')));
}

/** @param {HTMLElement} row @param {string} text */
function showValue(row, text) {
  const input = /** @type {HTMLInputElement} */ (row.querySelector('input'));
  if (input === document.activeElement || input.classList.contains('edited')) return;
  input.readOnly = text.length > longestEditable;
  input.value = input.readOnly ? `${text.slice(0, 200)}…` : text;
}

/** @param {Entity} entity */
function describe({ owner }) {
  if (state.keeper) return `Saved with user ${state.keeper}. Enter saves; Esc cancels.`;
  const hint = state.viewer ? `Only what client ${state.viewer} gets.` : 'Enter saves; Esc cancels.';
  return `${owner === 0 ? 'No owner.' : `Owned by client ${owner}.`} ${hint}`;
}

let justPicked = false;

function show() {
  const { entity, schema } = state;
  byId('entity').hidden = entity === null;
  byId('no-entity').hidden = entity !== null;
  if (entity === null) return;
  showRows(byId('entity-title'), [entity], labelOf, () => make('span', {}, swatch(entity.type), ` ${labelOf(entity)}`));
  write(byId('entity-note'), describe(entity));
  byId('follow').hidden = state.keeper !== '';

  const values = new Map(Object.entries(entity.properties));
  const present = schema.properties.filter(({ name }) => values.has(name));
  showRows(byId('values'), present, ({ name }) => `${entity.id} ${name}`, makeRow,
    (row, property) => showValue(row, spell(property, values.get(property.name))));
  // What a client does not get is not absent, and adding it would overwrite it.
  const isPartial = state.viewer !== 0 && !state.keeper;
  const absent = isPartial ? [] : schema.properties.map(({ name }) => name).filter((name) => !values.has(name));
  showRows(byId('absent'), ['', ...absent], String, (name) => make('option', { value: name }, name || 'New property…'));
  control('absent').disabled = absent.length === 0;
  control('add').disabled = control('absent').value === '';

  if (justPicked) byId('editor').scrollIntoView({ block: 'nearest' });
  justPicked = false;
}

const hint = byId('no-entity').textContent || '';
/** Counts the moments after which a reply that was already on its way is out of date. */
let epoch = 0;

const refresh = keepFresh(250, async () => {
  const asked = epoch;
  if (state.selected === '' || state.keeper) return write(byId('no-entity'), hint);
  const read = await call('GET', `entities/${state.selected}`, { client: state.viewer }).catch((refusal) => {
    if (refusal.status === 404) return String(refusal.message);
    throw refusal;
  });
  if (asked !== epoch) return;
  if (typeof read === 'string') write(byId('no-entity'), read);
  change({ entity: typeof read === 'string' ? null : read });
});

byId('absent').onchange = show;
onPress(byId('add'), () => {
  const property = state.schema.properties.find(({ name }) => name === control('absent').value);
  control('absent').value = '';
  if (property) commit(() => set(target(), property.name, JSON.stringify(property.default)));
});
byId('follow').onclick = () => change({ following: !state.following });
onPress(byId('destroy'), () => {
  const { path, label } = target();
  commitIfConfirmed('Destroy', label, () => call('DELETE', path).then(() => select('')));
});

whenChanged(['selected'], () => (justPicked = true));
whenChanged(['selected', 'viewer', 'changes'], () => {
  ++epoch;
  refresh();
});
whenChanged(['entity'], show);
whenChanged(['following'], () => byId('follow').setAttribute('aria-pressed', String(state.following)));
