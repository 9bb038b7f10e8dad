// A C# server and client on a network in memory, at 100 ms round trip and 5% loss.
using System.Numerics;
using Tandem;

if (args is ["--bench"])
{
    Bench.Run();
    return;
}

using var context = new Context();
using var network = new MemoryNetwork(context, 50, 0.05);
using var schema = new Schema(context);
var position = schema.Add<Vector3>("position");
var name = schema.Add<string>("name");
var health = schema.Add("health", 100);
var facing = schema.Add<Quaternion>("facing");
bool stepFails = false;
using var controls = new Controls(schema, "walk", [Vector3.Zero], (entity, input, step) =>
{
    if (stepFails) throw new FormatException();
    entity.Set(position, entity.Get(position) + input[0].As<Vector3>() * step.Seconds);
});
var (secret, open) = context.GenerateTicketKey();
using var server = new Server(schema, network, ticketKey: open, options: new() { ["tick_rate"] = 50 });
using var inputs = new Inputs(server, controls);
using var rewind = new Rewind(server);
rewind.Add(position);
using var client = new Client(context, schema, network);
using var prediction = new Prediction(client, controls);
using var view = new View(client);
view.Add(position);
Entity hero = server.Create("hero", new() { ["position"] = Vector3.Zero });
Entity cart = server.Create("cart", new() { ["position"] = Vector3.Zero });
Vector3 walk = default;
var positions = new Vector3[2];

// Admission
ulong user = 0;
int created = 0;
server.Screen();
server.Applied += (id, _) => server.Accept(id);
server.Connected += (id, who) => { user = who; inputs.Give(hero.Id, id); };
client.Created += _ => created++;
client.Connect($"127.0.0.1:{server.Listen("127.0.0.1:7777")}", context.MintTicket(secret, 42, server.PublicKey));
Run();
Check.That(client.IsSynced && user == 42 && created == 2 && client[hero.Id].Get(health) == 100);
Check.That(hero.Get(facing) == Quaternion.Identity);

// Text, both ways
string? changed = null;
client.OnChange(name, entity => changed = entity.Get(name));
server.OnCommand("rename", (_, fields, _) => { hero.Set(name, (string)fields["name"]!); return fields; });
foreach (string text in new[] { "Zoë Müller", "Дмитрий", "山田太郎", "ليلى", "🎮 a\0b", "" })
{
    Task<Fields> reply = client.Ask("rename", new() { ["name"] = text });
    Run();
    Check.That(reply.IsCompleted && text.Equals(reply.Result["name"]) && changed == text);
}

// Prediction, lag compensation, and a steady frame's garbage
float behind = 0;
inputs.Stepped += (_, _, seen) => { rewind.To(client.Id, seen); behind = cart.Get(position).X - rewind[cart.Id].Get(position).X; };
walk = Vector3.UnitX;
Run();
long before = GC.GetAllocatedBytesForCurrentThread();
Run();
long allocated = GC.GetAllocatedBytesForCurrentThread() - before;
Check.That(allocated == 0);
Check.That(behind > 0 && prediction[hero.Id].Get(position).X > hero.Get(position).X);
walk = default;
Run();
Check.That(hero.Get(position).X > 1 && prediction[hero.Id].Get(position) == hero.Get(position));

// Exceptions come out of the call that ran the callback, and the game goes on
server.OnCommand("refuse", (_, _, _) => throw new RefusalException("não"));
server.OnCommand("fail", (_, _, _) => throw new FormatException("private"));
Task refused = client.Ask("refuse"), failed = client.Ask("fail");
Check.Throws<FormatException>(Run);
Run();
Check.That(refused.Exception!.InnerException!.Message.Contains("não") && !failed.Exception!.Message.Contains("private"));
stepFails = true;
Check.Throws<FormatException>(Run);
stepFails = false;
Check.Throws<TandemException>(() => client.Find<float>("health"));
Check.Throws<TandemException>(() => client[cart.Id].Set(health, 1));

// Rooms
EntityId removed = default;
client.Removed += (id, _) => removed = id;
string path = Path.Combine(Directory.CreateTempSubdirectory().FullName, "запись.tandem");
using var recorder = new Recorder(server, path);
server.Interest.Place(cart.Id, 7);
Run();
Check.That(removed == cart.Id && !client.Contains(cart.Id));

// Recording
recorder.Close();
using (var replay = new Replay(context))
{
    replay.Open(path);
    replay.Advance(60);
    Check.That(replay[cart.Id].Get(replay.Find<Vector3>("position")) == cart.Get(position));
}
Directory.Delete(Path.GetDirectoryName(path)!, recursive: true);

// Disposal
WeakReference match = PlayMatch();
GC.Collect();
Check.That(!match.IsAlive);
Task unanswered = client.Ask("refuse");
context.Dispose();
Check.That(unanswered.IsCanceled);
Check.Throws<ObjectDisposedException>(server.Poll);

foreach (Action<Game> check in new Action<Game>[]
    { game => game.CheckSimulation(), game => game.CheckValues(), game => game.CheckInterest(), game => game.CheckMessages() })
{
    using var game = new Game();
    check(game);
}
Console.WriteLine("The C# tests passed.");

// Gives what only the handlers of a disposed server hold.
WeakReference PlayMatch()
{
    using var host = new Server(schema, network);
    var scores = new List<int>();
    host.OnCommand("score", (_, fields, _) => { scores.Add(1); return fields; });
    return new(scores);
}

void Run()
{
    for (int i = 0; i < 100; i++)
    {
        network.Advance(20);
        server.Poll();
        inputs.Apply();
        cart.Set(position, cart.Get(position) + Vector3.UnitX);
        server.Tick();
        client.Poll();
        prediction.Update([walk], view);
        view.Poll();
        view.Read(position, view.Entities("cart"), positions);
    }
}
