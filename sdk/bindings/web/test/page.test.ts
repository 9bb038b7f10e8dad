import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { chromium } from "playwright-core";

import type * as game from "../arena/game.ts";
import type * as main from "../arena/main.ts";
import { linux, packageFolder, serve, start, until } from "./support.ts";

/** Runs in the page. Counts what it gets to see of the native player, and how its own prediction fares. */
async function watch() {
  const { player } = (await import(`${location.origin}/arena/dist/main.js`)) as typeof main;
  const { keys, length, minus, shot } = (await import(`${location.origin}/arena/dist/game.js`)) as typeof game;
  const seen = { walked: 0, shots: 0, showsOwnShot: false, predicted: 0, mispredicted: 0 };
  const native = () => player.scene.fighters.find(({ name }) => name === "Native");
  player.interpolation.on(shot, (_, shooter) => (seen.shots += Number(shooter === native()?.id)));

  let before = native();
  let { corrections } = player.prediction.stats();
  setInterval(() => {
    const now = native();
    const stride = now && before ? length(minus(now.position, before.position)) : 0;
    if (stride < 3) seen.walked += stride; // More is a respawn.
    before = now;
    const { self, effects } = player.scene;
    seen.showsOwnShot ||= effects.some(
      ({ kind, from }) => kind === "shot" && self && length(minus(from, self.position)) < 0.5,
    );
  }, 20);
  player.client.onChanged(keys.position, (entity) => {
    if (entity.id !== player.scene.self?.id) return;
    const stats = player.prediction.stats();
    const wasWrong = stats.corrections > corrections && stats.lastCorrection > 0.03;
    seen[wasWrong ? "mispredicted" : "predicted"] += 1;
    corrections = stats.corrections;
  });
  return seen;
}

test("a page in Chromium and a native client see each other move and shoot", async (t) => {
  const browser = await chromium.launch({
    executablePath: execFileSync("which", [process.env.CHROMIUM ?? "chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu"],
  });
  t.after(() => browser.close());
  const page = await browser.newPage();
  const errors: string[] = [];
  page.on("pageerror", ({ message }) => errors.push(message));
  page.on("console", (line) => line.type() === "error" && errors.push(line.text()));

  const files = start(
    t,
    "python3",
    "-u",
    "-m",
    "http.server",
    "--bind",
    "127.0.0.1",
    "--directory",
    packageFolder,
    "0",
  );
  const server = await serve(t, "tandem-server");
  await page.goto(`${await files.says(/\((http:\S+)\)/)}arena/?server=${server.url}`);
  await page.getByText("connected", { exact: true }).waitFor();
  await page.getByLabel("Your name").fill("Page");
  await page.keyboard.press("Enter");
  const rival = start(t, linux("web-rival"), server.udp);
  for (const name of ["Page", "Native"]) await page.locator("#scores").getByText(name).waitFor();

  const seen = await page.evaluateHandle(watch);
  await page.mouse.move(400, 300);
  await page.mouse.down();
  const presses = ["d", "w", "Space", "a", "s"];
  let turn = 0;
  const counts = await until(async () => {
    await page.keyboard.press(presses[turn++ % presses.length] ?? "", { delay: 400 });
    const now = await seen.jsonValue();
    const wasSeen = rival.hasSaid("saw Page move") && rival.hasSaid("saw Page shoot");
    return wasSeen && now.walked > 15 && now.shots > 0 && now.showsOwnShot && now.predicted > 60 ? now : undefined;
  });
  t.diagnostic(JSON.stringify(counts));
  // The page's step is the server's. Only a death or a blast can surprise it.
  assert.ok(counts.mispredicted < counts.predicted / 5);
  assert.deepEqual(errors, []);
});
