// What the page must know of the sample game in order to predict it. It follows sdk/examples/arena/game.hpp.
// Lengths are in metres, with the origin in the middle. An angle is in radians, and points along (cos, sin).

import { Controls, type Entity, type Key, Schema, type Step, type ValueOf, type Vec2 } from "tandem";

export const zero: Vec2 = { x: 0, y: 0 };
export const plus = (a: Vec2, b: Vec2, times = 1): Vec2 => ({ x: a.x + b.x * times, y: a.y + b.y * times });
export const minus = (a: Vec2, b: Vec2): Vec2 => plus(a, b, -1);
export const length = (v: Vec2): number => Math.hypot(v.x, v.y);
export const heading = (angle: number): Vec2 => ({ x: Math.cos(angle), y: Math.sin(angle) });
export const angleOf = (v: Vec2): number => Math.atan2(v.y, v.x);
const clamp = (value: number, least: number, most: number) => Math.min(Math.max(value, least), most);

export interface Circle extends Vec2 {
  radius: number;
}

export const halfSize: Vec2 = { x: 24, y: 15 };
export const pillars: readonly Circle[] = [
  { x: 0, y: 0, radius: 2.5 },
  ...[-1, 1].flatMap((side) => [
    { x: 14 * side, y: -8, radius: 1.8 },
    { x: 14 * side, y: 8, radius: 1.8 },
    { x: 0, y: 10 * side, radius: 1.2 },
    { x: 9 * side, y: 0, radius: 1.2 },
  ]),
];

export const fighterRadius = 0.6;
export const pickupRadius = 0.4;
export const gunRange = 20;
export const blastRadius = 6;
const reloadSeconds = 0.25;
export const dashRecoverySeconds = 1.5;
export const fullHealth = 100;

/** How far a shot goes among the walls, the pillars and these other circles. */
export function reach(from: Vec2, angle: number, others: readonly Circle[] = []): number {
  const along = heading(angle);
  const toWall = (axis: keyof Vec2) => Math.abs((Math.sign(along[axis]) * halfSize[axis] - from[axis]) / along[axis]);
  const toCircle = (circle: Circle) => {
    const { x, y } = minus(circle, from);
    const ahead = x * along.x + y * along.y;
    const aside = x * along.y - y * along.x;
    return ahead < 0 || Math.abs(aside) > circle.radius ? gunRange : ahead - Math.sqrt(circle.radius ** 2 - aside ** 2);
  };
  const distances = [toWall("x"), toWall("y"), ...pillars.map(toCircle), ...others.map(toCircle)];
  return Math.max(Math.min(gunRange, ...distances.filter(Number.isFinite)), 0);
}

/** The nearest place where a fighter fits. */
function freePlace(wanted: Vec2): Vec2 {
  for (const pillar of pillars) {
    const outwards = minus(wanted, pillar);
    const least = pillar.radius + fighterRadius;
    if (length(outwards) < least) wanted = plus(pillar, heading(angleOf(outwards)), least);
  }
  const most = minus(halfSize, { x: fighterRadius, y: fighterRadius });
  return { x: clamp(wanted.x, -most.x, most.x), y: clamp(wanted.y, -most.y, most.y) };
}

export const schema = new Schema();
export const keys = {
  position: schema.add("position", "vec3"),
  aim: schema.add("aim", "float"),
  name: schema.add("name", "string"),
  health: schema.add("health", "int32"),
  score: schema.add("score", "int32"),
  spawns: schema.add("spawns", "int32"),
  inventory: schema.add("inventory", "map<string, int32>"),
  velocity: schema.add("velocity", "vec2"),
  reload: schema.add("reload", "float"),
  dashRecovery: schema.add("dash_recovery", "float"),
};
for (const [parent, types] of Object.entries({ fighter: ["player", "goblin"], pickup: ["potion", "bomb"] })) {
  schema.addType(parent);
  for (const type of types) schema.addType(type, { parent });
}

export const join = { name: "join", body: { name: "string" }, reply: { fighter: "entity" } } as const;
export const use = { name: "use", body: { item: "string" } } as const;
export const joined = { name: "joined", body: { name: "string" } } as const;
export const killed = { name: "killed", body: { killer: "string", victim: "string" } } as const;
export const blast = { name: "blast", body: { at: "vec2" } } as const;
export const shot = { name: "shot", body: { to: "vec2", hit: "bool" } } as const;

const inputShape = { walk: "vec2", aim: "float", fire: "bool", dash: "bool" } as const;
export type Input = ValueOf<typeof inputShape>;

/** The aims of shots that have been predicted, for the player to take and show. */
export const ownShots: number[] = [];

function stepFighter(fighter: Entity, input: Input, step: Step): void {
  const walkingSpeed = 7;
  const dashingSpeed = 32;
  const acceleration = 90;
  const time = Math.fround(step.seconds); // As the server's float, so that timers run out in the same tick.
  const isAlive = fighter.get(keys.health) > 0;
  // Counts a timer down, or starts it again.
  const triggers = (timer: Key<"float">, isWanted: boolean, duration: number) => {
    const left = Math.max(fighter.get(timer) - time, 0);
    const starts = isAlive && isWanted && left === 0;
    fighter.set(timer, starts ? duration : left);
    return starts;
  };
  if (triggers(keys.reload, input.fire, reloadSeconds) && step.once("shot", fighter)) ownShots.push(input.aim);
  const dashes = triggers(keys.dashRecovery, input.dash, dashRecoverySeconds);
  if (!isAlive) return;

  const wanted = plus(zero, input.walk, walkingSpeed / Math.max(length(input.walk), 1));
  const lacking = minus(wanted, fighter.get(keys.velocity));
  const speed = dashes
    ? plus(zero, heading(length(wanted) === 0 ? input.aim : angleOf(wanted)), dashingSpeed)
    : plus(wanted, lacking, -Math.max(1 - (acceleration * time) / Math.max(length(lacking), 1e-6), 0));
  fighter.set(keys.velocity, speed);
  fighter.set(keys.aim, angleOf(heading(input.aim)));
  fighter.set(keys.position, { ...freePlace(plus(fighter.get(keys.position), speed, time)), z: 0 });
}

export const controls = new Controls(schema, "fighter", inputShape, stepFighter);
