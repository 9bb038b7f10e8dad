using System.Diagnostics;
using System.Numerics;
using Tandem;

/// <summary>Prints the median time for reading 10,000 interpolated positions.</summary>
internal static class Bench
{
    public static void Run()
    {
        const int count = 10_000, warmUp = 90, frames = 101;
        using var context = new Context();
        using var schema = new Schema(context);
        var position = schema.Add<Vector3>("position", precision: 0.01);
        using var network = new MemoryNetwork(context);
        using var server = new Server(schema, network, options: new() { ["tick_rate"] = 50 });
        using var client = new Client(context, schema, network);
        using var view = new View(client);
        view.Add(position);
        client.Connect($"127.0.0.1:{server.Listen("127.0.0.1:7777")}");
        EntityId[] ids = Enumerable.Range(0, count).Select(_ => server.Create("").Id).ToArray();

        var drawn = new Vector3[count];
        List<double> together = [], singly = [];
        for (int frame = 0; frame < warmUp + 2 * frames; frame++)
        {
            for (int i = 0; i < count; i++) server[ids[i]].Set(position, new Vector3(frame, i, 0));
            server.Poll();
            server.Tick();
            network.Advance(20);
            client.Poll();
            view.Poll();
            if (frame < warmUp) continue;

            // One read a frame, so that neither way warms the cache for the other.
            long start = Stopwatch.GetTimestamp();
            if (frame % 2 == 0) view.Read(position, ids, drawn);
            else for (int i = 0; i < count; i++) drawn[i] = view[ids[i]].Get(position);
            (frame % 2 == 0 ? together : singly).Add(Stopwatch.GetElapsedTime(start).TotalMicroseconds);
            if (!drawn.All(at => at.X < frame && at.X > frame - 10)) throw new InvalidOperationException("a wrong position");
        }
        together.Sort();
        singly.Sort();
        Console.WriteLine($"{together[frames / 2]:F0} us with Read, {singly[frames / 2]:F0} us with a Get for each");
    }
}
