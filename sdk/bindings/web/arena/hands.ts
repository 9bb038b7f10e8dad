// Turns the keyboard and the pointer into the game's input.

import type { Vec2 } from "tandem";

import { angleOf, type Input, minus } from "./game.js";

// By place on the keyboard, so that any layout works.
const walking = {
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
};
const items: Record<string, "potion" | "bomb"> = { KeyQ: "potion", KeyE: "bomb" };

export class Hands {
  readonly #down = new Set<string>();
  /** Pressed since the last read, even if released again. */
  readonly #pressed = new Set<string>();
  #pointer: Vec2 = { x: 0, y: 0 };

  constructor(canvas: HTMLElement, placeOf: (event: PointerEvent) => Vec2, use: (item: "potion" | "bomb") => void) {
    const press = (code: string) => [this.#down, this.#pressed].forEach((codes) => codes.add(code));
    addEventListener("keydown", (event) => {
      const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLButtonElement;
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      if (/^(Space|Arrow)/.test(event.code)) event.preventDefault(); // They would scroll.
      if (event.repeat) return;
      press(event.code);
      const item = items[event.code];
      if (item) use(item);
    });
    addEventListener("keyup", ({ code }) => this.#down.delete(code));
    addEventListener("blur", () => this.#down.clear());
    addEventListener("pointermove", (event) => (this.#pointer = placeOf(event)));
    canvas.addEventListener("pointerdown", (event) => {
      this.#pointer = placeOf(event);
      if (event.button === 0) press("Pointer");
    });
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => this.#down.delete("Pointer"));
  }

  /** For a fighter that stands at `from`. */
  read(from: Vec2): Input {
    const has = (...codes: string[]) => codes.some((code) => this.#down.has(code) || this.#pressed.has(code));
    const axis = (less: string[], more: string[]) => Number(has(...more)) - Number(has(...less));
    const input = {
      walk: { x: axis(walking.left, walking.right), y: axis(walking.down, walking.up) },
      aim: angleOf(minus(this.#pointer, from)),
      fire: has("Pointer"),
      dash: has("Space"),
    };
    this.#pressed.clear();
    return input;
  }
}
