// What the WebAssembly module exports: the classes of ../native. A key, like an entity, is a bigint.

/** A failure is returned, not thrown. */
export type Outcome<T = undefined> = T | Failure;
export type Failure = Error & { code: number };

export interface Owned {
  delete(): void;
}

export interface Schema extends Owned {
  add(name: string, type: string, options: object): Outcome<bigint>;
  find(name: string, type: string): Outcome<bigint>;
  addType(name: string, parent: string, defaults: [string, unknown][]): Outcome;
  allowAttachment(position: bigint, rotation: bigint): Outcome<bigint>;
}

export interface View extends Owned {
  ids(type: string | undefined): bigint[];
  exists(id: bigint): boolean;
  type(id: bigint): Outcome<string>;
  owner(id: bigint): Outcome<number>;
  isA(id: bigint, type: string): Outcome<boolean>;
  has(id: bigint, key: bigint): Outcome<boolean>;
  get(id: bigint, key: bigint): unknown;
  set(id: bigint, key: bigint, value: unknown): Outcome;
  properties(id: bigint): Outcome<Map<string, unknown>>;
  cancel(subscription: number): void;
}

/** Each of these gives a subscription. */
export interface Timeline extends View {
  on(name: string, body: unknown, callback: (body: unknown, subject: bigint) => void): Outcome<number>;
  onCreated(callback: (id: bigint) => void): number;
  onDestroyed(callback: (id: bigint, removal: number) => void): number;
}

export interface Transport {
  payloadSize: number;
  /** A string says why it never will be. */
  isReady(): boolean | string;
  receive(): Uint8Array[];
  send(datagram: Uint8Array<ArrayBuffer>): void;
  close(): void;
}

export interface Client extends Timeline {
  schema(): Schema;
  /** The dialer gives a string to say why it failed. */
  connect(dialer: (address: string) => Transport | string): Outcome;
  setTicket(ticket: string): Outcome;
  poll(): void;
  disconnect(): void;
  simulate(conditions: object): Outcome;
  state(): 0 | 1 | 2 | 3;
  id(): number;
  synced(): boolean;
  serverTick(): number;
  tickRate(): number;
  timeScale(): number;
  stats(): unknown;
  send(command: object, body: unknown, target: bigint): Outcome;
  ask(command: object, body: unknown, target: bigint, onReply: (reply: unknown) => void): Outcome;
  onOwnerChanged(callback: (id: bigint, old: number) => void): number;
  onChanged(key: bigint, callback: (id: bigint, old: unknown) => void): Outcome<number>;
  onSynced(callback: () => void): number;
  onDisconnected(callback: (code: number, text: string) => void): number;
}

export interface Prediction extends View {
  smooth(key: bigint, teleports: object, counter: bigint): Outcome;
  update(input: unknown, seen: number | undefined): Outcome<number>;
  choose(predicts: (id: bigint) => boolean | undefined): void;
  onConfirmed(callback: (id: bigint, localId: bigint) => void): number;
  ownId(): bigint;
  stats(): unknown;
}

export interface Interpolation extends Timeline {
  add(key: bigint, teleports: object, counter: bigint): Outcome;
  addPrediction(prediction: Prediction): void;
  update(): void;
  moment(): number;
  delay(): number;
}

export interface Step extends View {
  seconds(): Outcome<number>;
  tick(): Outcome<number>;
  spawn(type: string, source: bigint): Outcome<bigint>;
  destroy(id: bigint): Outcome;
  attach(rider: bigint, parent: bigint): Outcome;
  once(effect: string, id: bigint): Outcome<boolean>;
}

export interface Module {
  Schema: new () => Schema;
  makeClient(
    schema: Schema | null,
    options: object,
    log: (level: 0 | 1 | 2 | 3, line: string) => void,
  ): Outcome<Client>;
  makeControls(
    schema: Schema,
    name: string,
    input: unknown,
    step: (id: bigint, input: unknown) => void,
    whenMissing: number | undefined,
  ): Outcome<Step>;
  makeSimulation(schema: Schema, types: readonly string[], step: () => void, controls: Step[]): Outcome<Step>;
  makePrediction(client: Client, controls: Step, options: object): Outcome<Prediction>;
  makeInterpolation(client: Client, options: object): Outcome<Interpolation>;
}

export default function load(options: { wasmBinary?: Uint8Array; getRandomValue: () => unknown }): Promise<Module>;
