import { module, ok } from "./native.js";
import type * as native from "./tandem.js";
import type { BodyShape, TypeName, ValueOf } from "./values.js";

/** Names one property of one schema, and knows its type. */
export interface Key<Type extends TypeName = TypeName> {
  readonly type: Type;
  readonly id: bigint;
}

/** Once a client has connected, the server's options apply. */
export interface PropertyOptions<Type extends TypeName> {
  precision?: number;
  /** The period of an angle or counter. */
  wrap?: number;
  /** Whether the client that owns an entity may set it. */
  ownerWrites?: boolean;
  /** What `get` gives while an entity lacks the property. */
  default?: ValueOf<Type>;
}

export interface TypeOptions {
  /** A type that was declared earlier, for `isA` and `entities(type)`. */
  parent?: string;
  /** The values, by property name, with which a predicted spawn starts. */
  defaults?: Readonly<Record<string, unknown>>;
}

/** A game's properties and entity types. They are matched with the server's by name; others are not mirrored. */
export class Schema {
  /** @internal */
  native: native.Schema = new module.Schema();

  add<Type extends TypeName>(name: string, type: Type, options: PropertyOptions<Type> = {}): Key<Type> {
    return { type, id: ok(this.native.add(name, type, options)) };
  }

  /** Throws unless the property is there with this type. An adopted schema has the server's once it has synced. */
  find<Type extends TypeName>(name: string, type: Type): Key<Type> {
    return { type, id: ok(this.native.find(name, type)) };
  }

  /** A type needs declaring only if it has options. */
  addType(name: string, { parent = "", defaults = {} }: TypeOptions = {}): void {
    ok(this.native.addType(name, parent, Object.entries(defaults)));
  }

  /** Lets entities ride on one another, as the server does. Gives the key of the property that names the parent. */
  allowAttachment(position: Key<"vec2" | "vec3" | "dvec3">, rotation?: Key<"float" | "quat">): Key<"entity"> {
    return { type: "entity", id: ok(this.native.allowAttachment(position.id, rotation?.id ?? 0n)) };
  }
}

/** Goes from a client to the server. Declare it `as const`, so that its body is typed. */
export interface Command<Body extends BodyShape = BodyShape, Reply extends BodyShape = BodyShape> {
  readonly name: string;
  readonly body: Body;
  readonly reply?: Reply;
  /** Sent once, and handled at most once and in any order. */
  readonly unreliable?: boolean;
}

/** Goes from the server to clients. Fields that `body` does not list are ignored. */
export interface Event<Body extends BodyShape = BodyShape> {
  readonly name: string;
  readonly body: Body;
}
