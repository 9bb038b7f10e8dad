#nullable enable
using System;
using System.Numerics;
using static Tandem.Native;

namespace Tandem
{
    public enum Axes : uint { XYZ, XY, XZ }

    public enum Visibility : uint { ByRules, Shown, Hidden }

    /// <summary>Decides which entities each client mirrors.</summary>
    public readonly unsafe struct Interest
    {
        private readonly Server server;

        internal Interest(Server server) => this.server = server;

        private IntPtr C => server.C;
        private ulong Handle => server.Handle;

        /// <summary>Says where entities are. By default that is the vector named "position".</summary>
        public void SetPosition(Key position, Axes axes = Axes.XYZ)
        {
            ulong id = position.Id;
            server.Check(tandem_server_set_position(C, Handle, &id, 1, (uint)axes));
        }

        /// <summary>From the game's first watch on, a client sees only what is within its own.</summary>
        public ulong Watch(uint client, EntityId centre, float radius)
        {
            ulong watch;
            server.Check(tandem_server_watch(C, Handle, client, (ulong)centre, radius, &watch));
            return watch;
        }

        public ulong Watch(uint client, Vector3 centre, float radius)
        {
            ulong watch;
            double* point = stackalloc double[] { centre.X, centre.Y, centre.Z };
            server.Check(tandem_server_watch_point(C, Handle, client, point, radius, &watch));
            return watch;
        }

        public void Move(ulong watch, Vector3 centre)
        {
            double* point = stackalloc double[] { centre.X, centre.Y, centre.Z };
            server.Check(tandem_server_move_watch(C, Handle, watch, point));
        }

        public void Unwatch(ulong watch) => server.Check(tandem_server_unwatch(C, Handle, watch));
        /// <summary>Client 0 stands for all that have no such setting.</summary>
        public void SeeEverywhere(uint client, bool on) => server.Check(tandem_server_see_everywhere(C, Handle, client, on ? 1 : 0));
        /// <summary>The spectator is sent what the player is. Player 0 ends that.</summary>
        public void Spectate(uint spectator, uint player) => server.Check(tandem_server_spectate(C, Handle, spectator, player));
        public void Join(uint client, ulong room) => server.Check(tandem_server_join(C, Handle, client, room));
        public void Leave(uint client, ulong room) => server.Check(tandem_server_leave(C, Handle, client, room));
        /// <summary>Confines the entity to the members of a room. Room 0 frees it.</summary>
        public void Place(EntityId entity, ulong room) => server.Check(tandem_server_place(C, Handle, (ulong)entity, room));

        /// <summary>An exception for everyone, one client or one room.</summary>
        public void SetVisibility(EntityId entity, To whom, Visibility visibility) =>
            server.Check(tandem_server_set_visibility(C, Handle, (ulong)entity, whom.Kind, whom.Whom, (uint)visibility));

        /// <summary>The game's own test of a client and an entity. It runs inside Tick, and may only read.</summary>
        public void SetPredicate(Func<uint, Entity, bool> sees) =>
            server.Check(tandem_server_set_predicate(C, Handle, PredicateTrampoline, server.Register(sees)));
        public void Recheck(uint client) => server.Check(tandem_server_recheck(C, Handle, client, 0));
        public void Recheck(EntityId entity) => server.Check(tandem_server_recheck(C, Handle, 0, (ulong)entity));

        /// <summary>As of the last tick.</summary>
        public bool Sees(uint client, EntityId entity, Key property = default)
        {
            int result;
            server.Check(tandem_server_sees(C, Handle, client, (ulong)entity, property.Id, &result));
            return result != 0;
        }
    }

    /// <summary>Decides what a client is sent first, and how often.</summary>
    public readonly unsafe struct Pacing
    {
        private readonly Server server;

        internal Pacing(Server server) => this.server = server;

        private IntPtr C => server.C;
        private ulong Handle => server.Handle;

        public void SetBudget(uint client, uint bytesPerSecond) => server.Check(tandem_server_set_budget(C, Handle, client, bytesPerSecond));
        public void SetSendRate(uint client, int perSecond) => server.Check(tandem_server_set_send_rate(C, Handle, client, perSecond));
        public void SetImportance(string type, float importance) => server.Check(tandem_server_set_type_importance(C, Handle, type, importance));
        public void SetImportance(EntityId entity, float importance) => server.Check(tandem_server_set_importance(C, Handle, (ulong)entity, importance));
        public void SetInterval(string type, uint ticks) => server.Check(tandem_server_set_interval(C, Handle, type, ticks));
        public void SetIntervalBeyond(float distance, uint ticks) => server.Check(tandem_server_set_interval_beyond(C, Handle, distance, ticks));

        /// <summary>Makes one change of what happens to these entities in this tick.</summary>
        public void Link(ReadOnlySpan<EntityId> entities)
        {
            fixed (EntityId* ids = entities) server.Check(tandem_server_link(C, Handle, (ulong*)ids, (nuint)entities.Length));
        }
    }
}
