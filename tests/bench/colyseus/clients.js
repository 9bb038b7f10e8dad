// The clients of sockets.js. Once each has had every patch, the first one's are decoded, and its digest goes back.
import { once } from 'node:events';
import { WebSocket } from 'ws';
import { Mirror, declare } from './room.js';

/** @typedef {{port: number, identity: string, shape: import('./walkers.js').Shape, patches: number}} Orders */

/** @param {Orders} orders @param {boolean} keeps @returns {Promise<Uint8Array[]>} */
function receive({ port, identity, patches }, keeps) {
  return new Promise((resolve) => {
    /** @type {Uint8Array[]} */
    const kept = [];
    let count = 0;
    new WebSocket(`wss://127.0.0.1:${port}`, { ca: identity }).on('message', (patch) => {
      if (keeps) kept.push(patch);
      if (++count === patches) resolve(kept);
    });
  });
}

async function main() {
  process.on('disconnect', () => process.exit(0));
  const orders = /** @type {Orders} */ ((await once(process, 'message'))[0]);
  const [patches] = await Promise.all(Array.from({ length: orders.shape.clients }, (_, i) => receive(orders, i === 0)));
  const mirror = new Mirror(declare(orders.shape));
  for (const patch of patches) mirror.receive(patch);
  process.send(mirror.digest());
}

main();
