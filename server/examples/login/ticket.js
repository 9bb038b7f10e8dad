// Makes Tandem's tickets with Node's standard library. docs/security.md specifies the format.

import { Buffer } from "node:buffer";
import { createPrivateKey, randomBytes, sign } from "node:crypto";
import { readFileSync } from "node:fs";

/**
 * Reads the 32 bytes of a key from a file that `tandem-server keygen` wrote.
 * @param {string} path
 * @param {"ticket-secret" | "server-public"} kind
 * @returns {Buffer}
 */
export function readKey(path, kind) {
  const found = /^(?:(\w+-\w+)-)?([0-9a-f]{64})$/i.exec(readFileSync(path, "utf8").trim());
  // A public key may also be bare digits, as the server's log and Agones give it.
  if (!found || (found[1] ?? "server-public") !== kind) throw new Error(`${path} does not hold a ${kind} key`);
  return Buffer.from(found[2], "hex");
}

/**
 * Signs a ticket that lets one user join one server, once.
 * @param {Buffer} secretKey The secret ticket key.
 * @param {{user: bigint, serverKey: Buffer, data?: string, lifetimeSeconds?: number}} ticket
 * @returns {string}
 */
export function mintTicket(secretKey, { user, serverKey, data = "", lifetimeSeconds = 60 }) {
  if (user < 1n) throw new RangeError("a user's ID is 1 or more");
  if (serverKey.length !== 32) throw new RangeError("a server's key is 32 bytes");
  if (Buffer.byteLength(data) > 512) throw new RangeError("a ticket's data is at most 512 bytes");
  if (!(lifetimeSeconds >= 1 && lifetimeSeconds <= 86400)) throw new RangeError("a ticket lasts from 1 s to a day");

  const header = Buffer.alloc(71);
  header.write("TT1", 0);
  randomBytes(16).copy(header, 3);
  header.writeBigUInt64LE(user, 19);
  serverKey.copy(header, 27);
  header.writeBigUInt64LE(BigInt(Date.now()), 59);
  header.writeUInt32LE(lifetimeSeconds, 67);
  const body = Buffer.concat([header, Buffer.from(data)]);

  // Node takes an Ed25519 key as PKCS #8, which is a fixed prefix and then the 32 bytes.
  const der = Buffer.concat([Buffer.from("302e020100300506032b657004220420", "hex"), secretKey]);
  const signature = sign(null, body, createPrivateKey({ key: der, format: "der", type: "pkcs8" }));
  return Buffer.concat([body, signature]).toString("base64url");
}
