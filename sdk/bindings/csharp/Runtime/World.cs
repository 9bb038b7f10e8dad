#nullable enable
using System;
using System.Collections.Generic;
using static Tandem.Native;

namespace Tandem
{
    /// <summary>A way to see entities: a server, client, replay, view, prediction, step or rewind.</summary>
    public unsafe class World : Resource
    {
        private EntityId[] listed = Array.Empty<EntityId>();

        internal World(Context context) : base(context) { }

        public Entity this[EntityId id] => new(this, id);

        public bool Contains(EntityId id)
        {
            EntityInfo info;
            int status = tandem_describe(C, Handle, (ulong)id, &info);
            if (status != (int)Error.NotFound) Check(status);
            return status == 0;
        }

        /// <summary>A client that adopts the server's schema can find its properties once it is synced.</summary>
        public Key<T> Find<T>(string name) => new(Find(name, typeof(T), Value.Supported<T>()));
        public Key<List<T>> FindList<T>(string name) => new(Find(name, typeof(List<T>), Kind.List, Value.Supported<T>()));
        public Key<Dictionary<TKey, T>> FindMap<TKey, T>(string name) where TKey : notnull =>
            new(Find(name, typeof(Dictionary<TKey, T>), Kind.Map, Value.Supported<T>(), Value.Supported<TKey>()));

        /// <summary>All entities, or those of a type. The span lasts until the next call.</summary>
        public ReadOnlySpan<EntityId> Entities(string? type = null)
        {
            while (true)
            {
                nuint count;
                fixed (EntityId* ids = listed) Check(tandem_list(C, Handle, type, 0, (ulong*)ids, (nuint)listed.Length, &count));
                if ((int)count <= listed.Length) return listed.AsSpan(0, (int)count);
                listed = new EntityId[2 * (int)count];
            }
        }

        /// <summary>Reads one property of many entities, in one native call.</summary>
        public void Read<T>(Key<T> key, ReadOnlySpan<EntityId> entities, Span<T> values) where T : unmanaged
        {
            if (values.Length < entities.Length) throw new ArgumentException("it is shorter than the entities", nameof(values));
            fixed (EntityId* ids = entities)
            fixed (T* into = values)
                Check(tandem_read(C, Handle, key.Id, (uint)KindOf<T>.Kind, (ulong*)ids, (nuint)entities.Length, into, null));
        }

        /// <summary>The reverse of Read.</summary>
        public void Write<T>(Key<T> key, ReadOnlySpan<EntityId> entities, ReadOnlySpan<T> values) where T : unmanaged
        {
            if (values.Length < entities.Length) throw new ArgumentException("it is shorter than the entities", nameof(values));
            fixed (EntityId* ids = entities)
            fixed (T* from = values)
                Check(tandem_write(C, Handle, key.Id, (uint)KindOf<T>.Kind, (ulong*)ids, (nuint)entities.Length, from));
        }

        /// <summary>Gives the `user` pointer for PredicateTrampoline.</summary>
        internal IntPtr Register(Func<uint, Entity, bool> predicate) => RegisterOwn(argument =>
        {
            var question = (Question*)argument;
            question->Answer = predicate(question->Client, this[question->Entity]);
        });

        private ulong Find(string name, Type wanted, Kind kind, Kind element = Kind.None, Kind key = Kind.None)
        {
            ulong id = Property(name);
            PropertyInfo info;
            Check(tandem_schema_describe(C, Handle, id, &info));
            return ((Kind)info.Kind, (Kind)info.Element, (Kind)info.Key) == (kind, element, key)
                ? id
                : throw new TandemException(Error.WrongType, $"'{name}' is {(Kind)info.Kind}, not {wanted}");
        }

        internal ulong Property(string name)
        {
            ulong id;
            Check(tandem_schema_find(C, Handle, name, &id));
            return id;
        }
    }
}
