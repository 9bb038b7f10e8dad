#nullable enable
using System.Collections.Generic;
using static Tandem.Native;

namespace Tandem
{
    public enum Audience : byte { Everyone, Owner, Others, ServerOnly, Nearby, Room }

    /// <summary>A property whose values are of type T.</summary>
    public readonly struct Key<T>
    {
        internal Key(ulong id) => Id = id;

        internal ulong Id { get; }

        public static implicit operator Key(Key<T> key) => new(key.Id);
    }

    /// <summary>A property of any type. The default is none.</summary>
    public readonly struct Key
    {
        internal Key(ulong id) => Id = id;

        internal ulong Id { get; }
    }

    public sealed unsafe class Schema : Resource
    {
        public Schema(Context context) : base(context) => Make(null, (_, _, made) => tandem_schema_create(C, made));

        /// <summary>With Audience.Room, `room` names the ulong property that holds an entity's room.</summary>
        public Key<T> Add<T>(string name, T? initial = default, double precision = 0, double wrap = 0,
            Audience audience = Audience.Everyone, bool ownerWrites = false, string? room = null)
        {
            using var scratch = new Scratch();
            var info = new PropertyInfo { Kind = (byte)Value.Supported<T>(), Room = scratch.Text(room), Wrap = wrap };
            // With none, a quaternion's default is the identity and not zero.
            if (!EqualityComparer<T?>.Default.Equals(initial, default)) info.Default = scratch.Pack((object?)initial);
            info.OwnerWrites = (byte)(ownerWrites ? 1 : 0);
            return new(Add(name, info, precision, audience));
        }

        public Key<List<T>> AddList<T>(string name, double precision = 0, Audience audience = Audience.Everyone) =>
            new(Add(name, new PropertyInfo { Kind = (byte)Kind.List, Element = (byte)Value.Supported<T>() }, precision, audience));

        public Key<Dictionary<TKey, T>> AddMap<TKey, T>(string name, double precision = 0, Audience audience = Audience.Everyone)
            where TKey : notnull
        {
            var info = new PropertyInfo { Kind = (byte)Kind.Map, Key = (byte)Value.Supported<TKey>(), Element = (byte)Value.Supported<T>() };
            return new(Add(name, info, precision, audience));
        }

        /// <summary>Lets entities ride on one another. Gives the property that names an entity's parent.</summary>
        public Key<EntityId> AllowAttachment(Key position, Key rotation = default)
        {
            ulong parent;
            Check(tandem_schema_allow_attachment(C, Handle, position.Id, rotation.Id, &parent));
            return new(parent);
        }

        public void AddType(string name, string? parent = null, Fields? defaults = null)
        {
            using var scratch = new Scratch();
            var info = new TypeInfo { Name = scratch.Text(name), Parent = scratch.Text(parent), Defaults = scratch.Pack(defaults) };
            info.Count = (uint)Scratch.Count(defaults);
            Check(tandem_schema_add_type(C, Handle, &info));
        }

        private ulong Add(string name, PropertyInfo info, double precision, Audience audience)
        {
            using var scratch = new Scratch();
            info.Name = scratch.Text(name);
            (info.Precision, info.Audience) = (precision, audience);
            ulong id;
            Check(tandem_schema_add(C, Handle, &info, &id));
            return id;
        }
    }
}
