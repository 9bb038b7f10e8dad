// Serves a room over WebSockets and TLS on loopback, through `ws`, as Colyseus's default transport does. It leaves out
// Colyseus's own room loop and framing, and loses nothing, so a real Colyseus server would take longer.
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocketServer } from 'ws';

const tickMs = 1000 / 30;

/** A throwaway key and its certificate, in one text. */
function makeIdentity() {
  const request = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=bench ' +
    '-addext subjectAltName=IP:127.0.0.1 -keyout - -out -';
  return execFileSync('openssl', request.split(' '), { encoding: 'utf8', stdio: 'pipe' });
}

/**
 * Plays in real time, to clients in a second process that all see everything.
 * @param {import('./room.js').Room} room
 * @param {import('./walkers.js').Walkers} game
 * @param {import('./main.js').Plan} plan
 * @returns {Promise<{samples: {serverMs: number, bytes: number}[], mirrorOk: boolean}>}
 */
export async function serveOverTls(room, game, { warmup, ticks }) {
  const identity = makeIdentity();
  const https = createServer({ key: identity, cert: identity });
  const sockets = new WebSocketServer({ server: https, perMessageDeflate: false });
  await once(https.listen(0, '127.0.0.1'), 'listening');

  const child = fork(join(process.argv[1], '../clients.js'));
  child.on('exit', (status) => status === 0 || process.exit(1));
  child.send({ port: https.address().port, identity, shape: game.shape, patches: 1 + warmup + ticks });
  const report = once(child, 'message');
  while (sockets.clients.size < game.shape.clients) await once(sockets, 'connection');

  const samples = [];
  for (let tick = 0; tick <= warmup + ticks; ++tick) {
    const due = Date.now() + tickMs;
    if (tick > 0) game.advance();
    const start = process.cpuUsage();
    room.apply(game.writes);
    const patch = room.tick([])[0].slice();
    for (const socket of sockets.clients) socket.send(patch);
    await sleep(Math.max(0, due - Date.now())); // Node finishes the writes meanwhile.
    const { user, system } = process.cpuUsage(start);
    if (tick > warmup) samples.push({ serverMs: (user + system) / 1000, bytes: patch.length });
  }

  const [digest] = await report;
  for (const socket of sockets.clients) socket.terminate();
  https.close();
  child.disconnect();
  return { samples, mirrorOk: digest === game.digest() };
}
