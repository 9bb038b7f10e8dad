import type { Client } from "./client.js";
import type { Controls } from "./controls.js";
import { type Cancel, Entity, Timeline, View } from "./entities.js";
import { enter, enterFromOutside, guarded, Handle, module } from "./native.js";
import type { Key } from "./schema.js";
import type * as native from "./tandem.js";
import type { BlendableName, EntityId, InputShape, ValueOf } from "./values.js";

/** Says which changes of a property are jumps, with nothing in between. By default none is. */
export interface Teleports {
  /** Any change by more than this in one tick. */
  beyond?: number;
  /** Any change in a tick in which this property changes too, such as a count of respawns. */
  counter?: Key;
}

/** Times are in milliseconds. */
export interface PredictionOptions {
  /** A correction fades to about a third in this time. 100 by default. */
  smoothing?: number;
  /** The entity stops when the server's answer is this much overdue. 500 by default. */
  patience?: number;
  /** With a simulation: the most ticks that are replayed in one frame. 32 by default. */
  maxRollback?: number;
}

export interface PredictionStats {
  /** Inputs that the server has yet to answer. */
  pending: number;
  /** Times that anything was not as predicted. */
  replays: number;
  /** Times that this moved a smoothed property, and how far the last time. */
  corrections: number;
  lastCorrection: number;
}

/**
 * Sends a player's inputs, and runs them ahead of the server on a copy of the entity that the server gave it. If the
 * controls are in a simulation, it runs that too.
 */
export class Prediction<Input extends InputShape> extends View {
  /** @internal */
  readonly handle: Handle<native.Prediction>;
  readonly #client: Client;

  constructor(client: Client, controls: Controls<Input>, options: PredictionOptions = {}) {
    super();
    this.handle = new Handle(
      enter(() => module.makePrediction(client.handle.get(), controls.step.handle.get(), options)),
    );
    this.#client = client;
    client.addOns.add(this);
  }

  /** Makes the property move on in every frame, and fade its corrections in. */
  smooth(key: Key<BlendableName>, teleports: Teleports = {}): void {
    enter(() => this.handle.get().smooth(key.id, teleports, teleports.counter?.id ?? 0n));
  }

  /** Narrows a simulation to those of the mirror's entities for which `predicts` is true, such as the ones nearby. */
  choose(predicts: (entity: Entity) => boolean): void {
    enter(() => this.handle.get().choose(guarded((id) => predicts(new Entity(this.#client.handle, id)))));
  }

  /** A predicted spawn has become this entity of the mirror, and so changed its ID. It runs in `Client.poll()`. */
  onConfirmed(callback: (entity: Entity, localId: EntityId) => void): Cancel {
    const heard = (id: EntityId, localId: EntityId) => callback(new Entity(this.#client.handle, id), localId);
    return this.cancelling(this.handle.get().onConfirmed(this.whileOpen(heard)));
  }

  /**
   * Call it after each `Client.poll()`, with what the player is doing. `seen` is what they are looking at, for lag
   * compensation: `Interpolation.moment`. Gives the number of ticks for which the input was taken.
   */
  update(input: ValueOf<Input>, seen?: number): number {
    return enterFromOutside("update()", () => this.handle.get().update(input, seen));
  }

  /** The player's entity after the newest input, while there is one. */
  get entity(): Entity | undefined {
    return this.find(this.handle.get().ownId());
  }

  stats(): PredictionStats {
    return this.handle.get().stats() as PredictionStats;
  }

  close(): void {
    this.#client.addOns.delete(this);
    this.handle.close();
  }
}

/** Times are in milliseconds. */
export interface InterpolationOptions {
  /** The delay follows the send rate and the link's jitter and loss between these two: 0 and 500 by default. */
  minDelay?: number;
  maxDelay?: number;
  /** How long moving entities carry on when the server falls silent. 100 by default. */
  maxExtrapolation?: number;
  /** How long an entity takes to close the gap when it changes between interpolated and predicted. */
  handover?: number;
}

/** Shows a client's entities as they were a moment ago: their values, spawns, removals and events, on one timeline. */
export class Interpolation extends Timeline {
  /** @internal */
  readonly handle: Handle<native.Interpolation>;
  readonly #client: Client;

  constructor(client: Client, options: InterpolationOptions = {}) {
    super();
    this.handle = new Handle(enter(() => module.makeInterpolation(client.handle.get(), options)));
    this.#client = client;
    client.addOns.add(this);
  }

  /** Follows the property from now on. One that cannot be blended changes at the moment of its tick. */
  add(key: Key, teleports: Teleports = {}): void {
    enter(() => this.handle.get().add(key.id, teleports, teleports.counter?.id ?? 0n));
  }

  /** Shows the prediction's values for its entities, and blends when that begins and ends. */
  addPrediction<Input extends InputShape>(prediction: Prediction<Input>): void {
    enter(() => this.handle.get().addPrediction(prediction.handle.get()));
  }

  /** Call it after each `Client.poll()`. It runs the callbacks. */
  update(): void {
    enterFromOutside("update()", () => this.handle.get().update());
  }

  /** What is being shown, in the server's ticks. */
  get moment(): number {
    return this.handle.get().moment();
  }

  /** How many milliseconds that is behind the ticks that are arriving. */
  get delay(): number {
    return this.handle.get().delay();
  }

  close(): void {
    this.#client.addOns.delete(this);
    this.handle.close();
  }
}
