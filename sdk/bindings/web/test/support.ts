import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

export const packageFolder = join(import.meta.dirname, "..");

/** The path of a program of the Linux build. */
export function linux(program: string): string {
  return join(process.env.LINUX_PROGRAMS ?? join(packageFolder, "../../../build/release/bin"), program);
}

/** Repeats `step` until it gives something. The limit only keeps a broken test from hanging. */
export async function until<T>(step: () => T | Promise<T>, what: () => string = () => String(step)) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline;) {
    const found = await step();
    if (found) return found;
    await sleep(5);
  }
  assert.fail(`waited in vain for ${what()}`);
}

/** Runs a program until the test ends. */
export function start(t: TestContext, program: string, ...flags: string[]) {
  const child = spawn(program, flags, { timeout: 180_000 });
  const exited = once(child, "close");
  t.after(() => child.kill("SIGKILL"));
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text: Buffer) => (output += String(text)));
  return {
    exited,
    hasSaid: (text: string) => output.includes(text),
    says: (pattern: RegExp) =>
      until(
        () => pattern.exec(output)?.[1],
        () => `${pattern.source} in:\n${output}`,
      ),
  };
}

export async function serve(t: TestContext, program: string, ...flags: string[]) {
  const server = start(t, linux(program), "--listen", "127.0.0.1:0", "--websocket", "127.0.0.1:0", ...flags);
  return { ...server, udp: await server.says(/listening on (\S+)\s/), url: await server.says(/(ws:\S+)\s/) };
}

/** Gives a function that names files in a folder that goes when the test ends. */
export function scratch(t: TestContext): (name: string) => string {
  const folder = mkdtempSync(join(tmpdir(), "tandem-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return (name) => join(folder, name);
}
