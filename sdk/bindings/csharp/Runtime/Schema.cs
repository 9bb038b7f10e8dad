#nullable enable
using System;
using static Tandem.Native;

namespace Tandem
{
    public enum Audience : byte { Everyone, Owner, Others, ServerOnly, Nearby }

    /// <summary>A property whose values are of type T.</summary>
    public readonly struct Key<T>
    {
        internal Key(ulong id) => Id = id;

        internal ulong Id { get; }
    }

    public sealed unsafe class Schema : Resource
    {
        public Schema(Context context) : base(context) => Make(null, (_, _, made) => tandem_schema_create(C, made));

        public Key<T> Add<T>(string name, T? initial = default, double precision = 0, double wrap = 0,
            Audience audience = Audience.Everyone, bool ownerWrites = false)
        {
            using var scratch = new Scratch();
            var info = new PropertyInfo { Name = scratch.Text(name), Precision = precision, Wrap = wrap, Audience = audience };
            info.Kind = (byte)Value.Supported<T>();
            info.Default = scratch.Pack((object?)initial);
            info.OwnerWrites = (byte)(ownerWrites ? 1 : 0);
            ulong id;
            Check(tandem_schema_add(C, Handle, &info, &id));
            return new Key<T>(id);
        }

        public void AddType(string name, string? parent = null, Fields? defaults = null)
        {
            using var scratch = new Scratch();
            var info = new TypeInfo { Name = scratch.Text(name), Parent = scratch.Text(parent), Defaults = scratch.Pack(defaults) };
            info.Count = (uint)Scratch.Count(defaults);
            Check(tandem_schema_add_type(C, Handle, &info));
        }
    }
}
