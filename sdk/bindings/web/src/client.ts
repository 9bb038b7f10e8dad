import { type Cancel, Entity, Timeline } from "./entities.js";
import { ErrorCode, type Reason, TandemError } from "./errors.js";
import { enter, enterFromOutside, guarded, Handle, module, ok } from "./native.js";
import { type Command, type Key, Schema } from "./schema.js";
import type * as native from "./tandem.js";
import { type Dialer, dialWebSocket } from "./transport.js";
import type { BodyShape, EntityId, TypeName, ValueOf } from "./values.js";

const levels = ["debug", "info", "warning", "error"] as const;
const states = ["disconnected", "connecting", "connected", "resuming"] as const;

export type LogLevel = (typeof levels)[number];
/** While it is resuming, the link has dropped, and the mirror stands still until the client has reconnected. */
export type ClientState = (typeof states)[number];

/** Times are in milliseconds. */
export interface ClientOptions {
  /** The text of the only server key to accept. A ticket pins the key that it names. */
  serverKey?: string;
  /** To reach the server, and as long again to be admitted. 10,000 by default. */
  connectTimeout?: number;
  /** The silence after which the link counts as dropped. 10,000 by default. */
  timeout?: number;
  /** How long to keep reconnecting after that. 60,000 by default, and 0 for never. */
  resumeGrace?: number;
  /** About the most that a server may make this client hold. 512 MiB by default. */
  maxMemoryBytes?: number;
  /** By default, warnings and errors go to the console. */
  log?: (level: LogLevel, line: string) => void;
}

/** How badly a simulated link treats each datagram, in both directions. */
export interface LinkConditions {
  /** One way, in milliseconds. */
  latency?: number;
  jitter?: number;
  /** From 0 to 1. */
  loss?: number;
  duplicate?: number;
  seed?: number;
}

/** Counts run from the session's start. */
export interface LinkStats {
  /** In milliseconds, smoothed. */
  roundTrip: number;
  /** The share of recently sent packets that did not arrive. */
  loss: number;
  /** The same of the server's. */
  lossIn: number;
  bytesSent: number;
  bytesReceived: number;
  packetsSent: number;
  packetsReceived: number;
  updatesDeferred: number;
  desyncs: number;
  resumes: number;
}

function logToConsole(level: LogLevel, line: string): void {
  if (level === "warning" || level === "error") console.warn(`tandem: ${line}`);
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Turns what a dialer or its transport throws into the text that C++ takes for a failure. */
function dialSafely(dial: Dialer, address: string): native.Transport | string {
  let failure: string | undefined;
  const attempt = <T>(call: () => T): T | undefined => {
    try {
      return call();
    } catch (error) {
      failure ??= messageOf(error);
      return undefined;
    }
  };
  const transport = attempt(() => dial(address));
  if (!transport) return failure ?? "the dialer gave no transport";
  return {
    payloadSize: transport.payloadSize >>> 0,
    isReady: () => {
      const isReady = attempt(() => transport.isReady());
      return failure ?? isReady === true;
    },
    receive: () => attempt(() => transport.receive().filter((datagram) => datagram instanceof Uint8Array)) ?? [],
    send: (datagram) => attempt(() => transport.send(datagram)),
    close: () => attempt(() => transport.close()),
  };
}

/**
 * Mirrors the part of a server's world that it may see. Callbacks run in `poll()`, and may call anything but that and
 * `update()`. What they throw comes out of `poll()` once it has finished its work.
 */
export class Client extends Timeline {
  readonly schema: Schema;
  /** @internal */
  readonly handle: Handle<native.Client>;
  /** @internal Its interpolations and predictions. */
  readonly addOns = new Set<{ close(): void }>();
  readonly #unanswered = new Set<(error: TandemError) => void>();

  /** With no schema it adopts the server's, and so mirrors any world. */
  constructor(schema?: Schema, options: ClientOptions = {}) {
    super();
    const log = guarded((level: 0 | 1 | 2 | 3, line: string) => (options.log ?? logToConsole)(levels[level], line));
    this.handle = new Handle(ok(module.makeClient(schema?.native ?? null, options, log)));
    this.schema = schema ?? Object.assign(new Schema(), { native: this.handle.get().schema() });
  }

  /** Starts connecting to a ws:// or wss:// URL. A failure on the way arrives through `onDisconnected`. */
  connect(server: string | URL | Dialer): void {
    const dial = typeof server === "function" ? server : dialWebSocket(server);
    enter(() => this.handle.get().connect((address) => dialSafely(dial, address)));
  }
  /** The ticket to show at the next fresh join. */
  setTicket(ticket: string): void {
    enter(() => this.handle.get().setTicket(ticket));
  }
  /** Receives, applies what arrived, runs the callbacks and answers the server. Call it every frame. */
  poll(): void {
    enterFromOutside("poll()", () => this.handle.get().poll());
  }
  /** The mirror stays as it is until the next session begins. `onDisconnected` follows in `poll()`. */
  disconnect(): void {
    enter(() => this.handle.get().disconnect());
  }
  /** Tells the server that the client left, and frees its memory and that of its interpolations and predictions. */
  close(): void {
    for (const addOn of this.addOns) addOn.close();
    for (const reject of this.#unanswered) reject(new TandemError(ErrorCode.refused, "the client was closed"));
    this.handle.close();
  }
  /** Makes the link worse. */
  simulate(conditions: LinkConditions): void {
    enter(() => this.handle.get().simulate(conditions));
  }

  get state(): ClientState {
    return this.handle.isOpen ? states[this.handle.get().state()] : "disconnected";
  }
  /** 0 until connected. */
  get id(): number {
    return this.handle.get().id();
  }
  /** Whether the session's first full view has arrived. */
  get synced(): boolean {
    return this.handle.get().synced();
  }
  /** The newest tick heard of. */
  get serverTick(): number {
    return this.handle.get().serverTick();
  }
  /** The server's; 0 until connected. */
  get tickRate(): number {
    return this.handle.get().tickRate();
  }
  get timeScale(): number {
    return this.handle.get().timeScale();
  }
  stats(): LinkStats {
    return this.handle.get().stats() as LinkStats;
  }

  /** It leaves with the next `poll()`, or once the client is connected. Throws while it is disconnected. */
  send<Body extends BodyShape>(command: Command<Body>, body: ValueOf<Body>, target: EntityId = 0n): void {
    enter(() => this.handle.get().send(command, body, target));
  }

  /** Sends a command reliably, and gives its reply. By then the mirror shows what it did to the target. */
  ask<Body extends BodyShape, Reply extends BodyShape = Record<string, never>>(
    command: Command<Body, Reply>,
    body: ValueOf<Body>,
    target: EntityId = 0n,
  ): Promise<ValueOf<Reply>> {
    return new Promise((resolve, reject) => {
      const answer = (reply: unknown) => {
        this.#unanswered.delete(reject);
        if (reply instanceof Error) reject(new TandemError((reply as native.Failure).code, reply.message));
        else resolve(reply as ValueOf<Reply>);
      };
      enter(() => this.handle.get().ask({ reply: {}, ...command }, body, target, answer));
      this.#unanswered.add(reject);
    });
  }

  /** Adding or removing the property counts, with its default for the missing value. */
  onChanged<Type extends TypeName>(key: Key<Type>, callback: (entity: Entity, old: ValueOf<Type>) => void): Cancel {
    const heard = (id: EntityId, old: unknown) => callback(new Entity(this.handle, id), old as ValueOf<Type>);
    return this.cancelling(ok(this.handle.get().onChanged(key.id, this.whileOpen(heard))));
  }
  onOwnerChanged(callback: (entity: Entity, old: number) => void): Cancel {
    const heard = (id: EntityId, old: number) => callback(new Entity(this.handle, id), old);
    return this.cancelling(this.handle.get().onOwnerChanged(this.whileOpen(heard)));
  }
  /** When `synced` turns true: once a session, and again after a desync. */
  onSynced(callback: () => void): Cancel {
    return this.cancelling(this.handle.get().onSynced(this.whileOpen(callback)));
  }
  /** Once for each `connect()` that did not throw. */
  onDisconnected(callback: (reason: Reason) => void): Cancel {
    return this.cancelling(this.handle.get().onDisconnected(this.whileOpen((code, text) => callback({ code, text }))));
  }
}
