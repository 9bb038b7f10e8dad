#nullable enable
using System;
using static Tandem.Native;

namespace Tandem
{
    /// <summary>Shows a client's or a replay's entities as they were a moment ago, between two ticks.</summary>
    public sealed unsafe class View : PolledWorld
    {
        public View(PolledWorld source, Fields? options = null) : base(source.Context) =>
            Make(options, (more, count, made) => tandem_view_create(C, source.Handle, more, count, made));

        /// <summary>Follows a property. A change by more than `teleport` in one tick is a jump; with 0, none is.</summary>
        public void Add<T>(Key<T> key, double teleport = 0)
        {
            var teleports = new Teleports { Beyond = teleport };
            Check(tandem_view_add(C, Handle, key.Id, &teleports));
        }

        public void Add(Prediction prediction) => Check(tandem_view_add_prediction(C, Handle, prediction.Handle));
    }

    /// <summary>One tick of a steered entity. A client runs it many times over, so it must change nothing else.</summary>
    public delegate void Step(Entity entity, ReadOnlySpan<Value> input, float seconds);

    /// <summary>How a player steers an entity. Declare it on both sides.</summary>
    public sealed unsafe class Controls : Resource
    {
        /// <param name="owner">A schema, a server, or a client that is synced.</param>
        /// <param name="name">The same on both sides.</param>
        /// <param name="neutral">The input's fields, in order, as they are when nothing is pressed.</param>
        /// <param name="step">Moves the entity.</param>
        /// <param name="clicks">The indices of the bools that are set for a frame, and that exactly one tick must see.</param>
        public Controls(Resource owner, string name, Value[] neutral, Step step, params int[] clicks) : base(owner.Context)
        {
            var fields = Array.ConvertAll(neutral, value => new InputField { Default = value });
            foreach (int click in clicks) fields[click].IsClick = 1;
            var world = new World(Context);
            IntPtr user = Context.Register(argument =>
            {
                var tick = (StepInfo*)argument;
                world.Handle = tick->World;
                step(world[tick->Entity], new ReadOnlySpan<Value>(tick->Input, (int)tick->Count), (float)tick->Seconds);
            });
            Make(null, (_, _, made) =>
            {
                using var scratch = new Scratch();
                fixed (InputField* first = fields)
                {
                    var info = new ControlsInfo { Name = scratch.Text(name), Fields = first, Count = (uint)fields.Length };
                    (info.Step, info.User) = (Trampoline, user);
                    return tandem_controls_create(C, owner.Handle, &info, made);
                }
            });
        }
    }

    /// <summary>Runs a client's own entity ahead of the server.</summary>
    public sealed unsafe class Prediction : World
    {
        public Prediction(Client client, Controls controls, Fields? options = null) : base(client.Context) =>
            Make(options, (more, count, made) => tandem_prediction_create(C, client.Handle, controls.Handle, more, count, made));

        /// <summary>Moves a property on in every frame, and fades its corrections in.</summary>
        public void Smooth<T>(Key<T> key, double teleport = 0)
        {
            var teleports = new Teleports { Beyond = teleport };
            Check(tandem_prediction_smooth(C, Handle, key.Id, &teleports));
        }

        /// <summary>Call it after each poll of the client. Gives the player's entity, which may be none yet.</summary>
        public EntityId Update(ReadOnlySpan<Value> input, View? view = null)
        {
            ulong steered;
            fixed (Value* first = input)
                Check(tandem_prediction_update(C, Handle, first, (nuint)input.Length, view?.Handle ?? 0, &steered));
            Context.Rethrow();
            return (EntityId)steered;
        }
    }

    /// <summary>Does what only a server may. `seen` is the moment that the player was looking at.</summary>
    public delegate void AfterStep(Entity entity, ReadOnlySpan<Value> input, double seen);

    /// <summary>Steps a server's entities by their players' inputs.</summary>
    public sealed unsafe class Inputs : Resource
    {
        private readonly IntPtr user;

        public Inputs(Server server, Controls controls, Fields? options = null) : base(server.Context)
        {
            Make(options, (more, count, made) => tandem_inputs_create(C, server.Handle, controls.Handle, more, count, made));
            user = Context.Register(argument =>
            {
                var tick = (StepInfo*)argument;
                Stepped?.Invoke(server[tick->Entity], new ReadOnlySpan<Value>(tick->Input, (int)tick->Count), tick->Seconds);
            });
        }

        public event AfterStep? Stepped;

        public void Give(EntityId entity, uint client) => Check(tandem_inputs_give(C, Handle, (ulong)entity, client));
        public void Take(EntityId entity) => Check(tandem_inputs_take(C, Handle, (ulong)entity));

        /// <summary>Call it before each tick.</summary>
        public void Apply()
        {
            Check(tandem_inputs_apply(C, Handle, AfterStepTrampoline, user));
            Context.Rethrow();
        }
    }

    /// <summary>Lag compensation: shows a server's entities as a client saw them.</summary>
    public sealed unsafe class Rewind : World
    {
        public Rewind(Server server, Fields? options = null) : base(server.Context) =>
            Make(options, (more, count, made) => tandem_rewind_create(C, server.Handle, more, count, made));

        public void Add<T>(Key<T> key, double teleport = 0)
        {
            var teleports = new Teleports { Beyond = teleport };
            Check(tandem_rewind_add(C, Handle, key.Id, &teleports));
        }

        public void To(uint client, double seen) => Check(tandem_rewind_to(C, Handle, client, seen));
    }
}
