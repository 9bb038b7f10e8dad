using System.Numerics;
using Tandem;

/// <summary>A hero who throws balls, for all that the first game of Tests.cs leaves out.</summary>
internal sealed class Game : IDisposable
{
    private readonly Context context = new();
    private readonly MemoryNetwork network;
    private readonly Key<Vector3> position;
    private readonly Key<int> wish;
    private readonly Key<List<string>> items;
    private readonly Key<Dictionary<string, int>> ammo;
    private readonly Key<EntityId> parent;
    private readonly Server server;
    private readonly Inputs inputs;
    private readonly Simulator simulator;
    private readonly Client client;
    private readonly Prediction prediction;
    private readonly View view;
    private readonly Entity hero;
    private readonly List<string> log = [];
    private int sounds, restores;

    public Game()
    {
        context.SetLog((_, line) => log.Add(line));
        network = new MemoryNetwork(context, 50, 0.05);
        var schema = new Schema(context);
        position = schema.Add<Vector3>("position");
        wish = schema.Add<int>("wish", ownerWrites: true);
        items = schema.AddList<string>("items");
        ammo = schema.AddMap<string, int>("ammo");
        parent = schema.AllowAttachment(position);
        var controls = new Controls(schema, "throw", [false], Throw, clicks: [0]);
        var simulation = new Simulation(schema, ["hero", "ball"], [controls], Fly, _ => restores++);

        server = new Server(schema, network, options: new() { ["tick_rate"] = 50 });
        inputs = new Inputs(server, controls);
        simulator = new Simulator(server, simulation);
        hero = server.Create("hero", new() { ["position"] = Vector3.Zero });
        server.Connected += (id, _) => inputs.Give(hero.Id, id);

        client = new Client(context, schema, network);
        prediction = new Prediction(client, controls);
        view = new View(client);
        view.Add(position);
        view.Add(prediction);
        client.Connect($"127.0.0.1:{server.Listen("127.0.0.1:7777")}");
        Run();
    }

    public void Dispose() => context.Dispose();

    public void CheckSimulation()
    {
        int confirmed = 0;
        view.Confirmed += (ball, local) => confirmed += ball.IsA("ball") && local != ball.Id ? 1 : 0;
        restores = 0;
        Run(1, throws: true);
        Check.That(view.Entities("ball").Length == 1 && client.Entities("ball").Length == 0);
        Run();
        Check.That(confirmed == 1 && sounds == 1 && restores > 0 && view.Entities("ball").Length == 0);

        Entity far = server.Create("hero");
        Run();
        Check.That(prediction.Contains(far.Id));
        prediction.Choose(_ => false);
        Run();
        Check.That(!prediction.Contains(far.Id));
        far.Destroy();
    }

    public void CheckValues()
    {
        hero.Set(items, ["剣", "shield"]);
        hero.Insert(items, 1, "lámpa");
        hero.RemoveAt(items, 2);
        hero.Set(ammo, new() { ["arrows"] = 3, ["bolts"] = 1 });
        hero.Set(ammo, "stones", 9);
        hero.Remove(ammo, "bolts");
        Entity cart = server.Create("cart", new() { ["position"] = Vector3.Zero });
        Entity rider = server.Create("rider", new() { ["position"] = Vector3.UnitY });
        rider.Set(parent, cart.Id);
        server.Write(position, [cart.Id], [Vector3.UnitX]);
        server.CheckWrites(wish, (_, value) => value < 10);
        foreach (int value in new[] { 5, 50 })
        {
            client[hero.Id].Set(wish, value);
            Run();
        }
        Check.That(client[hero.Id].Get(client.FindList<string>("items")).SequenceEqual(["剣", "lámpa"]));
        Check.That(client[hero.Id].Get(ammo) is { Count: 2 } map && map["stones"] == 9);
        Check.That(client[rider.Id].GetInWorld(position) == new Vector3(1, 1, 0));
        Check.That(hero.Get(wish) == 5 && client[hero.Id].Get(wish) == 5);
        Check.Throws<TandemException>(() => client.FindMap<int, int>("ammo"));
    }

    public void CheckInterest()
    {
        Entity near = server.Create("rock", new() { ["position"] = Vector3.Zero });
        Entity far = server.Create("rock", new() { ["position"] = new Vector3(100, 0, 0) });
        void ExpectRocks(params Entity[] rocks)
        {
            Run();
            Check.That(client.Entities("rock").ToArray().Order().SequenceEqual(rocks.Select(rock => rock.Id)));
        }

        ulong watch = server.Interest.Watch(server.Clients[0], Vector3.Zero, 10);
        ExpectRocks(near);
        server.Interest.Move(watch, new Vector3(100, 0, 0));
        ExpectRocks(far);
        server.Interest.SetVisibility(near.Id, To.Client(client.Id), Visibility.Shown);
        ExpectRocks(near, far);
        server.Interest.SetPredicate((_, entity) => entity.Id != far.Id);
        ExpectRocks(near);
        Check.That(!server.Interest.Sees(client.Id, far.Id));

        server.Pacing.SetSendRate(client.Id, 10);
        Run();
        Check.That(server.Stats(client.Id)["send_rate"] is 10);
    }

    public void CheckMessages()
    {
        var lookup = new TaskCompletionSource<Fields?>();
        server.OnCommandAsync("price", (_, _, _) => lookup.Task);
        object? heard = null;
        client.On("bell", (fields, _) => heard = fields["at"]);
        server.Send(To.Everyone, "bell", new() { ["at"] = new List<int> { 9 } });
        Task<Fields> price = client.Ask("price");
        Run();
        Check.That(!price.IsCompleted && heard is List<object?> and [9]);
        Task.Run(() => lookup.SetResult(new() { ["gold"] = 7 })).Wait();
        Run();
        Check.That(price.IsCompleted && price.Result["gold"] is 7);

        string? reason = null;
        client.Disconnected += (_, text) => reason = text;
        server.Kick(client.Id, "auf Wiedersehen, Zoë");
        Run();
        Check.That(reason == "auf Wiedersehen, Zoë" && log.Count > 0);
    }

    private void Throw(Entity thrower, ReadOnlySpan<Value> input, Step step)
    {
        if (!input[0].As<bool>()) return;
        step.Spawn("ball", thrower).Set(position, Vector3.Zero);
        if (step.IsRunBy(prediction) && step.Once("whoosh", thrower)) sounds++;
    }

    private void Fly(Step step)
    {
        foreach (EntityId id in step.Entities("ball"))
        {
            step[id].Set(position, step[id].Get(position) + Vector3.UnitX * step.Seconds);
            if (step[id].Get(position).X > 1) step[id].Destroy();
        }
    }

    private void Run(int frames = 100, bool throws = false)
    {
        for (int i = 0; i < frames; i++)
        {
            network.Advance(20);
            server.Poll();
            inputs.Apply();
            simulator.Step();
            server.Tick();
            client.Poll();
            prediction.Update([throws], view);
            view.Poll();
        }
    }
}
