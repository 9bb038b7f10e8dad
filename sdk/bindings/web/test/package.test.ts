import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { ErrorCode, ReasonCode } from "tandem";

import { packageFolder, scratch } from "./support.ts";

test("the package is under 400 kB, and serves a project with the code of docs/web.md", (t) => {
  const file = scratch(t);
  const run = (program: string, ...words: string[]) =>
    execFileSync(program, words, { cwd: file("."), encoding: "utf8" });
  const archive = run("npm", "pack", "--silent", packageFolder).trim();
  const { size } = statSync(file(archive));
  t.diagnostic(`${archive} has ${size} bytes`);
  assert.ok(size < 400_000);

  writeFileSync(file("package.json"), JSON.stringify({ type: "module" }));
  writeFileSync(file("game.ts"), 'import { Client } from "tandem";\nconsole.log(new Client().state);\n');
  const manual = readFileSync(join(packageFolder, "../../../docs/web.md"), "utf8");
  const examples = manual.match(/(?<=```ts\n)[^`]+/g) ?? assert.fail("the manual has no examples");
  writeFileSync(file("manual.ts"), examples.join(""));
  run("npm", "install", "--offline", "--no-audit", `./${archive}`);
  run(join(packageFolder, "node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "game.ts", "manual.ts");
  assert.equal(run(process.execPath, "game.js"), "disconnected\n");
  assert.match(readFileSync(file("node_modules/tandem/dist/notices/libsodium.txt"), "utf8"), /Frank Denis/);
});

test("the codes of errors and reasons are those of the C++ headers", () => {
  const codesIn = (header: string) => {
    const text = readFileSync(join(packageFolder, "../../include/tandem", header), "utf8");
    const codes = [...text.matchAll(/^ {2}(\w+) = (\d{1,3}),/gm)].map(([, name = "", number]) => {
      return [name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()), Number(number)] as const;
    });
    return Object.fromEntries(codes);
  };
  assert.deepEqual([ErrorCode, ReasonCode], [codesIn("result.hpp"), codesIn("reason.hpp")]);
});
