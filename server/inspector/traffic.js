// Bandwidth by property, by type and by client.

import { call, keepFresh } from './api.js';
import { commitIfConfirmed, onPress } from './changes.js';
import { byId, control, count, make, rate, showRows, toast, write } from './dom.js';
import { change, colourOf, state, typeName, whenChanged } from './state.js';
import { lookUp } from './users.js';

const mostRows = 100;

/**
 * @param {HTMLElement} list
 * @param {[string, number][]} rates
 * @param {string} ifNone
 * @param {boolean} areTypes
 */
function showShares(list, rates, ifNone, areTypes) {
  const shares = rates.filter(([, bytes]) => bytes > 0).sort((a, b) => b[1] - a[1]).slice(0, mostRows);
  if (shares.length === 0) return list.replaceChildren(make('p', { className: 'note' }, ifNone));
  showRows(list, shares, ([name]) => name,
    ([name]) => make('div', { className: 'share' },
      make('span', { title: name }, typeName(name)), make('i'), make('span')),
    (row, [name, bytes]) => {
      const bar = /** @type {HTMLElement} */ (row.children[1]);
      bar.style.width = `${(100 * bytes) / shares[0][1]}%`;
      if (areTypes) bar.style.background = colourOf(name);
      write(row.children[2], rate(bytes));
    });
}

/**
 * The last few seconds' readings, and more if those hold too few samples.
 * @type {(Bandwidth & {at: number})[]}
 */
const readings = [];

keepFresh(500, async () => {
  /** @type {typeof readings[0]} */
  const now = { ...await call('GET', 'bandwidth'), at: performance.now() };
  // The server stops sampling when nobody asks, as while the page is hidden.
  if (readings.length > 0 && now.at - readings[readings.length - 1].at > 10000) readings.length = 0;
  readings.push(now);
  while (readings.length > 10 && now.sampled_ticks - readings[1].sampled_ticks >= 10) readings.shift();
  const [first] = readings;
  const samples = now.sampled_ticks - first.sampled_ticks;
  // The time that the samples stand for. An overloaded server runs fewer ticks a second than it should.
  const seconds = (samples * (now.at - first.at)) / 1000 / (now.tick - first.tick);
  let ifNone = samples > 0 ? 'No values are being sent.' : 'Sampling…';
  if (state.status && state.status.clients === 0) ifNone = 'No clients.';

  for (const part of /** @type {const} */ (['by_property', 'by_type'])) {
    const before = new Map(Object.entries(first[part]));
    const totals = samples > 0 ? Object.entries(now[part]) : [];
    showShares(byId(part.replace('_', '-')),
      totals.map(([name, bytes]) => [name, (bytes - (before.get(name) || 0)) / seconds]), ifNone, part === 'by_type');
  }
});

/** @type {(GameClient & {rate: number})[]} */
let clients = [];
let clientsReadAt = 0;

/** @param {GameClient} client */
function makeClientRow({ id, user }) {
  const see = () => change({ viewer: state.viewer === id ? 0 : id });
  const kick = () => commitIfConfirmed('Kick', `client ${id}${user ? ` (user ${user})` : ''}`,
    (reason) => call('DELETE', `clients/${id}`, { reason }), 'kicked by an operator');
  const link = user && make('button', { className: 'link', title: 'Look up', onclick: () => lookUp(user) }, user);
  return make('div', { className: 'client' }, make('span', {}, String(id)), make('span', {}, link || '–'),
    ...Array.from({ length: 4 }, () => make('span')),
    make('button', { className: 'see', onclick: see }, 'See as'),
    onPress(make('button', { className: 'danger' }, 'Kick'), kick));
}

function showClients() {
  const wanted = control('client-search').value.trim();
  let shown = clients.filter(({ id, user }) => String(id).startsWith(wanted) || (user || '').includes(wanted));
  write(byId('clients-note'), shown.length > mostRows ? `the ${mostRows} busiest of ${count(shown.length)}` : '');
  // In order of ID, so that a row stays under the pointer.
  shown = shown.sort((a, b) => b.rate - a.rate).slice(0, mostRows).sort((a, b) => a.id - b.id);
  showRows(byId('clients'), shown, ({ id }) => String(id), makeClientRow, (row, client) => {
    const ping = client.connected ? `${client.round_trip_ms.toFixed(0)} ms` : 'dropped';
    const loss = `${(100 * client.loss).toFixed(0)}%`;
    [rate(client.rate), ping, loss, count(client.entities_in_view)]
      .forEach((text, column) => write(row.children[2 + column], text));
    row.children[6].setAttribute('aria-pressed', String(client.id === state.viewer));
  });
}

const refreshClients = keepFresh(1000, async () => {
  /** @type {GameClient[]} */
  const now = (await call('GET', 'clients')).clients;
  const before = new Map(clients.map(({ id, bytes_sent }) => [id, bytes_sent]));
  const seconds = (performance.now() - clientsReadAt) / 1000;
  clientsReadAt = performance.now();
  clients = now.map((client) => {
    const sent = client.bytes_sent - (before.get(client.id) || client.bytes_sent);
    return { ...client, rate: Math.max(sent, 0) / seconds };
  });
  if (state.viewer !== 0 && !clients.some(({ id }) => id === state.viewer)) {
    toast(`Client ${state.viewer} has left, so this is the whole world again.`);
    change({ viewer: 0 });
  }
  showClients();
});

byId('client-search').oninput = showClients;
whenChanged(['viewer'], showClients);
whenChanged(['changes'], refreshClients);
