#nullable enable
using System;
using System.Collections.Generic;
using System.Numerics;
using System.Runtime.InteropServices;
using System.Text;

namespace Tandem
{
    internal enum Kind : uint
    {
        None, Bool, Int32, UInt32, Int64, UInt64, Float, Double, Vec2, Vec3, Quat, Entity, String, Bytes, Struct, List, Map, DVec3,
    }

    /// <summary>Names an entity on every machine. The default is none.</summary>
    public enum EntityId : ulong { None }

    /// <summary>A message's body, options or statistics, by name.</summary>
    public sealed class Fields : Dictionary<string, object?> { }

    internal static class KindOf<T>
    {
        internal static readonly Kind Kind = (Kind)(Array.IndexOf(Value.Types, typeof(T)) + 1);
    }

    /// <summary>One field of an input: a bool, number, vector, quaternion or entity.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct Value
    {
        // In the order of Kind.
        internal static readonly Type[] Types =
        {
            typeof(bool), typeof(int), typeof(uint), typeof(long), typeof(ulong), typeof(float), typeof(double),
            typeof(Vector2), typeof(Vector3), typeof(Quaternion), typeof(EntityId), typeof(string), typeof(byte[]),
        };

        internal Kind Kind;
        private int count;
        private fixed ulong data[2];

        public static implicit operator Value(bool value) => Of(value);
        public static implicit operator Value(int value) => Of(value);
        public static implicit operator Value(float value) => Of(value);
        public static implicit operator Value(Vector2 value) => Of(value);
        public static implicit operator Value(Vector3 value) => Of(value);

        public static Value Of<T>(T value) where T : unmanaged
        {
            var result = new Value { Kind = Supported<T>() };
            *(T*)result.data = value;
            return result;
        }

        public T As<T>() where T : unmanaged
        {
            if (Kind != Supported<T>()) throw new TandemException(Error.WrongType, $"the value is {Kind}, not {typeof(T)}");
            Value copy = this;
            return *(T*)copy.data;
        }

        internal static Kind Supported<T>() => KindOf<T>.Kind != Kind.None
            ? KindOf<T>.Kind
            : throw new TandemException(Error.WrongType, $"Tandem has no values of type {typeof(T)}");

        internal static Value Pointing(Kind kind, void* target, int count)
        {
            var result = new Value { Kind = kind, count = count };
            *(void**)result.data = target;
            return result;
        }

        internal object? ToObject()
        {
            Value copy = this;
            void* target = *(void**)copy.data;
            var items = (Value*)target;
            switch (Kind)
            {
                case Kind.List:
                    var list = new List<object?>(count);
                    for (int i = 0; i < count; i++) list.Add(items[i].ToObject());
                    return list;
                case Kind.Map:
                    var map = new Dictionary<object, object?>(count);
                    for (int i = 0; i < count; i++) map[items[2 * i].ToObject()!] = items[2 * i + 1].ToObject();
                    return map;
            }
            return Kind switch
            {
                Kind.Bool => As<bool>(),
                Kind.Int32 => As<int>(),
                Kind.UInt32 => As<uint>(),
                Kind.Int64 => As<long>(),
                Kind.UInt64 => As<ulong>(),
                Kind.Float => As<float>(),
                Kind.Double => As<double>(),
                Kind.Vec2 => As<Vector2>(),
                Kind.Vec3 => As<Vector3>(),
                Kind.Quat => As<Quaternion>(),
                Kind.Entity => As<EntityId>(),
                Kind.String => Encoding.UTF8.GetString(new ReadOnlySpan<byte>(target, count)),
                Kind.Bytes or Kind.Struct => new ReadOnlySpan<byte>(target, count).ToArray(),
                Kind.DVec3 => new ReadOnlySpan<double>(target, 3).ToArray(),
                _ => null,
            };
        }
    }
}
