// The types that a property, a message or an input can hold, and what each is in JavaScript.

export interface Vec2 {
  x: number;
  y: number;
}
export interface Vec3 extends Vec2 {
  z: number;
}
export interface Quat extends Vec3 {
  w: number;
}

/** Means one entity on every machine, and is never reused. `0n` is none. */
export type EntityId = bigint;

interface Blendables {
  int8: number;
  uint8: number;
  int16: number;
  uint16: number;
  int32: number;
  uint32: number;
  float: number;
  double: number;
  vec2: Vec2;
  vec3: Vec3;
  dvec3: Vec3;
  quat: Quat;
}
interface Fixed extends Blendables {
  bool: boolean;
  int64: bigint;
  uint64: bigint;
  entity: EntityId;
}
interface Scalars extends Fixed {
  string: string;
  bytes: Uint8Array;
  /** The bytes of a C++ struct. */
  struct: Uint8Array;
}
type MapKey = Exclude<keyof Scalars, "float" | "double" | "vec2" | "vec3" | "dvec3" | "quat" | "struct">;

/** A type, as data files spell it. */
export type TypeName = keyof Scalars | `list<${keyof Scalars}>` | `map<${MapKey}, ${keyof Scalars}>`;
/** A type with values in between. */
export type BlendableName = keyof Blendables;

/** A message's body: named values, or one value. */
export type BodyShape = TypeName | { readonly [field: string]: TypeName };
/** An input, with its fields in the server's order. A click is a bool that exactly one tick sees true. */
export type InputShape = keyof Fixed | "click" | { readonly [field: string]: InputShape };

/** The JavaScript value of a type or a shape. */
export type ValueOf<Shape> = Shape extends keyof Scalars
  ? Scalars[Shape]
  : Shape extends "click"
    ? boolean
    : Shape extends `list<${infer Element}>`
      ? ValueOf<Element>[]
      : Shape extends `map<${infer Key}, ${infer Element}>`
        ? Map<ValueOf<Key>, ValueOf<Element>>
        : { -readonly [Field in keyof Shape]: ValueOf<Shape[Field]> };
