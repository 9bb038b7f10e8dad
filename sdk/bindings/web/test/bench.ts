// Takes the client's steps of tests/engine/bench/c_bench.cpp in TypeScript, and prints their times in the same way.
// Then it times the server, tests/web/herd.cpp, with more and more clients on WebSockets.

import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Client, Controls, declareSimulation, Interpolation, Prediction, type Step } from "tandem";

import { serve, until } from "./support.ts";
import { order } from "./yard.ts";

const create = { name: "create", body: "int32" } as const;
const move = { name: "move", body: "int32" } as const;
const price = { name: "price", body: "int32", reply: "int32" } as const;
const clock = { name: "clock", body: {}, reply: { cpuMs: "double", tick: "double" } } as const;

function milliseconds(work: () => void): number {
  const start = performance.now();
  work();
  return performance.now() - start;
}

async function join(t: TestContext, count: number, tickRate: number) {
  const { url } = await serve(t, "web-herd", "--tick-rate", String(tickRate), "--threads", "1");
  const clients = Array.from({ length: count }, () => new Client());
  t.after(() => clients.forEach((client) => client.close()));
  for (const client of clients) client.connect(url);
  const poll = () => clients.forEach((client) => client.poll());
  await until(() => (poll(), clients.every((client) => client.synced)));
  assert.ok(clients[0]);
  return { client: clients[0], clients, poll };
}

for (const count of [100, 1000, 10_000]) {
  test(`${count} entities`, async (t) => {
    const { client } = await join(t, 1, 50);
    const position = client.schema.find("position", "vec3");
    const view = new Interpolation(client);
    view.add(position);
    let heard = 0;
    view.onCreated(() => (heard += 1));
    view.onDestroyed(() => (heard += 1));
    view.on({ name: "hit", body: "int32" }, (damage) => (heard += damage));

    let predict: (() => void) | undefined = undefined;
    const times = new Map<string, number[]>();
    const keep = (step: string, time: number) => times.set(step, [...(times.get(step) ?? []), time]);
    const frame = async () => {
      await sleep(20);
      return milliseconds(() => {
        client.poll();
        predict?.();
        view.update();
      });
    };
    const hearAll = async (step: string, begin: () => void, each = 1) => {
      heard = 0;
      let time = milliseconds(begin);
      while (heard < each * count) time += await frame();
      keep(step, time);
    };

    for (let round = 0; round < 3; round++) {
      await hearAll("spawn", () => client.send(create, count));
      const balls = view.entities();
      client.send(move, 20);
      let receiving = 0;
      let sum = 0;
      while (sum !== 20 * count) {
        receiving += await frame();
        const draw = () => (sum = balls.reduce((total, ball) => total + ball.get(position).x, 0));
        keep("get", milliseconds(draw));
      }
      keep("receive", receiving / 20);
      await hearAll("event", () => client.send(order("hit"), {}));
      await hearAll("ask", () => balls.forEach(() => void client.ask(price, 1).then((gold) => (heard += gold))));
      await hearAll("removal", () => client.send(order("destroy"), {}));
    }

    const hasFired = client.schema.find("has_fired", "bool");
    const controls = new Controls(client.schema, "fire", "int32", (player, sparks, step) => {
      if (sparks === 0 || player.get(hasFired)) return;
      player.set(hasFired, true);
      for (let i = 0; i < sparks; i++) step.attach(step.spawn("spark", player), player.id);
    });
    let steps = 0;
    const roll = (step: Step) => {
      steps += 1;
      for (const ball of step.entities()) ball.set(position, { x: 0, y: ball.get(position).y + 1, z: 0 });
    };
    declareSimulation(client.schema, ["ball"], roll, controls);
    const prediction = new Prediction(client, controls);
    let sparks = 0;
    view.addPrediction(prediction);
    prediction.onConfirmed(() => (heard += 1));
    predict = () => prediction.update(sparks, view.moment);
    client.send(order("steer"), {});
    for (let tick = 0; tick < 30; tick++) await frame();
    await hearAll("fire", () => (sparks = count), 2);
    await hearAll("join", () => client.send(create, count));
    client.send(move, 1_000_000);
    while ((times.get("rollback")?.length ?? 0) < 20) {
      steps = 0;
      const time = await frame();
      if (steps > 1) keep("rollback", time / steps);
    }

    for (const [step, samples] of times) {
      const median = samples.sort((a, b) => a - b)[samples.length >> 1] ?? NaN;
      console.log(`bindings | ${step} | TypeScript | ${(1e6 * median) / count}`);
    }
  });
}

for (const count of [3, 30, 300]) {
  test(`${count} clients`, async (t) => {
    const { client, clients, poll } = await join(t, count, 30);
    const readClock = async () => {
      let reply: { cpuMs: number; tick: number } | undefined;
      void client.ask(clock, {}).then((given) => (reply = given));
      return until(() => (poll(), reply));
    };
    client.send(create, 100);
    client.send(move, 1_000_000);
    await until(() => (poll(), clients.every((each) => each.entities().length === 100)));
    const before = await readClock();
    await until(() => (poll(), client.serverTick > before.tick + 30));
    const after = await readClock();
    const each = (after.cpuMs - before.cpuMs) / (after.tick - before.tick);
    console.log(`Server ms in a tick, by clients | On WebSockets, each seeing 100 movers | ${count} | ${each}`);
  });
}
