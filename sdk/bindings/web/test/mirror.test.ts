import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { Client, ReasonCode } from "tandem";

import { scratch, serve, until } from "./support.ts";

/** A value of the sample game, as the server's dump has it. */
function dumped(value: unknown): unknown {
  return typeof value === "object" && value !== null ? Object.values(value).map(dumped) : value;
}

/** A dump gives a float's shortest decimal, and the mirror the float itself. */
function asFloat(_: string, value: unknown): unknown {
  return typeof value === "number" && !Number.isInteger(value) ? Math.fround(value) : value;
}

test("at 5% loss a client ends with the world in a Linux server's dump", async (t) => {
  const file = scratch(t)("server.json");
  const server = await serve(t, "tandem-server", "--ticks", "240", "--dump", file);
  const client = new Client();
  t.after(() => client.close());
  let reason: number | undefined;
  let worstLoss = 0;
  client.onDisconnected(({ code }) => (reason = code));
  client.simulate({ loss: 0.05, latency: 20, seed: 1 });
  client.connect(server.url);
  await until(() => {
    client.poll();
    worstLoss = Math.max(worstLoss, client.stats().lossIn);
    return reason;
  });
  await server.exited;

  const { entities } = JSON.parse(readFileSync(file, "utf8"), asFloat) as { entities: object };
  const mirror = client.entities().map((entity) => {
    const properties = [...entity.properties()].map(([name, value]) => [name, dumped(value)] as const);
    return [String(entity.id), { type: entity.type, properties: Object.fromEntries(properties) }] as const;
  });
  assert.ok(mirror.length > 6 && worstLoss > 0);
  assert.deepEqual([reason, client.stats().desyncs], [ReasonCode.serverClosed, 0]);
  assert.deepEqual(Object.fromEntries(mirror), entities);
});
