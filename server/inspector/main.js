// The header and the tick times. The other panels start themselves.

import { call, keepFresh } from './api.js';
import { byId, count, freshContext, make, rate, showRows, write } from './dom.js';
import './editor.js';
import './finder.js';
import { change, state } from './state.js';
import './traffic.js';

/** @param {ServerStatus} status */
function showTickTimes({ tick_ms, tick_rate }) {
  const canvas = /** @type {HTMLCanvasElement} */ (byId('ticks'));
  const context = freshContext(canvas);
  const { clientWidth: width, clientHeight: height } = canvas;
  const period = 1000 / tick_rate;
  const sorted = [...tick_ms].sort((a, b) => a - b);
  const [median, worst] = [sorted[sorted.length >> 1] || 0, sorted[sorted.length - 1] || 0];
  write(byId('tick-note'), `median ${median.toFixed(2)}, worst ${worst.toFixed(1)} ms`);

  // The scale is the period, halved or doubled, so that it seldom jumps.
  const ceiling = period * 2 ** Math.ceil(Math.log2(Math.max(worst / period, 1 / 256)));
  /** @param {number} milliseconds */
  const pixels = (milliseconds) => ((height - 16) * milliseconds) / ceiling;
  const step = (width - 52) / 300;
  tick_ms.forEach((took, i) => {
    context.fillStyle = took > period ? '#ff7b72' : '#5cb3ff';
    context.fillRect(width - (tick_ms.length - i) * step, height, step, -Math.max(pixels(took), 1));
  });
  context.fillStyle = '#94a1b2';
  for (const level of [ceiling, ceiling / 2]) {
    context.fillRect(0, height - pixels(level), width, 0.4);
    context.fillText(`${Number(level.toPrecision(3))} ms`, 0, height - pixels(level) - 4);
  }
}

/** @param {string} text @param {'' | 'warn' | 'failed'} tone */
function showState(text, tone) {
  write(byId('state'), text);
  byId('state').className = `pill ${tone}`;
}

/** @param {string} outage */
function setOutage(outage) {
  if (outage === state.outage) return;
  change({ outage });
  document.body.classList.toggle('stale', outage !== '');
  byId('outage').hidden = outage === '';
  write(byId('outage'), `Out of date: ${outage}. Editing is off until it is back.`);
  if (outage) showState('not live', 'failed');
}

/**
 * A frozen server neither answers nor hangs up, so silence counts as an outage. The call still waits for its answer.
 * @returns {Promise<ServerStatus>}
 */
function readStatus() {
  const isLoggedIn = () => sessionStorage.getItem('token') !== null;
  const alarm = setInterval(() => isLoggedIn() && setOutage(state.outage || 'the server has gone silent'), 3000);
  return call('GET', 'status').finally(() => clearInterval(alarm));
}

let last = { tick: Infinity, bytes_sent: 0, overruns: Infinity, at: 0 };

keepFresh(500, async () => {
  const status = await readStatus();
  setOutage('');
  const seconds = (performance.now() - last.at) / 1000;
  const sent = status.tick >= last.tick ? (status.bytes_sent - last.bytes_sent) / seconds : 0;
  const trouble = status.obstacle || (status.overruns > last.overruns ? 'overrunning' : '');
  last = { ...status, at: performance.now() };

  showState(trouble || 'live', trouble ? 'warn' : '');
  byId('unsaved').hidden = status.saving;
  const figures = Object.entries({
    Entities: count(status.entities),
    Clients: count(status.clients),
    Sending: rate(sent),
    Overruns: count(status.overruns),
    [`Tick, at ${status.tick_rate} Hz`]: count(status.tick),
  });
  showRows(byId('figures'), figures, ([name]) => name, ([name]) => make('div', {}, make('dt', {}, name), make('dd')),
    (row, [, value]) => write(row.children[1], value));
  showTickTimes(status);
  change({ status });
}, ({ message }) => setOutage(message));

keepFresh(2000, async () => {
  const schema = await call('GET', 'schema');
  if (JSON.stringify(schema) !== JSON.stringify(state.schema)) change({ schema });
});
