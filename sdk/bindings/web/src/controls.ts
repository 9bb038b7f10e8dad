// What a client shares with the server's C++ in order to predict: inputs, and what one tick does.

import { Entity, View } from "./entities.js";
import { guarded, Handle, module, ok } from "./native.js";
import type { Schema } from "./schema.js";
import type * as native from "./tandem.js";
import type { EntityId, InputShape, ValueOf } from "./values.js";

/**
 * One tick of the game, for as long as the function that was given it runs. `entities()` are those to advance, by ID.
 * `find()` also gives any other, to read.
 */
export class Step extends View {
  /** @internal */
  readonly handle: Handle<native.Step>;

  /** @internal */
  constructor(step: native.Step) {
    super();
    this.handle = new Handle(step);
  }

  /** The game's time in this tick. */
  get seconds(): number {
    return ok(this.handle.get().seconds());
  }
  /** The server's tick that this step leads to. */
  get tick(): number {
    return ok(this.handle.get().tick());
  }
  /** It shows at once, under a local ID until the server's arrives. `source` is the stepped entity that made it. */
  spawn(type: string, source: Entity): Entity {
    return new Entity(this.handle, ok(this.handle.get().spawn(type, source.id)));
  }
  /** Destroys a stepped entity when the step ends. */
  destroy(entity: Entity): void {
    ok(this.handle.get().destroy(entity.id));
  }
  /** Makes a stepped entity ride on another. */
  attach(rider: Entity, parent: EntityId): void {
    ok(this.handle.get().attach(rider.id, parent));
  }
  /** Guards a sound or a flash: it is false when a replay comes to the same effect again. */
  once(effect: string, entity: Entity): boolean {
    return ok(this.handle.get().once(effect, entity.id));
  }
}

const whenMissingCodes = { wait: 0, repeat: 1, neutral: 2 };

export interface ControlsOptions {
  /** What the server does in a tick for which an input has not arrived. Give what the server's `Controls` have. */
  whenMissing?: keyof typeof whenMissingCodes;
}

/** How a player steers an entity. It has the name, the input and the step of the server's `Controls`. */
export class Controls<const Input extends InputShape> {
  readonly input: Input;
  /** @internal */
  readonly step: Step;

  /** `run` does one tick. It runs on a copy of the entity, and many times over, so it must change only that. */
  constructor(
    schema: Schema,
    name: string,
    input: Input,
    run: (entity: Entity, input: ValueOf<Input>, step: Step) => void,
    { whenMissing }: ControlsOptions = {},
  ) {
    const call = guarded((id: EntityId, values: unknown) =>
      run(new Entity(this.step.handle, id), values as ValueOf<Input>, this.step),
    );
    const code = whenMissing && whenMissingCodes[whenMissing];
    this.input = input;
    this.step = new Step(ok(module.makeControls(schema.native, name, input, call, code)));
  }
}

/**
 * Says which types of entities move together, and how, as the server's `Simulation` does. In each tick the steps of the
 * controls run, and then `run`. A `Prediction` of any of the controls that is made afterwards predicts all of it.
 */
export function declareSimulation(
  schema: Schema,
  types: readonly string[],
  run: (step: Step) => void,
  ...controls: Controls<InputShape>[]
): void {
  const steps = controls.map((each) => each.step.handle.get());
  const call = guarded(() => run(step));
  const step: Step = new Step(ok(module.makeSimulation(schema.native, types, call, steps)));
}
