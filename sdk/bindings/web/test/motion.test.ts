import assert from "node:assert/strict";
import { test } from "node:test";

import { Controls, declareSimulation, type EntityId, Interpolation, Prediction, Schema, type Step } from "tandem";

import { create, fill, order, shout, shouted, visit } from "./yard.ts";

test("an interpolation shows spawns, values and events after the mirror, with values in between", async (t) => {
  const { client, frames, playUntil, settle } = await visit(t);
  const x = client.schema.find("x", "float");
  const list = client.schema.find("list<string>", "list<string>");
  const view = new Interpolation(client, { minDelay: 300 });
  view.add(x);
  view.add(list);
  frames.push(() => view.update());
  const heard: string[] = [];
  for (const [name, timeline] of Object.entries({ mirror: client, view })) {
    timeline.onCreated(() => heard.push(`${name} created`));
    timeline.on(shouted, (text) => heard.push(`${name} ${text}`));
    timeline.onDestroyed((entity) => heard.push(`${name} destroyed at ${entity.get(x)}`));
  }

  const { id } = await settle(client.ask(create, { x: 0 }));
  const shown = await playUntil(() => view.find(id));
  let target = 0;
  await playUntil(() => {
    client.send(fill, { x: (target += 1) }, id);
    return !Number.isInteger(shown.get(x));
  });
  assert.ok(view.moment < client.serverTick && view.delay > 0);

  await settle(client.ask({ name: "fill", body: { "list<string>": "list<string>" } }, { "list<string>": ["a"] }, id));
  await playUntil(() => shown.get(list).length > 0);
  client.send(shout, "heard", id);
  await playUntil(() => heard.length === 4);
  client.send(order("destroy"), {}, id);
  await playUntil(() => !shown.exists);
  const story = ["created", "heard", `destroyed at ${target}`];
  assert.deepEqual(
    heard,
    story.flatMap((line) => [`mirror ${line}`, `view ${line}`]),
  );
});

test("a simulation in TypeScript predicts the server's, spawns included", async (t) => {
  const schema = new Schema();
  const x = schema.add("x", "float");
  let throws = 0;
  let kept: Step | undefined;
  const controls = new Controls(schema, "cart", { force: "float", throws: "click" }, (cart, push, step) => {
    cart.set(x, cart.get(x) + push.force);
    if (!push.throws) return;
    step.spawn("ball", cart).set(x, cart.get(x));
    if (step.once("throw", cart)) throws += 1;
  });
  const roll = (step: Step) => {
    for (const ball of step.entities("ball")) ball.set(x, ball.get(x) + 1);
    kept = step;
  };
  declareSimulation(schema, ["cart", "ball"], roll, controls);

  const { client, frames, playUntil } = await visit(t, schema);
  client.simulate({ latency: 75 });
  const prediction = new Prediction(client, controls);
  const confirmed: EntityId[][] = [];
  prediction.onConfirmed((ball, localId) => confirmed.push([ball.id, localId]));
  const push = { force: 0, throws: false };
  frames.push(() => {
    prediction.update(push);
    push.throws = false;
  });
  client.send(order("drive"), {});
  const cart = await playUntil(() => prediction.entity);
  const mirrored = () => client.find(cart.id)?.get(x) ?? NaN;

  push.force = 0.5;
  await playUntil(() => mirrored() > 10 && cart.get(x) > mirrored());
  push.force = 0;
  await playUntil(() => cart.get(x) === mirrored());

  push.throws = true;
  const guess = await playUntil(() => prediction.entities("ball")[0]);
  assert.deepEqual(client.entities("ball"), []);
  const ball = await playUntil(() => client.entities("ball")[0]);
  await playUntil(() => (prediction.find(ball.id)?.get(x) ?? 0) > ball.get(x));
  assert.deepEqual([confirmed, throws], [[[ball.id, guess.id]], 1]);

  prediction.choose((entity) => !entity.isA("ball"));
  await playUntil(() => !prediction.find(ball.id));
  assert.throws(() => kept?.seconds, /only while its function runs/);
  // @ts-expect-error A field is missing.
  assert.throws(() => prediction.update({ force: 1 }), /the input's throws: expected bool/);
});
