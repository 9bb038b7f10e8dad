import { enter, guarded, type Handle, ok } from "./native.js";
import type { Event, Key } from "./schema.js";
import type * as native from "./tandem.js";
import type { BodyShape, EntityId, TypeName, ValueOf } from "./values.js";

/** Call it, and the callback never runs again. It is safe at any time. */
export type Cancel = () => void;

/** An entity that left view may live on at the server, and come back. */
export type Removal = "destroyed" | "leftView";

/**
 * An entity as its view shows it now. It may be kept, but once it is gone all but `id` and `exists` throw. Two objects
 * may stand for one entity, so compare IDs.
 */
export class Entity {
  readonly id: EntityId;
  readonly #view: Handle<native.View>;

  /** @internal */
  constructor(view: Handle<native.View>, id: EntityId) {
    this.#view = view;
    this.id = id;
  }

  get exists(): boolean {
    return this.#view.isOpen && this.#view.get().exists(this.id);
  }
  get type(): string {
    return ok(this.#view.get().type(this.id));
  }
  /** A client's ID, or 0. */
  get owner(): number {
    return ok(this.#view.get().owner(this.id));
  }
  /** Whether its type is this one or inherits from it. */
  isA(type: string): boolean {
    return ok(this.#view.get().isA(this.id, type));
  }
  has(key: Key): boolean {
    return ok(this.#view.get().has(this.id, key.id));
  }
  /** A copy of the value, or of the property's default when absent. */
  get<Type extends TypeName>(key: Key<Type>): ValueOf<Type> {
    return ok(this.#view.get().get(this.id, key.id)) as ValueOf<Type>;
  }
  /** For an entity in a step, or for its owner to write an `ownerWrites` property in the mirror. */
  set<Type extends TypeName>(key: Key<Type>, value: ValueOf<Type>): void {
    enter(() => this.#view.get().set(this.id, key.id, value));
  }
  /** All that it has, by name. */
  properties(): Map<string, unknown> {
    return ok(this.#view.get().properties(this.id));
  }
}

/** The entities as the mirror, an interpolation or a prediction shows them. */
export abstract class View {
  /** @internal */
  abstract readonly handle: Handle<native.View>;

  find(id: EntityId): Entity | undefined {
    return this.handle.get().exists(id) ? new Entity(this.handle, id) : undefined;
  }

  /** In no particular order. With a type: those of it, or of one that inherits from it. */
  entities(type?: string): Entity[] {
    return this.handle
      .get()
      .ids(type)
      .map((id) => new Entity(this.handle, id));
  }

  /** @internal */
  protected whileOpen<Arguments extends unknown[]>(callback: (...values: Arguments) => void) {
    return guarded((...values: Arguments) => {
      if (this.handle.isOpen) callback(...values);
    });
  }

  /** @internal */
  protected cancelling(subscription: number): Cancel {
    return () => {
      if (this.handle.isOpen) this.handle.get().cancel(subscription);
    };
  }
}

/** A view in which things happen: in `Client.poll()` for the mirror, and in `update()` for an interpolation. */
export abstract class Timeline extends View {
  /** @internal */
  abstract override readonly handle: Handle<native.Timeline>;

  /** Runs once the entity has its initial values. */
  onCreated(callback: (entity: Entity) => void): Cancel {
    return this.cancelling(this.handle.get().onCreated(this.whileOpen((id) => callback(new Entity(this.handle, id)))));
  }

  /** The entity can be read until the callback returns. */
  onDestroyed(callback: (entity: Entity, removal: Removal) => void): Cancel {
    const heard = (id: EntityId, removal: number) =>
      callback(new Entity(this.handle, id), removal === 0 ? "destroyed" : "leftView");
    return this.cancelling(this.handle.get().onDestroyed(this.whileOpen(heard)));
  }

  /**
   * `subject` is the entity to whose viewers the event went, or `0n`. An event that lacks a field of its shape is thrown
   * as the callback's own error would be.
   */
  on<Body extends BodyShape>(event: Event<Body>, callback: (body: ValueOf<Body>, subject: EntityId) => void): Cancel {
    const heard = (body: unknown, subject: EntityId) => {
      if (body instanceof Error) body.message = `the event "${event.name}": ${body.message}`;
      callback(ok(body) as ValueOf<Body>, subject);
    };
    return this.cancelling(ok(this.handle.get().on(event.name, event.body, this.whileOpen(heard))));
  }
}
