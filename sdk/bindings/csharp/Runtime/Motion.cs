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

        /// <summary>Follows a property. A change by more than `teleport` in one tick is a jump, as is one that comes with a change of `counter`.</summary>
        public void Add(Key key, double teleport = 0, Key counter = default)
        {
            var teleports = new Teleports { Beyond = teleport, Counter = counter.Id };
            Check(tandem_view_add(C, Handle, key.Id, &teleports));
        }

        public void Add(Prediction prediction) => Check(tandem_view_add_prediction(C, Handle, prediction.Handle));

        /// <summary>A predicted spawn has become this entity of the server's. The other ID is the one that it had.</summary>
        public event Action<Entity, EntityId>? Confirmed;

        /// <summary>What is being shown, in ticks.</summary>
        public double Moment
        {
            get
            {
                double moment;
                Check(tandem_view_moment(C, Handle, &moment));
                return moment;
            }
        }

        private protected override void Dispatch(in Notice notice)
        {
            if (notice.Type == NoticeType.Confirmed) Confirmed?.Invoke(this[notice.Entity], (EntityId)notice.Number);
            else base.Dispatch(notice);
        }
    }

    /// <summary>Runs a client's own entity ahead of the server.</summary>
    public sealed unsafe class Prediction : World
    {
        private readonly Client client;

        public Prediction(Client client, Controls controls, Fields? options = null) : base(client.Context)
        {
            Make(options, (more, count, made) => tandem_prediction_create(C, client.Handle, controls.Handle, more, count, made));
            this.client = client;
        }

        /// <summary>Narrows a Simulation to those of the client's entities for which this is true.</summary>
        public void Choose(Func<Entity, bool> predicts) =>
            Check(tandem_prediction_choose(C, Handle, PredicateTrampoline, client.Register((_, entity) => predicts(entity))));

        /// <summary>Moves a property on in every frame, and fades its corrections in.</summary>
        public void Smooth(Key key, double teleport = 0, Key counter = default)
        {
            var teleports = new Teleports { Beyond = teleport, Counter = counter.Id };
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
            user = RegisterOwn(argument =>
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

    /// <summary>Runs a Simulation on a server.</summary>
    public sealed unsafe class Simulator : Resource
    {
        public Simulator(Server server, Simulation simulation) : base(server.Context) =>
            Make(null, (_, _, made) => tandem_simulator_create(C, server.Handle, simulation.Handle, made));

        /// <summary>Call it before each tick, after applying inputs.</summary>
        public void Step()
        {
            Check(tandem_simulator_step(C, Handle));
            Context.Rethrow();
        }

        /// <summary>Has `restore` run before the next step. Call it when the game has moved one of the entities.</summary>
        public void Restore() => Check(tandem_simulator_restore(C, Handle));
    }

    /// <summary>Lag compensation: shows a server's entities as a client saw them.</summary>
    public sealed unsafe class Rewind : World
    {
        public Rewind(Server server, Fields? options = null) : base(server.Context) =>
            Make(options, (more, count, made) => tandem_rewind_create(C, server.Handle, more, count, made));

        public void Add(Key key, double teleport = 0, Key counter = default)
        {
            var teleports = new Teleports { Beyond = teleport, Counter = counter.Id };
            Check(tandem_rewind_add(C, Handle, key.Id, &teleports));
        }

        public void To(uint client, double seen) => Check(tandem_rewind_to(C, Handle, client, seen));
    }
}
