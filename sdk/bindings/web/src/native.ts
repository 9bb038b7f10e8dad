// Loads the WebAssembly module, and keeps JavaScript's exceptions and C++'s lifetimes apart.

import { ErrorCode, TandemError } from "./errors.js";
import load, { type Outcome, type Owned } from "./tandem.js";

interface Node {
  process?: { getBuiltinModule?(name: "fs"): { readFileSync(file: URL): Uint8Array } };
}

/** A browser fetches the file by itself. */
function readUnderNode(): Uint8Array | undefined {
  if (!import.meta.url.startsWith("file:")) return undefined;
  return (globalThis as Node).process?.getBuiltinModule?.("fs").readFileSync(new URL("tandem.wasm", import.meta.url));
}

/** @internal */
export const module = await load({
  wasmBinary: readUnderNode(),
  getRandomValue: () => crypto.getRandomValues(new Uint32Array(1))[0], // For libsodium.
});

/** @internal Throws if it is a failure. */
export function ok<T>(outcome: Outcome<T>): T {
  if (outcome instanceof Error) throw new TandemError(outcome.code, outcome.message);
  return outcome;
}

let depth = 0;
let thrown: unknown[] = [];
const closed: Owned[] = [];

/** @internal Makes a callback safe to hand to C++. What it throws waits until the outermost enter() ends. */
export function guarded<Arguments extends unknown[], Result>(callback: (...values: Arguments) => Result) {
  return (...values: Arguments): Result | undefined => {
    try {
      return callback(...values);
    } catch (error) {
      thrown.push(error);
      return undefined;
    }
  };
}

/** @internal Makes a call into C++ that may run callbacks. */
export function enter<T>(call: () => Outcome<T>): T {
  let outcome;
  depth += 1;
  try {
    outcome = call();
    if (depth === 1) for (let object; (object = closed.shift());) object.delete();
  } finally {
    depth -= 1;
  }
  if (depth > 0 || thrown.length === 0) return ok(outcome);
  const errors = thrown;
  thrown = [];
  throw errors.length === 1 ? errors[0] : new AggregateError(errors, "several callbacks threw");
}

/** @internal For poll() and update(), which would change what a running callback is looking at. */
export function enterFromOutside<T>(name: string, call: () => Outcome<T>): T {
  if (depth > 0) throw new TandemError(ErrorCode.invalidState, `${name} cannot be called from a callback`);
  return enter(call);
}

/** @internal Owns a C++ object. One that is closed from a callback lives until C++ has returned. */
export class Handle<T extends Owned> {
  #object: T | undefined;

  constructor(object: T) {
    this.#object = object;
  }

  get isOpen(): boolean {
    return this.#object !== undefined;
  }

  get(): T {
    if (!this.#object) throw new TandemError(ErrorCode.invalidState, "it has been closed");
    return this.#object;
  }

  close(): void {
    enter(() => {
      if (this.#object) closed.push(this.#object);
      this.#object = undefined;
    });
  }
}
