#nullable enable
using System;
using static Tandem.Native;

namespace Tandem
{
    /// <summary>An entity, as one world shows it.</summary>
    public readonly unsafe struct Entity
    {
        internal Entity(World world, EntityId id) => (World, Id) = (world, id);

        public World World { get; }
        public EntityId Id { get; }
        public string Type => Scratch.Unpack(Describe().Type);
        public uint Owner => Describe().Owner;

        /// <summary>Reads any property by name, boxed: a list as a List, a map as a Dictionary, a missing one as null.</summary>
        public object? this[string name] => Fetch(World.Property(name)).ToObject();

        /// <summary>Gives the property's default if the entity lacks it.</summary>
        public T Get<T>(Key<T> key) where T : unmanaged
        {
            EntityId id = Id;
            T value;
            World.Check(tandem_read(World.C, World.Handle, key.Id, (uint)KindOf<T>.Kind, (ulong*)&id, 1, &value, null));
            return value;
        }

        public string? Get(Key<string> key) => (string?)Fetch(key.Id).ToObject();
        public byte[]? Get(Key<byte[]> key) => (byte[]?)Fetch(key.Id).ToObject();
        public void Set<T>(Key<T> key, T value) where T : unmanaged => Store(key.Id, Value.Of(value));
        public void Set(Key<string> key, string value) => StoreCopy(key.Id, value);
        public void Set(Key<byte[]> key, byte[] value) => StoreCopy(key.Id, value);
        public void Remove<T>(Key<T> key) => World.Check(tandem_remove(World.C, World.Handle, (ulong)Id, key.Id));
        public void SetOwner(uint client) => World.Check(tandem_set_owner(World.C, World.Handle, (ulong)Id, client));
        public void Destroy() => World.Check(tandem_destroy(World.C, World.Handle, (ulong)Id));

        private EntityInfo Describe()
        {
            EntityInfo info;
            World.Check(tandem_describe(World.C, World.Handle, (ulong)Id, &info));
            return info;
        }

        private Value Fetch(ulong property)
        {
            Value value;
            World.Check(tandem_get(World.C, World.Handle, (ulong)Id, property, &value));
            return value;
        }

        private void Store(ulong property, Value value) =>
            World.Check(tandem_set(World.C, World.Handle, (ulong)Id, property, &value));

        private void StoreCopy(ulong property, object value)
        {
            using var scratch = new Scratch();
            Store(property, scratch.Pack(value));
        }
    }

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
        public Key<T> Find<T>(string name)
        {
            ulong id = Property(name);
            PropertyInfo info;
            Check(tandem_schema_describe(C, Handle, id, &info));
            return (Kind)info.Kind == Value.Supported<T>()
                ? new Key<T>(id)
                : throw new TandemException(Error.WrongType, $"'{name}' is {(Kind)info.Kind}, not {typeof(T)}");
        }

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

        internal ulong Property(string name)
        {
            ulong id;
            Check(tandem_schema_find(C, Handle, name, &id));
            return id;
        }
    }
}
