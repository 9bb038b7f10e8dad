// Joins the sample game over a poor link, walks and shoots. It fails if what it saw was wrong. Usage: Arena HOST:PORT
using System.Numerics;
using Tandem;

const string name = "Zoë Müller";
using var context = new Context();
using var client = new Client(context);
client.Disconnected += (_, reason) => throw new IOException(reason);
client.Simulate(latencyMs: 50, loss: 0.05);
client.Connect(args[0]);
RunUntil("sync", () => client.IsSynced, client.Poll);

var position = client.Find<Vector3>("position");
var velocity = client.Find<Vector2>("velocity");
var health = client.Find<int>("health");

// The input is walk, aim, fire and dash. This step only walks; at a pillar or a wall, the server corrects it.
using var controls = new Controls(client, "fighter", [Vector2.Zero, 0f, false, false], (fighter, input, step) =>
{
    if (fighter.Get(health) <= 0) return;
    Vector2 wanted = input[0].As<Vector2>() * 7;
    Vector2 lacking = wanted - fighter.Get(velocity);
    Vector2 speed = wanted - lacking * Math.Max(1 - 90 * step.Seconds / Math.Max(lacking.Length(), 1e-6f), 0);
    fighter.Set(velocity, speed);
    fighter.Set(position, fighter.Get(position) + new Vector3(speed * step.Seconds, 0));
}, clicks: [2, 3]);
using var prediction = new Prediction(client, controls);
using var view = new View(client);
prediction.Smooth(position, teleport: 5);
view.Add(position, teleport: 5);
view.Add(prediction);

EntityId self = EntityId.None;
int shots = 0;
client.On("shot", (_, shooter) => shots += shooter == self ? 1 : 0);
Task<Fields> joining = client.Ask("join", new() { ["name"] = name });
RunUntil("join", () => joining.IsCompleted && view.Contains(self), () => Frame(Vector2.Zero));
await joining;
for (int i = 0; i < 30; i++) Frame(Vector2.Zero);

Vector3 start = view[self].Get(position);
var inwards = new Vector2(start.X > 0 ? -1 : 1, 0);
Frame(inwards);
float moved = (view[self].Get(position).X - start.X) * inwards.X;
RunUntil("shoot", () => shots >= 2, () => Frame(inwards, fire: true));
RunUntil("agree with the server", () => client[self].Get(velocity) == Vector2.Zero && Gap() < 0.001f, () => Frame(Vector2.Zero));

Console.WriteLine($"{client[self]["name"]} moved {moved:F3} m in the frame of the key press, fired {shots} shots, and " +
    $"ended {Gap():F4} m from the server's position. The round trip was {client.RoundTripSeconds * 1000:F0} ms.");
return moved > 0 && name.Equals(client[self]["name"]) ? 0 : 1;

float Gap() => Vector3.Distance(view[self].Get(position), client[self].Get(position));

void Frame(Vector2 walk, bool fire = false)
{
    Thread.Sleep(16);
    client.Poll();
    self = prediction.Update([walk, 0f, fire, false], view);
    view.Poll();
}

static void RunUntil(string goal, Func<bool> isDone, Action frame)
{
    for (long end = Environment.TickCount64 + 15_000; !isDone(); Thread.Sleep(1))
    {
        if (Environment.TickCount64 > end) throw new TimeoutException($"failed to {goal}");
        frame();
    }
}
