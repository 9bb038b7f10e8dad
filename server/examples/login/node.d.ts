// The parts of Node that the example uses, so that it can be type-checked with no packages. A project of your own
// would install @types/node instead.

declare module "node:buffer" {
  export class Buffer extends Uint8Array {
    static alloc(size: number): Buffer;
    static byteLength(text: string): number;
    static concat(parts: Buffer[]): Buffer;
    static from: typeof Uint8Array.from & ((text: string, encoding?: "hex") => Buffer);
    copy(target: Buffer, offset: number): number;
    toString(encoding?: "base64url"): string;
    write(text: string, offset: number): number;
    writeBigUInt64LE(value: bigint, offset: number): number;
    writeUInt32LE(value: number, offset: number): number;
  }
}

declare module "node:crypto" {
  import { Buffer } from "node:buffer";
  type KeyObject = { type: "private" };
  export function createPrivateKey(key: { key: Buffer; format: "der"; type: "pkcs8" }): KeyObject;
  export function randomBytes(size: number): Buffer;
  export function sign(algorithm: null, data: Buffer, key: KeyObject): Buffer;
}

declare module "node:fs" {
  export function readFileSync(path: string, encoding: "utf8"): string;
}

declare module "node:http" {
  type Request = { method?: string; url?: string; headers: { authorization?: string } };
  type Response = { writeHead(status: number, headers?: Record<string, string>): Response; end(body?: string): void };
  export function createServer(handle: (request: Request, response: Response) => void): {
    listen(port: number, host: string, ready: () => void): void;
    address(): { port: number };
  };
}

declare module "node:process" {
  export const argv: string[];
}

declare const console: { log(text: string): void };
