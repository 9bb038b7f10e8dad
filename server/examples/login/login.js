// A login service, which trades a player's session token for a ticket. See docs/recipes/login.md.
// Usage: node login.js PORT GAME_ADDRESS, in a folder with ticket.key, server.key.pub and sessions.json.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { argv } from "node:process";

import { mintTicket, readKey } from "./ticket.js";

const [port, address] = argv.slice(2);
if (!address) throw new Error("usage: node login.js PORT GAME_ADDRESS");
const secretKey = readKey("ticket.key", "ticket-secret");
const serverKey = readKey("server.key.pub", "server-public");

/**
 * Stands in for your account system: the user's ID for each session token.
 * @type {Map<string, bigint>}
 */
const sessions = new Map();
for (const [token, user] of Object.entries(JSON.parse(readFileSync("sessions.json", "utf8")))) {
  // As a JSON number, an ID such as Steam's would be rounded to another user's.
  const isId = typeof user === "string" && /^[1-9]\d*$/.test(user) && BigInt(user) < 2n ** 64n;
  if (!isId) throw new Error('sessions.json: a user\'s ID is a string of digits, as in "42", and is below 2^64');
  sessions.set(`Bearer ${token}`, BigInt(user));
}

const service = createServer((request, response) => {
  if (request.method !== "POST" || request.url !== "/login") return response.writeHead(404).end();
  const user = sessions.get(request.headers.authorization ?? "");
  if (user === undefined) return response.writeHead(401).end();

  const ticket = mintTicket(secretKey, { user, serverKey });
  response.writeHead(200, { "Content-Type": "application/json", "Cache-Control": "no-store" });
  response.end(JSON.stringify({ address, ticket }));
});

// A ticket is a secret, so players reach this port only through a proxy that speaks HTTPS.
service.listen(Number(port), "127.0.0.1", () => {
  console.log(`logging in at http://127.0.0.1:${service.address().port}`);
});
