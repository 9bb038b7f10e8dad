import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import {
  Client,
  dialWebSocket,
  ErrorCode,
  type Reason,
  ReasonCode,
  Schema,
  type Transport,
  type ValueOf,
} from "tandem";

import { linux, scratch, serve, until } from "./support.ts";
import { create, fill, order, shout, shouted, visit } from "./yard.ts";

// The server names each of these properties after its type.
const sample = {
  bool: true,
  int8: -128,
  uint16: 65_535,
  int32: -(2 ** 31),
  uint32: 2 ** 32 - 1,
  int64: -(2n ** 63n),
  uint64: 2n ** 64n - 1n,
  float: 1.5,
  double: 0.1,
  vec2: { x: 1, y: -2 },
  vec3: { x: 1, y: 2, z: 3 },
  dvec3: { x: 0.1, y: 1e100, z: -3 },
  quat: { x: 0, y: 0, z: 0, w: 1 },
  entity: 2n ** 60n + 1n,
  string: "a\0 wörld ☃ 🐑",
  bytes: Uint8Array.of(0, 128, 255),
  "list<string>": ["a", "", "b"],
  "map<uint8, vec2>": new Map([[200, { x: 3, y: 4 }]]),
};
type Sampled = keyof typeof sample;
const types = Object.keys(sample) as Sampled[];
const everyType = Object.fromEntries(types.map((type) => [type, type])) as { [Type in Sampled]: Type };

test("a value of each type survives a command, its reply and the mirror", async (t) => {
  const { client, playUntil, settle } = await visit(t);
  const echoed = await settle(client.ask({ name: "echo", body: everyType, reply: everyType }, sample));
  assert.deepEqual(echoed, sample satisfies ValueOf<typeof everyType>);

  const { id } = await settle(client.ask({ ...create, body: everyType }, sample));
  const thing = await playUntil(() => client.find(id));
  assert.deepEqual(Object.fromEntries(thing.properties()), sample);
  for (const type of types) assert.deepEqual(thing.get(client.schema.find(type, type)), sample[type]);
});

test("an entity's life is told by callbacks, and one that is gone throws", async (t) => {
  const schema = new Schema();
  const x = schema.add("x", "float");
  const motto = schema.add("motto", "string");
  const { client, playUntil, settle } = await visit(t, schema);
  const heard: unknown[] = [];
  client.onCreated((entity) => heard.push(["created", entity.type, entity.get(x), entity.has(motto)]));
  client.onChanged(x, (entity, old) => heard.push(["changed", old, entity.get(x)]));
  client.onOwnerChanged((entity, old) => heard.push(["owner", old, entity.owner]));
  client.onDestroyed((entity, removal) => heard.push([removal, entity.get(x)]));
  client.on(shouted, (text, subject) => heard.push([text, subject]));
  client.on(shouted, () => heard.push("cancelled"))();

  const { id } = await settle(client.ask(create, { x: 1 }));
  const thing = await playUntil(() => client.find(id));
  await settle(client.ask(fill, { x: 2 }, id));
  client.send(shout, "hello", id);
  await playUntil(() => heard.length === 3);
  client.send(order("destroy"), {}, id);
  await playUntil(() => !thing.exists);
  assert.throws(() => thing.get(x), { code: ErrorCode.notFound });

  const other = await settle(client.ask(create, { x: 3 }));
  await playUntil(() => client.find(other.id));
  await settle(client.ask(order("disown"), {}, other.id));
  await playUntil(() => heard.length === 6);
  assert.deepEqual(heard, [
    ["created", "thing", 1, false],
    ["changed", 1, 2],
    ["hello", id],
    ["destroyed", 2],
    ["created", "thing", 3, false],
    ["owner", client.id, 0],
  ]);
});

test("an owner's write reaches another client, and any other write is refused", async (t) => {
  const { client, url, frames, playUntil, settle } = await visit(t);
  const onlooker = new Client();
  t.after(() => onlooker.close());
  onlooker.connect(url);
  frames.push(() => onlooker.poll());

  const { id } = await settle(client.ask(create, { x: 1 }));
  const thing = await playUntil(() => client.find(id));
  thing.set(client.schema.find("motto", "string"), "onwards");
  await playUntil(() => onlooker.find(id)?.properties().get("motto") === "onwards");
  assert.throws(() => thing.set(client.schema.find("x", "float"), 2), { code: ErrorCode.readOnly });
});

test("bad input is named, and the client goes on", async (t) => {
  const { client, settle } = await visit(t);
  const schema = new Schema();
  const foreign = schema.add("x", "float");
  // @ts-expect-error The compiler refuses these too.
  assert.throws(() => schema.add("y", "list<flaot>"), /"list<flaot>" is not a type/);
  // @ts-expect-error A string for a float.
  assert.throws(() => client.send(fill, { x: "far" }), { code: ErrorCode.wrongType, message: /^x: / });
  // @ts-expect-error A field is missing.
  assert.throws(() => client.send(fill, {}), /x: expected float but got undefined/);
  for (const number of [128, 0.5, NaN]) assert.throws(() => client.send({ name: "echo", body: "int8" }, number));
  assert.throws(() => client.schema.find("x", "int32"), /"x" is float, not int32/);
  assert.throws(() => client.onChanged(foreign, () => undefined), /another schema/);
  assert.throws(() => new Client(schema, { timeout: NaN }), /timeout: /);
  assert.throws(() => new Client(schema, { serverKey: "sesame" }), /serverKey: /);
  await assert.rejects(settle(client.ask({ name: "create", body: { y: "float" } }, { y: 1 })), /"y"/);
  await assert.rejects(settle(client.ask({ ...order("echo"), reply: { y: "float" } }, {})), /y: /);
  assert.equal(await settle(client.ask({ name: "echo", body: "int8", reply: "int8" }, 127)), 127);
});

test("a callback may throw or close the client, but not poll it", async (t) => {
  const { client, playUntil, settle } = await visit(t);
  const cancel = client.onCreated(() => client.poll());
  client.send(create, { x: 1 });
  await assert.rejects(
    playUntil(() => false),
    /poll\(\) cannot be called from a callback/,
  );
  cancel();
  await settle(client.ask(order("echo"), {}));
  const [thing] = client.entities("thing");
  assert.ok(thing?.exists);

  client.onCreated(() => client.close());
  client.send(create, { x: 2 });
  await playUntil(() => client.state === "disconnected");
  assert.equal(thing.exists, false);
  assert.throws(() => client.poll(), /closed/);
});

test("a client whose socket is cut resumes without waiting for a timeout, and a kick ends it", async (t) => {
  const { client, url, playUntil, settle } = await visit(t, undefined, { timeout: 120_000 });
  const reasons: Reason[] = [];
  client.onDisconnected((reason) => reasons.push(reason));
  client.send(order("kick"), {});
  await playUntil(() => reasons.length > 0);
  assert.deepEqual(reasons, [{ code: ReasonCode.kicked, text: "as asked" }]);

  const sockets: Transport[] = [];
  client.connect((address) => {
    const socket = dialWebSocket(url)(address);
    sockets.push(socket);
    return socket;
  });
  const { id } = await settle(client.ask(create, { x: 1 }));
  const session = client.id;
  sockets[0]?.close();
  await settle(client.ask(fill, { x: 2 }, id));
  assert.deepEqual([client.id, client.stats().resumes, sockets.length, reasons.length], [session, 1, 2, 1]);
});

test("a ticket admits a client, and a refusal gives its reason", async (t) => {
  const file = scratch(t);
  const tool = (...words: string[]) => execFileSync(linux("tandem-server"), words, { stdio: "pipe" });
  for (const key of ["server", "ticket"]) tool("keygen", key, file(key));
  tool("keygen", "server", file("other"));
  const { url } = await serve(t, "web-yard", "--key", file("server"), "--ticket-key", file("ticket.pub"));
  tool("ticket", file("pass"), "--user", "7", "--signing-key", file("ticket"), "--server-key", file("server.pub"));

  const attempt = async ({ ticket = "", serverKey = "server.pub" }) => {
    const client = new Client(undefined, { serverKey: readFileSync(file(serverKey), "utf8"), log: () => undefined });
    t.after(() => client.close());
    let outcome: number | "synced" | undefined;
    client.onSynced(() => (outcome = "synced"));
    client.onDisconnected(({ code }) => (outcome = code));
    if (ticket) client.setTicket(readFileSync(file(ticket), "utf8"));
    client.connect(url);
    return until(() => {
      client.poll();
      return outcome;
    });
  };
  assert.equal(await attempt({}), ReasonCode.ticketRequired);
  assert.equal(await attempt({ serverKey: "other.pub" }), ReasonCode.wrongServerKey);
  assert.equal(await attempt({ ticket: "pass" }), "synced");
});
