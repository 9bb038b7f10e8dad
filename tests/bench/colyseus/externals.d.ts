// What the driver uses of Node, `ws` and Colyseus, so that checking its types needs no download.

type CpuUsage = { user: number; system: number };

declare function gc(): void;
declare const console: Record<'log' | 'error', (line: string) => void>;
declare const process: {
  exitCode: number;
  argv: string[];
  exit(status: number): never;
  on(event: 'disconnect', listener: () => void): void;
  send(message: unknown): void;
  cpuUsage(since?: CpuUsage): CpuUsage;
  memoryUsage(): { heapUsed: number; arrayBuffers: number };
};

declare module 'node:child_process' {
  function execFileSync(program: string, args: string[], options: object): string;
  function fork(program: string): {
    on(event: 'exit', listener: (status: number | null) => void): void;
    send(message: unknown): void;
    disconnect(): void;
  };
}

declare module 'node:events' {
  function once(emitter: object, event: string): Promise<unknown[]>;
}

declare module 'node:https' {
  function createServer(options: { key: string; cert: string }): {
    listen(port: number, host: string): object;
    address(): { port: number };
    close(): void;
  };
}

declare module 'node:path' {
  function join(...parts: string[]): string;
}

declare module 'node:timers/promises' {
  function setTimeout(ms: number): Promise<void>;
}

declare module 'ws' {
  class WebSocket {
    constructor(url: string, options: { ca: string });
    on(event: 'message', listener: (data: Uint8Array) => void): void;
    send(data: Uint8Array): void;
    terminate(): void;
  }
  class WebSocketServer {
    constructor(options: { server: object; perMessageDeflate: boolean });
    clients: Set<WebSocket>;
  }
}

declare module 'node:util' {
  function parseArgs(config: object): { positionals: string[]; values: Record<string, string | undefined> };
}

declare module '@colyseus/schema' {
  type Field = { view(): Field };
  type Cursor = { offset: number };

  const t: Record<'uint8' | 'uint16' | 'uint32' | 'string', () => Field> & { map(of: new () => object): Field };
  function schema<T>(fields: Record<string, Field>, name: string): new () => T;

  class StateView {
    add(entity: object): void;
    remove(entity: object): void;
  }
  class Encoder {
    constructor(state: object);
    encode(cursor: Cursor, view: undefined, buffer: Uint8Array): Uint8Array;
    encodeView(view: StateView, commonSize: number, cursor: Cursor, buffer: Uint8Array): Uint8Array;
    discardChanges(): void;
  }
  class Decoder {
    constructor(state: object);
    decode(patch: Uint8Array): void;
  }
}
