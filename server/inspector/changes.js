// Every change to the world goes through here, so that none is made by a slip, and each is undoable or confirmed.

import { Refusal } from './api.js';
import { byId, control, toast, write } from './dom.js';
import { change, state } from './state.js';

/**
 * A change that has been made.
 * @typedef {object} Done
 * @property {string} summary
 * @property {() => Promise<unknown>} undo
 */

/** @type {Done[]} */
const history = [];
let busy = false;

function showLast() {
  const last = history[history.length - 1];
  byId('last-change').hidden = !last;
  if (!last) return;
  write(byId('last-summary'), last.summary);
  byId('last-summary').title = last.summary;
}

/**
 * Makes one change at a time, and none while the page is out of date. Gives whether it was made.
 * @param {() => Promise<Done | void>} make
 */
export async function commit(make) {
  if (busy || state.outage) {
    toast(`Nothing was changed: ${state.outage || 'the last change is still under way'}.`);
    return false;
  }
  busy = true;
  byId('toast').hidden = true;
  try {
    const done = await make();
    if (done) history.push(done);
    return true;
  } catch (error) {
    const isUnsure = error instanceof Refusal && error.status === 0;
    toast(/** @type {Error} */ (error).message + (isUnsure ? '. The change may or may not have been made.' : ''));
    return false;
  } finally {
    busy = false;
    showLast();
    change({ changes: state.changes + 1 });
  }
}

/**
 * For a button that changes the world. A double click or a held key presses it once, and the second half of a double
 * click does not press whatever has moved under the pointer.
 * @param {HTMLElement} button
 * @param {() => unknown} action
 */
export function onPress(button, action) {
  button.onclick = ({ detail }) => void (detail <= 1 && action());
  button.onkeydown = (event) => void (event.repeat && event.key === 'Enter' && event.preventDefault());
  return button;
}

/**
 * Asks before a change that cannot be undone. Unlike confirm(), it lets the page go on watching the server.
 * Gives whether it was made.
 * @param {string} verb
 * @param {string} subject
 * @param {(reason: string) => Promise<unknown>} make
 * @param {string} [reason] If there is one, the user may edit it.
 * @returns {Promise<boolean>}
 */
export function commitIfConfirmed(verb, subject, make, reason = undefined) {
  const dialog = /** @type {HTMLDialogElement} */ (byId('question'));
  write(byId('question-title'), `${verb} ${subject}?`);
  write(byId('yes'), verb);
  byId('reason-field').hidden = reason === undefined;
  control('reason').value = reason || '';
  onPress(byId('no'), () => dialog.close());
  dialog.showModal();
  byId('no').focus();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(false);
    onPress(byId('yes'), () => {
      resolve(commit(async () => void await make(control('reason').value)));
      dialog.close();
    });
  });
}

onPress(byId('undo'), () => commit(async () => {
  await history[history.length - 1].undo().catch((error) => {
    if (error.status === 404) history.pop(); // The entity is gone, so this can never be undone.
    throw error;
  });
  history.pop();
}));
