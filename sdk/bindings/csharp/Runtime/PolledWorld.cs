#nullable enable
using System;
using System.Collections.Generic;
using static Tandem.Native;

namespace Tandem
{
    public enum Delivery : uint { Reliable, Unreliable, AfterView }

    /// <summary>A world that tells what happened to it. Its events are raised inside Poll.</summary>
    public abstract unsafe class PolledWorld : World
    {
        private readonly Dictionary<string, Action<Fields, EntityId>> listeners = new();
        private readonly Dictionary<ulong, Action<Entity>> observers = new();
        private readonly Callback dispatch;
        private bool isPolling;

        private protected PolledWorld(Context context) : base(context) => dispatch = notice => Dispatch(*(Notice*)notice);

        /// <summary>The entity may be gone again by then, if both happened within one poll.</summary>
        public event Action<Entity>? Created;
        /// <summary>It was destroyed or left the view. The fields are its last values.</summary>
        public event Action<EntityId, Fields>? Removed;
        public event Action<Entity>? OwnerChanged;

        /// <summary>Receives, and raises every event. Then it throws the first exception that a handler threw.</summary>
        public void Poll()
        {
            if (isPolling) throw new InvalidOperationException("a handler cannot poll what called it");
            isPolling = true;
            try
            {
                Notice* notices;
                nuint count;
                Check(tandem_poll(C, Handle, &notices, &count));
                // A handler that disposes of this frees the notices.
                for (nuint i = 0; i < count && Handle != 0; i++) Context.Guard(dispatch, notices + i);
            }
            finally
            {
                isPolling = false;
            }
            Context.Rethrow();
        }

        /// <summary>An entity that stays on this machine. It is the only kind that a client can make.</summary>
        public Entity CreateLocal(string type, Fields? fields = null)
        {
            using var scratch = new Scratch();
            ulong id;
            Check(tandem_create_local(C, Handle, type, scratch.Pack(fields), Scratch.Count(fields), &id));
            return this[(EntityId)id];
        }

        /// <summary>Listens to a server's event, with the entity to whose viewers it went, if any.</summary>
        public void On(string name, Action<Fields, EntityId> handler)
        {
            if (!listeners.TryGetValue(name, out var earlier)) Check(tandem_client_subscribe(C, Handle, name));
            listeners[name] = earlier + handler;
        }

        public void OnChange<T>(Key<T> key, Action<Entity> handler)
        {
            if (!observers.TryGetValue(key.Id, out var earlier)) Check(tandem_observe(C, Handle, key.Id));
            observers[key.Id] = earlier + handler;
        }

        private protected virtual void Dispatch(in Notice notice)
        {
            switch (notice.Type)
            {
                case NoticeType.Created: Created?.Invoke(this[notice.Entity]); break;
                case NoticeType.Destroyed or NoticeType.LeftView: Removed?.Invoke(notice.Entity, notice.Body); break;
                case NoticeType.OwnerChanged: OwnerChanged?.Invoke(this[notice.Entity]); break;
                case NoticeType.Changed: observers[notice.Number](this[notice.Entity]); break;
                case NoticeType.Event: listeners[Scratch.Unpack(notice.Text)](notice.Body, notice.Entity); break;
            }
        }
    }
}
