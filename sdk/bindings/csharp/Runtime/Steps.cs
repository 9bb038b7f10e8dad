#nullable enable
using System;
using static Tandem.Native;

namespace Tandem
{
    /// <summary>One tick, as code that a server and its clients share sees it. Use it only inside that code.</summary>
    public sealed unsafe class Step : World
    {
        private ulong runner;

        internal Step(Context context) : base(context) { }

        public float Seconds { get; private set; }
        public ulong Tick { get; private set; }

        /// <summary>Whether this prediction, inputs or simulator is running it.</summary>
        public bool IsRunBy(Resource resource) => resource.Handle == runner;

        /// <summary>A client shows it at once. `source` is the stepped entity that makes it.</summary>
        public Entity Spawn(string type, Entity source)
        {
            ulong id;
            Check(tandem_step_spawn(C, Handle, type, (ulong)source.Id, &id));
            return this[(EntityId)id];
        }

        public void Attach(Entity rider, EntityId parent) => Check(tandem_step_attach(C, Handle, (ulong)rider.Id, (ulong)parent));

        /// <summary>Guards a sound or a flash. It is false when a replay comes to it again.</summary>
        public bool Once(string effect, Entity entity)
        {
            int isFirst;
            Check(tandem_step_once(C, Handle, effect, (ulong)entity.Id, &isFirst));
            return isFirst != 0;
        }

        internal Step Of(StepInfo* info)
        {
            (Handle, runner, Seconds, Tick) = (info->World, info->Runner, (float)info->Seconds, info->Tick);
            return this;
        }
    }

    /// <summary>One tick of a steered entity. A client runs it many times over, so it must change nothing else.</summary>
    public delegate void Steer(Entity entity, ReadOnlySpan<Value> input, Step step);

    /// <summary>What an entity does without an input. The default is to wait, or in a Simulation to repeat.</summary>
    public enum WhenMissing : byte { Default, Wait, Repeat, Neutral }

    /// <summary>How a player steers an entity. Declare it on both sides.</summary>
    public sealed unsafe class Controls : Resource
    {
        /// <param name="owner">A schema, a server, or a client that is synced.</param>
        /// <param name="name">The same on both sides.</param>
        /// <param name="neutral">The input's fields, in order, as they are when nothing is pressed.</param>
        /// <param name="steer">Moves the entity.</param>
        /// <param name="clicks">The indices of the bools that are set for a frame, and that exactly one tick must see.</param>
        /// <param name="whenMissing">What happens in a tick whose input has not arrived.</param>
        public Controls(Resource owner, string name, Value[] neutral, Steer steer, int[]? clicks = null,
            WhenMissing whenMissing = default) : base(owner.Context)
        {
            var fields = Array.ConvertAll(neutral, value => new InputField { Default = value });
            foreach (int click in clicks ?? Array.Empty<int>()) fields[click].IsClick = 1;
            var step = new Step(Context);
            IntPtr user = Context.Register(argument =>
            {
                var info = (StepInfo*)argument;
                steer(step[info->Entity], new ReadOnlySpan<Value>(info->Input, (int)info->Count), step.Of(info));
            });
            Make(null, (_, _, made) =>
            {
                using var scratch = new Scratch();
                fixed (InputField* first = fields)
                {
                    var info = new ControlsInfo { Name = scratch.Text(name), Fields = first, Count = (uint)fields.Length };
                    (info.WhenMissing, info.Step, info.User) = ((byte)whenMissing, Trampoline, user);
                    return tandem_controls_create(C, owner.Handle, &info, made);
                }
            });
        }
    }

    /// <summary>Says which entities move together. Declare it on both sides, right after its controls.</summary>
    public sealed unsafe class Simulation : Resource
    {
        /// <param name="owner">A schema, a server, or a client that is synced.</param>
        /// <param name="types">The types of the entities.</param>
        /// <param name="controls">Those of the players among them.</param>
        /// <param name="advance">Moves the step's entities by a tick.</param>
        /// <param name="restore">Makes a physics engine agree with them, after a rollback, a spawn or a removal.</param>
        public Simulation(Resource owner, string[] types, Controls[] controls, Action<Step> advance, Action<Step>? restore = null)
            : base(owner.Context)
        {
            var step = new Step(Context);
            IntPtr user = Context.Register(argument =>
                (((StepInfo*)argument)->Count == 0 ? advance : restore)?.Invoke(step.Of((StepInfo*)argument)));
            Make(null, (_, _, made) =>
            {
                using var scratch = new Scratch();
                fixed (IntPtr* names = Array.ConvertAll(types, type => (IntPtr)scratch.Text(type)))
                fixed (ulong* handles = Array.ConvertAll(controls, each => each.Handle))
                {
                    var info = new SimulationInfo { Types = (byte**)names, Controls = handles, User = user };
                    (info.TypeCount, info.ControlsCount) = ((uint)types.Length, (uint)controls.Length);
                    (info.Step, info.Restore) = (Trampoline, RestoreTrampoline);
                    return tandem_simulation_create(C, owner.Handle, &info, made);
                }
            });
        }
    }
}
