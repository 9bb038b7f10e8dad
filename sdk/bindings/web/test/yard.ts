// The client's side of tests/web/yard.cpp.

import type { TestContext } from "node:test";

import { Client, type ClientOptions, type Schema } from "tandem";

import { serve, until } from "./support.ts";

export const order = (name: string) => ({ name, body: {} });
export const create = { name: "create", body: { x: "float" }, reply: { id: "entity" } } as const;
export const fill = { name: "fill", body: { x: "float" } } as const;
export const shout = { name: "shout", body: "string" } as const;
export const shouted = { name: "shouted", body: "string" } as const;

/** A synced client of a new server. Its promises settle only in `poll()`, which `settle` calls. */
export async function visit(t: TestContext, schema?: Schema, options?: ClientOptions) {
  const { url } = await serve(t, "web-yard");
  const client = new Client(schema, { log: () => undefined, ...options });
  t.after(() => client.close());
  const frames: (() => void)[] = [() => client.poll()];
  const playUntil = <T>(isDone: () => T) =>
    until(
      () => {
        for (const frame of frames) frame();
        return isDone();
      },
      () => String(isDone),
    );
  const settle = async <T>(promise: Promise<T>) => {
    let isSettled = false;
    const note = () => (isSettled = true);
    promise.then(note, note);
    await playUntil(() => isSettled);
    return promise;
  };
  client.connect(url);
  await playUntil(() => client.synced);
  return { client, url, frames, playUntil, settle };
}
