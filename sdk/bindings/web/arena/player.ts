// The client's side of the game, with no page: input goes in, and a scene comes out.

import { type Client, type Entity, type EntityId, Interpolation, Prediction, type Vec2 } from "tandem";

import * as game from "./game.js";
import { type Input, keys } from "./game.js";

export interface Fighter {
  id: EntityId;
  name: string;
  isGoblin: boolean;
  position: Vec2;
  aim: number;
  /** 0 while it waits to respawn. */
  health: number;
  score: number;
}

/** A client knows more of its own. */
export interface OwnFighter extends Fighter {
  inventory: Map<string, number>;
  dashRecovery: number;
}

export interface Effect {
  kind: "shot" | "hit" | "blast";
  from: Vec2;
  to: Vec2;
  /** From 0 to 1, when it is gone. */
  age: number;
}

export interface Scene {
  /** Highest score first. */
  fighters: Fighter[];
  self: OwnFighter | undefined;
  pickups: { position: Vec2; isBomb: boolean }[];
  effects: Effect[];
  /** The last few lines, newest first. */
  news: string[];
}

function fighterOf(entity: Entity): Fighter {
  return {
    id: entity.id,
    name: entity.get(keys.name),
    isGoblin: entity.isA("goblin"),
    position: entity.get(keys.position),
    aim: entity.get(keys.aim),
    health: entity.get(keys.health),
    score: entity.get(keys.score),
  };
}

export class Player {
  readonly scene: Scene = { fighters: [], self: undefined, pickups: [], effects: [], news: [] };
  readonly client: Client;
  readonly interpolation: Interpolation;
  readonly prediction: Prediction<typeof game.controls.input>;
  // Switch these off to see what they are for.
  predicts = true;
  interpolates = true;
  #name = "";
  #held = { fire: false, dash: false };

  /** It only watches until `join()`. */
  constructor(client: Client) {
    const respawns = { counter: keys.spawns };
    this.client = client;
    this.prediction = new Prediction(client, game.controls);
    this.prediction.smooth(keys.position, respawns);
    this.interpolation = new Interpolation(client);
    this.interpolation.add(keys.position, respawns);
    this.interpolation.add(keys.aim);
    this.interpolation.add(keys.health, { beyond: 0 }); // A hit takes no time.
    this.interpolation.add(keys.score, { beyond: 0 });
    this.interpolation.addPrediction(this.prediction);
    this.#listen();
  }

  /** Joins the fight, now and in each new session. It is rejected if the server refuses the name. */
  async join(name: string): Promise<void> {
    await this.client.ask(game.join, { name });
    this.#name = name;
  }

  use(item: "potion" | "bomb"): void {
    if (this.scene.self && this.client.state === "connected") this.client.send(game.use, { item });
  }

  /** Call it after each `Client.poll()`, with the time since the last call. */
  update(input: Input, seconds: number): void {
    const { scene } = this;
    for (const effect of scene.effects) effect.age += seconds / (effect.kind === "shot" ? 0.15 : 0.4);
    scene.effects = scene.effects.filter((effect) => effect.age < 1);

    // A click can be shorter than a tick, so it is held until one has taken it.
    this.#held = { fire: input.fire || this.#held.fire, dash: input.dash || this.#held.dash };
    const seen = this.interpolates ? this.interpolation.moment : undefined;
    const steps = this.prediction.update({ ...input, ...this.#held }, seen);
    if (steps > 0 || !this.prediction.entity) this.#held = { fire: false, dash: false };
    for (const aim of game.ownShots.splice(0)) if (this.predicts) this.#showOwnShot(aim);
    this.interpolation.update();
    this.#readScene(input);
  }

  #listen(): void {
    const { client, interpolation, scene } = this;
    const tell = (line: string) => (scene.news = [line, ...scene.news.slice(0, 4)]);
    client.onSynced(() => {
      if (this.#name) client.send(game.join, { name: this.#name });
    });
    interpolation.on(game.joined, ({ name }) => tell(`${name} joined`));
    interpolation.on(game.killed, ({ killer, victim }) => tell(`${killer} got ${victim}`));
    interpolation.on(game.blast, ({ at }) => scene.effects.push({ kind: "blast", from: at, to: at, age: 0 }));
    interpolation.on(game.shot, ({ to, hit }, shooter) => {
      const from = interpolation.find(shooter)?.get(keys.position);
      if (!from) return;
      if (!this.predicts || shooter !== scene.self?.id) scene.effects.push({ kind: "shot", from, to, age: 0 });
      if (hit) scene.effects.push({ kind: "hit", from, to, age: 0 });
    });
  }

  // The line appears at once. Whether it hit is for the server to say.
  #showOwnShot(aim: number): void {
    const { self, fighters, effects } = this.scene;
    if (!self) return;
    const targets = fighters
      .filter((other) => other !== self && other.health > 0)
      .map((other) => ({ ...other.position, radius: game.fighterRadius }));
    const to = game.plus(self.position, game.heading(aim), game.reach(self.position, aim, targets));
    effects.push({ kind: "shot", from: self.position, to, age: 0 });
  }

  #readScene(input: Input): void {
    const { scene } = this;
    const view = this.interpolates ? this.interpolation : this.client;
    scene.pickups = view.entities("pickup").map((it) => ({ position: it.get(keys.position), isBomb: it.isA("bomb") }));
    scene.fighters = view.entities("fighter").map(fighterOf);
    scene.fighters.sort((a, b) => b.score - a.score || Number(a.id - b.id));

    const predicted = this.prediction.entity;
    const own = this.predicts ? predicted : predicted && this.client.find(predicted.id);
    const shown = scene.fighters.find((fighter) => fighter.id === own?.id);
    scene.self =
      own &&
      shown &&
      Object.assign(shown, {
        position: own.get(keys.position),
        aim: this.predicts ? input.aim : own.get(keys.aim),
        inventory: own.get(keys.inventory),
        dashRecovery: own.get(keys.dashRecovery),
      });
  }
}
