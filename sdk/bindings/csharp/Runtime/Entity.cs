#nullable enable
using System.Collections.Generic;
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

        public List<T> Get<T>(Key<List<T>> key) => ((List<object?>?)Fetch(key.Id).ToObject())?.ConvertAll(item => (T)item!) ?? new();
        public void Set<T>(Key<List<T>> key, List<T> list) => StoreCopy(key.Id, list);
        public void Insert<T>(Key<List<T>> key, int index, T item) => Edit(key, 0, index, item);
        public void Set<T>(Key<List<T>> key, int index, T item) => Edit(key, 1, index, item);
        public void RemoveAt<T>(Key<List<T>> key, int index) => Edit(key, 2, index, null);

        public Dictionary<TKey, T> Get<TKey, T>(Key<Dictionary<TKey, T>> key) where TKey : notnull
        {
            var map = new Dictionary<TKey, T>();
            foreach (var (at, item) in (Dictionary<object, object?>?)Fetch(key.Id).ToObject() ?? new()) map[(TKey)at] = (T)item!;
            return map;
        }

        public void Set<TKey, T>(Key<Dictionary<TKey, T>> key, Dictionary<TKey, T> map) where TKey : notnull => StoreCopy(key.Id, map);
        public void Set<TKey, T>(Key<Dictionary<TKey, T>> key, TKey at, T item) where TKey : notnull => Edit(key, 1, at, item);
        public void Remove<TKey, T>(Key<Dictionary<TKey, T>> key, TKey at) where TKey : notnull => Edit(key, 2, at, null);

        /// <summary>As Get, but a rider's position or rotation is in the world's coordinates.</summary>
        public T GetInWorld<T>(Key<T> key) where T : unmanaged
        {
            Value value;
            World.Check(tandem_get_in_world(World.C, World.Handle, (ulong)Id, key.Id, &value));
            return value.Kind == Kind.None ? Get(key) : value.As<T>();
        }

        /// <summary>Whether it is of this type, or of one that inherits from it.</summary>
        public bool IsA(string type)
        {
            int result;
            World.Check(tandem_is_a(World.C, World.Handle, (ulong)Id, type, &result));
            return result != 0;
        }

        public void Remove(Key key) => World.Check(tandem_remove(World.C, World.Handle, (ulong)Id, key.Id));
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

        private void Edit(Key key, uint edit, object place, object? item)
        {
            using var scratch = new Scratch();
            Value at = scratch.Pack(place), value = scratch.Pack(item);
            World.Check(tandem_edit(World.C, World.Handle, (ulong)Id, key.Id, edit, &at, &value));
        }

        private void StoreCopy(ulong property, object value)
        {
            using var scratch = new Scratch();
            Store(property, scratch.Pack(value));
        }
    }
}
