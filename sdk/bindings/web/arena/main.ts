// Plays the sample game against the server that the page's address names, as in ?server=ws://127.0.0.1:7778

import { Client } from "tandem";

import { keys, schema, zero } from "./game.js";
import { Hands } from "./hands.js";
import { Painter } from "./paint.js";
import { connectSettings, element, NetworkGraph, showScene, write } from "./panel.js";
import { Player } from "./player.js";

const server = new URLSearchParams(location.search).get("server") ?? "ws://127.0.0.1:7778";
const client = new Client(schema);
export const player = new Player(client);

const canvas = element("arena", HTMLCanvasElement);
const painter = new Painter(canvas);
const hands = new Hands(
  canvas,
  (event) => painter.placeOf(event),
  (item) => player.use(item),
);
const graph = new NetworkGraph();
const entrance = element("entrance", HTMLFormElement);
const name = element("name", HTMLInputElement);

let playedAt = performance.now();
function play(): void {
  const now = performance.now();
  client.poll();
  player.update(hands.read(player.scene.self?.position ?? zero), (now - playedAt) / 1000);
  playedAt = now;
}

function frame(): void {
  play();
  const ghosts = element("ghosts", HTMLInputElement).checked ? client.entities("fighter") : [];
  painter.draw(
    player.scene,
    ghosts.map((fighter) => fighter.get(keys.position)),
  );
  requestAnimationFrame(frame);
}

function showStatus(): void {
  showScene(player.scene);
  const state = element("state", HTMLElement);
  state.textContent = state.dataset.state = client.state;
  write("server", `${server} · tick ${client.serverTick}`);
  const hasFallen = client.state === "connected" && player.scene.self?.health === 0;
  write("notice", client.state === "resuming" ? "The link dropped. Reconnecting…" : hasFallen ? "You fell" : "");
}

function showProblem(problem: unknown): void {
  write("problem", problem instanceof Error ? problem.message : String(problem));
  entrance.hidden = false;
  name.focus();
}

async function enter(): Promise<void> {
  entrance.hidden = true;
  name.blur();
  if (client.state === "disconnected") client.connect(server);
  await player.join(name.value.trim());
}

entrance.addEventListener("submit", (event) => {
  event.preventDefault();
  enter().catch(showProblem);
});
client.onDisconnected(({ text }) => showProblem(`Disconnected: ${text}`));
addEventListener("pagehide", () => client.disconnect());
connectSettings(player);
client.connect(server);

requestAnimationFrame(frame);
// A hidden tab gets no frames, and a client that is not polled times out.
setInterval(() => document.hidden && play(), 250);
setInterval(showStatus, 100);
let sampledAt = performance.now();
setInterval(() => {
  const now = performance.now();
  graph.add(client.stats(), (now - sampledAt) / 1000);
  sampledAt = now;
}, 250);
