using System.Diagnostics;
using System.Numerics;
using Tandem;

/// <summary>Takes the steps of tests/engine/bench/c_bench.cpp in C#, and prints their times in the same way.</summary>
internal sealed class Bench
{
    private const int Frames = 20;

    private readonly Schema schema;
    private readonly Controls controls;
    private readonly MemoryNetwork network;
    private readonly Key<Vector3> position;
    private readonly Key<List<int>> list;
    private readonly Server server;
    private readonly Simulator simulator;
    private readonly Client client;
    private readonly View view;
    private readonly EntityId[] ids;
    private readonly List<TaskCompletionSource<Fields?>> waiting = [];
    private readonly Queue<Task<Fields>> asked = [];
    private readonly Dictionary<string, List<double>> times;
    private readonly Fields one = new() { ["amount"] = 1 };
    private Inputs? inputs;
    private Prediction? prediction;
    private bool fires;
    private int heard, steps;

    private Bench(Context context, int count, Dictionary<string, List<double>> times)
    {
        this.times = times;
        ids = new EntityId[count];
        schema = new Schema(context);
        position = schema.Add<Vector3>("position", precision: 0.01);
        list = schema.AddList<int>("list");
        var hasFired = schema.Add<bool>("has_fired");
        schema.AllowAttachment(position);
        controls = new Controls(schema, "fire", [false], (player, input, step) =>
        {
            if (!input[0].As<bool>() || player.Get(hasFired)) return;
            player.Set(hasFired, true);
            for (int i = 0; i < count; i++) step.Attach(step.Spawn("spark", player), player.Id);
        });
        var simulation = new Simulation(schema, ["ball"], [controls], step =>
        {
            steps++;
            foreach (EntityId id in step.Entities()) step[id].Set(position, step[id].Get(position) + Vector3.UnitY);
        });
        network = new MemoryNetwork(context);
        server = new Server(schema, network, options: new() { ["tick_rate"] = 50 });
        simulator = new Simulator(server, simulation);
        server.OnCommandAsync("price", (_, _, _) =>
        {
            waiting.Add(new());
            return waiting[^1].Task;
        });
        client = new Client(context, schema, network);
        view = new View(client);
        view.Add(position);
        view.Created += _ => heard++;
        view.Confirmed += (_, _) => heard++;
        view.Removed += (_, _) => heard++;
        view.On("hit", (fields, _) => heard += (int)fields["amount"]!);
        client.Connect($"127.0.0.1:{server.Listen("127.0.0.1:7777")}");
        Settle();
    }

    public static void Run()
    {
        foreach (int count in new[] { 100, 1000, 10_000 })
        {
            // The runtime optimises a method only after it has been called for a while.
            for (var warming = Stopwatch.StartNew(); warming.Elapsed.TotalSeconds < 1;) Play(100, []);
            Dictionary<string, List<double>> times = [];
            for (int game = 0; game < (count < 10_000 ? 3 : 1); game++) Play(count, times);
            foreach (var (step, samples) in times)
                Console.WriteLine($"bindings | {step} | C# | {samples.Order().ElementAt(samples.Count / 2) / count}");
        }
    }

    private static void Play(int count, Dictionary<string, List<double>> times)
    {
        using var context = new Context();
        var bench = new Bench(context, count, times);
        for (int round = 0; round < 3; round++) bench.PlayRound();
        bench.Predict();
    }

    private static double Nanoseconds(Action work)
    {
        long start = Stopwatch.GetTimestamp();
        work();
        return (Stopwatch.GetTimestamp() - start) * 1e9 / Stopwatch.Frequency;
    }

    private void PlayRound()
    {
        TimeEach("create", i => ids[i] = CreateBall().Id);
        HearAll("spawn");
        using (var recorder = new Recorder(server, null, new() { ["keep_last_ms"] = 10_000 }))
        {
            Move();
            Keep("replay", Nanoseconds(() => PlayBack(recorder)) / Frames);
        }
        TimeEach("send", i => server.Send(To.ViewersOf(ids[i]), "hit", one));
        HearAll("event");
        Keep("answer", HearAll("ask", Nanoseconds(() => Array.ForEach(ids, _ => asked.Enqueue(client.Ask("price", one))))));
        Keep("step", Nanoseconds(simulator.Step));

        List<int> items = [.. Enumerable.Range(0, ids.Length)];
        server[ids[0]].Set(list, items);
        Serve();
        items[ids.Length / 2] = -1;
        Keep("list", Nanoseconds(() => server[ids[0]].Set(list, items)));
        foreach (EntityId id in ids) server[id].Destroy();
        HearAll("removal");
    }

    private void PlayBack(Recorder recorder)
    {
        using var replay = new Replay(schema.Context, schema);
        replay.Open(recorder);
        replay.Advance(10);
        replay.Poll();
        Check.That(replay.Entities().Length == ids.Length);
    }

    private void Predict()
    {
        Entity player = CreateBall();
        inputs = new Inputs(server, controls);
        inputs.Give(player.Id, server.Clients[0]);
        prediction = new Prediction(client, controls);
        view.Add(prediction);
        Settle();
        fires = true;
        HearAll("fire", each: 2);
        Array.ForEach(ids, _ => CreateBall());
        HearAll("join");
        for (int frame = 1; frame <= Frames; frame++)
        {
            player.Set(position, Vector3.UnitX * frame);
            Serve();
            steps = 0;
            double time = Nanoseconds(Poll);
            if (steps > 1) Keep("rollback", time / steps);
        }
    }

    private Entity CreateBall() => server.Create("ball", new() { ["position"] = Vector3.Zero });

    private void Settle()
    {
        for (int tick = 0; tick < 30; tick++)
        {
            Serve();
            Poll();
        }
    }

    private void Move()
    {
        var places = new Vector3[ids.Length];
        var drawn = new Vector3[ids.Length];
        for (int frame = 1; frame <= Frames; frame++)
        {
            Array.Fill(places, Vector3.UnitX * frame);
            if (frame % 2 == 1) Keep("write", Nanoseconds(() => server.Write(position, ids, places)));
            else TimeEach("set", i => server[ids[i]].Set(position, places[i]));
            Serve();
            Keep("receive", Nanoseconds(Poll));
            if (frame % 2 == 1) Keep("read", Nanoseconds(() => view.Read(position, ids, drawn)));
            else TimeEach("get", i => drawn[i] = view[ids[i]].Get(position));
        }
        Check.That(drawn.All(at => at.X is > 0 and < Frames));
    }

    /// <summary>Keeps the client's time, and gives the server's.</summary>
    private double HearAll(string step, double polling = 0, int each = 1)
    {
        double serving = 0;
        heard = 0;
        for (int tick = 0; heard != each * ids.Length; tick++)
        {
            Check.That(tick < 1000);
            serving += Nanoseconds(Serve);
            polling += Nanoseconds(Poll);
        }
        Keep(step, polling);
        return serving;
    }

    private void Serve()
    {
        server.Poll();
        if (inputs != null)
        {
            inputs.Apply();
            simulator.Step();
        }
        waiting.ForEach(reply => reply.SetResult(one));
        waiting.Clear();
        server.Tick();
        network.Advance(20);
    }

    private void Poll()
    {
        client.Poll();
        prediction?.Update([fires], view);
        view.Poll();
        while (asked.TryPeek(out var next) && next.IsCompleted) heard += (int)asked.Dequeue().Result["amount"]!;
    }

    private void TimeEach(string step, Action<int> work) => Keep(step, Nanoseconds(() =>
    {
        for (int i = 0; i < ids.Length; i++) work(i);
    }));

    private void Keep(string step, double nanoseconds)
    {
        times.TryAdd(step, []);
        times[step].Add(nanoseconds);
    }
}
