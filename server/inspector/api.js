import { byId, control, toast, write } from './dom.js';

/** The server said no, or nothing. */
export class Refusal extends Error {
  /** @param {string} message @param {number} status 0 if no answer came from the server itself. */
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

const login = /** @type {HTMLDialogElement} */ (byId('login'));
login.addEventListener('close', () => {
  if (control('token').checkValidity()) sessionStorage.setItem('token', control('token').value.trim());
  control('token').value = '';
});

async function askForToken() {
  if (!login.open) login.showModal();
  await new Promise((resolve) => login.addEventListener('close', resolve, { once: true }));
}

/**
 * The run of the server that this page shows. Every call names it, and any other run refuses the call. The page is
 * then loaded afresh, so that no row, prompt or undo outlives the run that it was meant for.
 */
let run = '';

function startAfresh() {
  sessionStorage.setItem('restarted', JSON.stringify({ search: control('search').value }));
  location.reload();
  return new Promise(() => {});
}

const restarted = JSON.parse(sessionStorage.getItem('restarted') || 'null');
sessionStorage.removeItem('restarted');
if (restarted) {
  control('search').value = restarted.search;
  toast('The server has restarted. Anything that was not finished has been cancelled.');
}

/**
 * Only a JSON reply is the server's own. A proxy's error page counts as no answer.
 * @param {string} url
 * @param {RequestInit} request
 */
async function exchange(url, request) {
  const giveUp = new AbortController();
  const timer = setTimeout(() => giveUp.abort(), 15000);
  const response = await fetch(url, { ...request, signal: giveUp.signal }).catch(() => null);
  const reply = response && await response.json().catch(() => null);
  clearTimeout(timer);
  if (response && reply && (response.ok || typeof reply.error === 'string')) return { response, reply };
  throw new Refusal(`the server does not answer${response ? ` (HTTP ${response.status} from a proxy)` : ''}`);
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Query} query
 * @param {string} [body] JSON
 * @returns {Promise<any>}
 */
export async function call(method, path, query = {}, body = undefined) {
  while (!sessionStorage.getItem('token')) await askForToken();
  if (run === '' && path !== 'status') await call('GET', 'status');
  const token = sessionStorage.getItem('token');
  const parameters = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
  if (run !== '') parameters.set('run', run);
  const headers = { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' };
  const { response, reply } = await exchange(`api/${path}?${parameters}`, { method, headers, body });
  if (response.status === 412) return startAfresh();
  if (response.ok) {
    run = run || reply.run;
    return reply;
  }
  if (response.status !== 401) throw new Refusal(reply.error, response.status);

  if (sessionStorage.getItem('token') === token) sessionStorage.removeItem('token');
  write(byId('login-note'), 'The server refused that token.');
  return call(method, path, query, body);
}

/**
 * Runs `refresh` again and again while the page is visible, one call at a time, and more slowly the longer it takes.
 * Gives a function that asks for the next call at once.
 * @param {number} milliseconds
 * @param {() => Promise<void>} refresh
 * @param {(refusal: Refusal) => void} failed
 */
export function keepFresh(milliseconds, refresh, failed = () => {}) {
  let timer = 0;
  let running = false;
  let wanted = false;
  async function poll() {
    wanted = running;
    if (running) return;
    clearTimeout(timer);
    running = true;
    const start = performance.now();
    try {
      if (!document.hidden) await refresh();
    } catch (error) {
      if (error instanceof Refusal) failed(error);
      else console.error(error);
    }
    running = false;
    const pause = Math.max(milliseconds, Math.min(3 * (performance.now() - start), 2000));
    timer = setTimeout(poll, wanted ? 30 : pause);
  }
  timer = setTimeout(poll);
  return poll;
}
