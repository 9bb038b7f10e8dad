// Plays a workload on Colyseus, checks the mirrors, and prints the figures under the names that tandem-bench uses.
// The mirrors run after the server has finished, so unlike Tandem's they never empty its caches.
import { parseArgs } from 'node:util';
import { Mirror, Room, declare } from './room.js';
import { look } from './sights.js';
import { serveOverTls } from './sockets.js';
import { Walkers, shapes } from './walkers.js';

/** @typedef {import('./room.js').Types} Types */
/** @typedef {{warmup: number, ticks: number}} Plan */
/** @typedef {{patch: Uint8Array, measured: boolean, digest?: number}} Delivery A digest is there to be checked. */

const usage = 'Usage: node --expose-gc main.js (arena [--tls] | idle [--tls] | world) [--warmup N] [--ticks N]';
const sampledClients = 10;
// Walking a huge world empties the caches, so it is checked on few ticks.
const hugeWorld = 5000;
const ticksBetweenWalks = 100;

/** @param {number[]} samples */
const sum = (samples) => samples.reduce((total, sample) => total + sample, 0);

/** @param {number[]} samples */
function median(samples) {
  const sorted = Float64Array.from(samples).sort();
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** @param {() => unknown} work */
function cpuMsWithClock(work) {
  const start = process.cpuUsage();
  work();
  const end = process.cpuUsage();
  return (end.user - start.user + end.system - start.system) / 1000;
}

const clockCostMs = median(Array.from({ length: 5001 }, () => cpuMsWithClock(() => {})));

/** @param {() => unknown} work */
const cpuMs = (work) => Math.max(0, cpuMsWithClock(work) - clockCostMs);

function liveBytes() {
  gc();
  gc(); // Buffers are freed a collection late.
  const memory = process.memoryUsage();
  return memory.heapUsed + memory.arrayBuffers;
}

/** @param {Room} room @param {Walkers} game @param {Plan} plan */
function serve(room, game, { warmup, ticks }) {
  const { entities, clients, viewRadius } = game.shape;
  const sampled = viewRadius > 0 ? sampledClients : 1;
  /** @type {Delivery[][]} */
  const inboxes = Array.from({ length: sampled }, () => []);
  /** @type {{setMs: number, tickMs: number, bytes: number}[]} */
  const samples = [];
  /** @type {import('./sights.js').Sight[]} */
  let sights = [];
  /** @type {Uint8Array[]} */
  let patches = [];

  for (let tick = 0; tick <= warmup + ticks; ++tick) {
    if (tick > 0) game.advance();
    sights = look(game, sights);
    const setMs = cpuMs(() => room.apply(game.writes));
    const tickMs = cpuMs(() => (patches = room.tick(sights)));

    const measured = tick > warmup;
    const bytes = sum(patches.map((patch) => patch.length)) * (clients / patches.length);
    if (measured) samples.push({ setMs, tickMs, bytes });
    const checked = viewRadius > 0 || entities < hugeWorld || (warmup + ticks - tick) % ticksBetweenWalks === 0;
    inboxes.forEach((inbox, sample) => {
      const client = sample * (clients / sampled);
      const seen = viewRadius > 0 ? sights[client].seen : undefined;
      inbox.push({ patch: patches[client].slice(), measured, digest: checked ? game.digest(seen) : undefined });
    });
  }

  const visible = viewRadius > 0 ? sum(sights.map(({ seen }) => seen.size)) / clients : entities;
  return { inboxes, samples, visible };
}

/** @param {Types} types @param {Delivery[][]} inboxes */
function replay(types, inboxes) {
  const times = [];
  const checks = [];
  for (const inbox of inboxes) {
    const mirror = new Mirror(types);
    for (const { patch, measured, digest } of inbox) {
      const ms = cpuMs(() => mirror.receive(patch));
      if (measured) times.push(ms);
      if (digest !== undefined) checks.push(mirror.digest() === digest);
    }
  }
  return { client_ms: median(times), mirror_checks: checks.length, mirror_ok: checks.every(Boolean) };
}

/** @param {import('./walkers.js').Shape} shape @param {Plan} plan */
function measure(shape, plan) {
  const types = declare(shape);
  const game = new Walkers(shape);
  const bytesBefore = liveBytes();
  const room = new Room(types, game);
  const { inboxes, samples, visible } = serve(room, game, plan);
  game.writes = [];
  const roomBytes = liveBytes() - bytesBefore - sum(inboxes.flat().map(({ patch }) => patch.length));

  const serverMs = samples.map(({ setMs, tickMs }) => setMs + tickMs);
  const totalBytes = sum(samples.map(({ bytes }) => bytes));
  return {
    entities: shape.entities,
    clients: shape.clients,
    visible,
    ticks: plan.ticks,
    server_ms: median(serverMs),
    set_ms: median(samples.map(({ setMs }) => setMs)),
    tick_ms: median(samples.map(({ tickMs }) => tickMs)),
    mean_ms: sum(serverMs) / plan.ticks,
    worst_ms: serverMs.reduce((worst, ms) => Math.max(worst, ms)),
    bytes_per_client_tick: totalBytes / (plan.ticks * shape.clients),
    total_bytes: totalBytes,
    memory_per_entity: roomBytes / room.entities.length,
    world_digest: game.digest(),
    ...replay(types, inboxes),
  };
}

/** @param {import('./walkers.js').Shape} shape @param {Plan} plan */
async function measureOverTls(shape, plan) {
  const game = new Walkers(shape);
  const { samples, mirrorOk } = await serveOverTls(new Room(declare(shape), game), game, plan);
  return {
    entities: shape.entities,
    clients: shape.clients,
    ticks: plan.ticks,
    server_ms: median(samples.map(({ serverMs }) => serverMs)),
    bytes_per_client_tick: sum(samples.map(({ bytes }) => bytes)) / plan.ticks,
    world_digest: game.digest(),
    mirror_ok: mirrorOk,
  };
}

async function main() {
  const options = { warmup: { type: 'string' }, ticks: { type: 'string' }, tls: { type: 'boolean' } };
  const { positionals, values } = parseArgs({ options, allowPositionals: true });
  const { warmup = '300', ticks = '300', tls } = values;
  const input = positionals.join(' ');
  const shape = shapes.get(input);
  const hasCounts = /^\d+$/.test(warmup) && /^[1-9]\d*$/.test(ticks);
  if (!shape || !hasCounts || (tls && shape.viewRadius > 0) || typeof gc !== 'function') {
    console.error(usage);
    return 2;
  }
  const figures = await (tls ? measureOverTls : measure)(shape, { warmup: Number(warmup), ticks: Number(ticks) });
  console.log(JSON.stringify({ input, ...figures }));
  return figures.mirror_ok ? 0 : 1;
}

main().then((status) => (process.exitCode = status));
