// Draws a scene on a canvas, in the game's metres.

import type { Vec2 } from "tandem";

import * as game from "./game.js";
import { heading, plus } from "./game.js";
import type { Effect, Fighter, Scene } from "./player.js";

const ink = {
  night: "#090c15",
  floor: "#101625",
  edge: "#2e3a58",
  dim: "#828fad",
  text: "#e2e8f5",
  spark: "#ffecbe",
  cyan: "#38d6f5",
  green: "#68e08c",
  amber: "#ffbe46",
  red: "#ff5c70",
  violet: "#ac8cff",
  pink: "#ff80c8",
  blue: "#6096ff",
};

function faded(colour: string, opacity: number): string {
  return (
    colour +
    Math.round(255 * opacity)
      .toString(16)
      .padStart(2, "0")
  );
}

export function colourOf(fighter: Fighter, scene: Scene): string {
  if (fighter === scene.self) return ink.cyan;
  const others = [ink.violet, ink.pink, ink.blue, ink.amber];
  return fighter.isGoblin ? ink.green : (others[Number(fighter.id % BigInt(others.length))] ?? ink.text);
}

export class Painter {
  readonly #canvas: HTMLCanvasElement;
  readonly #pen: CanvasRenderingContext2D;
  /** The floor and pillars, which change only with the canvas's size. */
  #ground: ImageBitmap | undefined;
  /** CSS pixels to a metre. */
  #scale = 1;

  constructor(canvas: HTMLCanvasElement, pen = canvas.getContext("2d")) {
    if (!pen) throw new Error("this browser has no 2D canvas");
    this.#canvas = canvas;
    this.#pen = pen;
  }

  /** The place in the arena under a pointer. */
  placeOf({ clientX, clientY }: { clientX: number; clientY: number }): Vec2 {
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    return { x: (clientX - left - width / 2) / this.#scale, y: (top + height / 2 - clientY) / this.#scale };
  }

  /** `ghosts` are outlined. */
  draw(scene: Scene, ghosts: readonly Vec2[]): void {
    this.#drawBackground();
    for (const { position, isBomb } of scene.pickups) this.#drawPickup(position, isBomb);
    if (scene.self && scene.self.health > 0) this.#drawAim(scene.self);
    for (const effect of scene.effects) this.#drawEffect(effect);
    for (const fighter of scene.fighters) this.#drawFighter(fighter, colourOf(fighter, scene));
    for (const ghost of ghosts) this.#ring(ghost, game.fighterRadius, faded(ink.text, 0.6), 0.06);
  }

  #drawBackground(): void {
    const [canvas, pen] = [this.#canvas, this.#pen];
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    const margin = 1.4;
    this.#scale =
      Math.min(canvas.clientWidth / (game.halfSize.x + margin), canvas.clientHeight / (game.halfSize.y + margin)) / 2;
    if (this.#ground?.width !== width || this.#ground.height !== height) {
      Object.assign(canvas, { width, height });
      this.#ground = undefined;
    }
    pen.reset();
    if (this.#ground) pen.drawImage(this.#ground, 0, 0);
    const pixels = this.#scale * devicePixelRatio;
    pen.setTransform(pixels, 0, 0, -pixels, width / 2, height / 2);
    pen.lineCap = "round";
    if (this.#ground || width * height === 0) return;
    this.#drawGround();
    const copy = new OffscreenCanvas(width, height);
    copy.getContext("2d")?.drawImage(canvas, 0, 0);
    this.#ground = copy.transferToImageBitmap();
  }

  #drawGround(): void {
    const { x, y } = game.halfSize;
    const field = (pen: CanvasPath) => pen.roundRect(-x, -y, 2 * x, 2 * y, 0.4);
    this.#stroke(field, faded(ink.blue, 0.07), 0.6);
    this.#fill(field, ink.floor);
    this.#glow(game.zero, y, ink.blue, 0.14);
    const faint = faded(ink.blue, 0.07);
    for (let at = 3 - x; at < x; at += 3) this.#line({ x: at, y: -y }, { x: at, y }, faint, 0.05);
    for (let at = 3 - y; at < y; at += 3) this.#line({ x: -x, y: at }, { x, y: at }, faint, 0.05);
    this.#ring(game.zero, 6, faded(ink.blue, 0.12), 0.1);
    this.#stroke(field, faded(ink.blue, 0.55), 0.08);
    for (const pillar of game.pillars) {
      this.#glow(plus(pillar, { x: 0.15, y: -0.25 }, pillar.radius), 1.9 * pillar.radius, "#000000", 1);
      this.#disc(pillar, pillar.radius, "#1d263e");
      this.#ring(pillar, pillar.radius - 0.05, "#4a6096", 0.1);
      const corners = [0, 1, 2, 3, 4, 5].map((n) => plus(pillar, heading((n * Math.PI) / 3), 0.68 * pillar.radius));
      this.#polygon(corners, "#27345a");
      this.#glow(pillar, 0.6 * pillar.radius, ink.blue, 0.4);
    }
  }

  #drawPickup(at: Vec2, isBomb: boolean): void {
    const size = game.pickupRadius * (1 + 0.08 * Math.sin(performance.now() / 250 + at.x));
    const offset = (x: number, y: number) => plus(at, { x, y }, size);
    this.#glow(at, 3.2 * size, isBomb ? ink.amber : ink.red, 0.35);
    if (isBomb) {
      this.#line(at, offset(0.9, 0.9), ink.amber, size / 3);
      this.#disc(at, 0.85 * size, ink.amber);
      this.#disc(offset(1, 1), 0.25 * size, ink.text);
      return;
    }
    this.#fill((pen) => pen.roundRect(at.x - size, at.y - size, 2 * size, 2 * size, size / 2.5), ink.red);
    this.#line(offset(-0.45, 0), offset(0.45, 0), ink.text, size / 3);
    this.#line(offset(0, -0.45), offset(0, 0.45), ink.text, size / 3);
  }

  #drawAim({ position, aim }: Fighter): void {
    const reach = game.reach(position, aim);
    for (let metre = 2; metre < reach; metre += 1)
      this.#disc(plus(position, heading(aim), metre), 0.07, faded(ink.cyan, 0.55 * (1 - metre / game.gunRange)));
  }

  #drawEffect({ kind, from, to, age }: Effect): void {
    const left = 1 - age;
    if (kind === "shot") {
      const tail = plus(from, game.minus(to, from), 0.6 * age);
      this.#line(tail, to, faded(ink.amber, 0.18 * left), 0.35);
      this.#line(tail, to, faded(ink.spark, left), 0.09);
      this.#glow(from, 1.4, ink.spark, 0.6 * left * left);
      this.#glow(to, 0.9, ink.amber, left);
      return;
    }
    const radius = (kind === "blast" ? game.blastRadius : 1.5) * (1 - left ** 3);
    this.#glow(to, 1.3 * radius, kind === "blast" ? ink.amber : ink.red, 0.8 * left);
    if (kind === "blast") this.#ring(to, radius, faded(ink.amber, left), 0.05 + 0.2 * left);
    for (let ray = 0; ray < 11; ray += 1) {
      const tip = plus(game.zero, heading(2.4 * ray + to.x), radius * (0.6 + 0.04 * ray));
      this.#line(plus(to, tip, 0.75), plus(to, tip), faded(ink.spark, left), 0.08);
    }
  }

  #drawFighter({ position: at, aim, health, isGoblin, name }: Fighter, colour: string): void {
    const radius = game.fighterRadius;
    if (health <= 0) {
      for (const arm of [heading(Math.PI / 4), heading(-Math.PI / 4)])
        this.#line(plus(at, arm, -0.4), plus(at, arm, 0.4), faded(colour, 0.4), 0.13);
      return;
    }
    const towards = (turn: number, out: number) => plus(at, heading(aim + turn), out * radius);
    this.#glow(at, 3.6 * radius, colour, 0.3);
    this.#line(at, towards(0, 1.6), ink.text, 0.36 * radius);
    for (const ear of isGoblin ? [-2, 2] : [])
      this.#polygon([towards(ear + 0.5, 0.9), towards(ear, 1.55), towards(ear - 0.5, 0.9)], colour);
    this.#disc(at, radius, colour);
    this.#disc(at, 0.72 * radius, faded(ink.night, 0.78));
    for (const eye of [-0.7, 0.7]) this.#disc(towards(eye, 0.42), 0.16 * radius, ink.text);

    const bar = plus(at, { x: -0.75, y: radius + 0.55 });
    const share = Math.min(health / game.fullHealth, 1);
    this.#line(bar, plus(bar, { x: 1.5, y: 0 }), ink.edge, 0.15);
    this.#line(bar, plus(bar, { x: 1.5 * share, y: 0 }), share > 0.35 ? colour : ink.red, 0.15);
    this.#label({ x: at.x, y: bar.y + 0.3 }, name, isGoblin ? ink.dim : ink.text);
  }

  #label(at: Vec2, text: string, colour: string): void {
    const pen = this.#pen;
    pen.save();
    pen.transform(1 / this.#scale, 0, 0, -1 / this.#scale, at.x, at.y);
    Object.assign(pen, { font: "12px system-ui, sans-serif", textAlign: "center", fillStyle: colour });
    pen.fillText(text, 0, 0, 120);
    pen.restore();
  }

  #glow(at: Vec2, radius: number, colour: string, opacity: number): void {
    const gradient = this.#pen.createRadialGradient(at.x, at.y, 0, at.x, at.y, radius);
    for (const out of [0, 0.3, 0.6, 1]) gradient.addColorStop(out, faded(colour, opacity * (1 - out) ** 2));
    this.#disc(at, radius, gradient);
  }

  #disc(at: Vec2, radius: number, style: string | CanvasGradient): void {
    this.#fill((pen) => pen.arc(at.x, at.y, radius, 0, 2 * Math.PI), style);
  }

  #ring(at: Vec2, radius: number, colour: string, width: number): void {
    this.#stroke((pen) => pen.arc(at.x, at.y, radius, 0, 2 * Math.PI), colour, width);
  }

  #polygon(corners: Vec2[], colour: string): void {
    this.#fill((pen) => corners.forEach(({ x, y }) => pen.lineTo(x, y)), colour);
  }

  #line(from: Vec2, to: Vec2, colour: string, width: number): void {
    this.#stroke((pen) => [from, to].forEach(({ x, y }) => pen.lineTo(x, y)), colour, width);
  }

  #fill(trace: (pen: CanvasPath) => void, style: string | CanvasGradient): void {
    this.#pen.beginPath();
    trace(this.#pen);
    this.#pen.fillStyle = style;
    this.#pen.fill();
  }

  #stroke(trace: (pen: CanvasPath) => void, colour: string, width: number): void {
    this.#pen.beginPath();
    trace(this.#pen);
    Object.assign(this.#pen, { strokeStyle: colour, lineWidth: width });
    this.#pen.stroke();
  }
}
