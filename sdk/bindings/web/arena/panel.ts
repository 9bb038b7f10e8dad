// The parts of the page around the canvas.

import type { LinkStats } from "tandem";

import { dashRecoverySeconds } from "./game.js";
import { colourOf } from "./paint.js";
import type { Player, Scene } from "./player.js";

export function element<T extends Element>(id: string, type: new () => T): T {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} called ${id}`);
  return found;
}

export function write(id: string, text: string | number): void {
  element(id, HTMLElement).textContent = String(text);
}

function list(id: string, rows: { cells: (string | number)[]; colour?: string; isSelf?: boolean }[]): void {
  const items = rows.map(({ cells, colour = "", isSelf = false }) => {
    const item = document.createElement("li");
    item.append(...cells.map((textContent) => Object.assign(document.createElement("span"), { textContent })));
    item.style.setProperty("--colour", colour);
    item.classList.toggle("self", isSelf);
    return item;
  });
  element(id, HTMLElement).replaceChildren(...items);
}

export function showScene(scene: Scene): void {
  const { self, fighters, news } = scene;
  list(
    "news",
    news.map((line) => ({ cells: [line] })),
  );
  list(
    "scores",
    fighters.map((it) => ({ cells: [it.name, it.score], colour: colourOf(it, scene), isSelf: it === self })),
  );
  element("belt", HTMLElement).classList.toggle("empty", !self);
  if (!self) return;
  write("own-name", self.name);
  write("own-health", self.health);
  write("potions", `× ${self.inventory.get("potion") ?? 0}`);
  write("bombs", `× ${self.inventory.get("bomb") ?? 0}`);
  element("health", HTMLProgressElement).value = self.health;
  element("dash", HTMLElement).style.setProperty("--ready", String(1 - self.dashRecovery / dashRecoverySeconds));
}

/** A figure, with a graph of its recent values. */
class Lane {
  readonly #id: string;
  readonly #leastTop: number;
  readonly #values = new Array<number>(60).fill(0);

  constructor(id: string, leastTop: number) {
    this.#id = id;
    this.#leastTop = leastTop;
  }

  add(value: number, text: string): void {
    this.#values.shift();
    this.#values.push(value);
    const top = Math.max(this.#leastTop, ...this.#values);
    const bars = this.#values.map((each, x) => `M${x + 0.5} 1V${0.96 * (1 - each / top)}`);
    element(`${this.#id}-graph`, SVGPathElement).setAttribute("d", bars.join(""));
    write(this.#id, text);
  }
}

export class NetworkGraph {
  readonly #received = new Lane("received", 3);
  readonly #roundTrip = new Lane("round-trip", 100);
  readonly #lost = new Lane("lost", 0.1);
  #bytes = 0;

  /** Takes the time since the last call. */
  add(stats: LinkStats, seconds: number): void {
    const rate = Math.max(stats.bytesReceived - this.#bytes, 0) / seconds / 1000;
    this.#bytes = stats.bytesReceived;
    this.#received.add(rate, `${rate.toFixed(1)} kB/s`);
    this.#roundTrip.add(stats.roundTrip, `${stats.roundTrip.toFixed(0)} ms`);
    this.#lost.add(stats.lossIn, `${(100 * stats.lossIn).toFixed(1)}%`);
  }
}

export function connectSettings(player: Player): void {
  const form = element("settings", HTMLFormElement);
  const input = (id: string) => element(id, HTMLInputElement);
  const slider = (id: string, unit: string) => {
    write(`${id}-value`, input(id).value + unit);
    return input(id).valueAsNumber;
  };
  const apply = () => {
    const link = {
      latency: slider("latency", " ms"),
      jitter: slider("jitter", " ms"),
      loss: slider("loss", "%") / 100,
    };
    player.client.simulate(link);
    player.predicts = input("predicts").checked;
    player.interpolates = input("interpolates").checked;
  };
  form.addEventListener("input", apply);
  // After a click, the keys go back to the game.
  form.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLElement && !target.matches(":focus-visible")) target.blur();
  });
  apply();
}
