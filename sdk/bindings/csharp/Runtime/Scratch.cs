#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.Numerics;
using System.Runtime.InteropServices;
using System.Text;

namespace Tandem
{
    /// <summary>Copies arguments into native memory, for the length of one call.</summary>
    internal sealed unsafe class Scratch : IDisposable
    {
        private readonly List<IntPtr> blocks = new();

        public void Dispose() => blocks.ForEach(Marshal.FreeHGlobal);

        internal byte* Text(string? text) => text == null ? null : Copy(Encoding.UTF8.GetBytes(text));

        internal Field* Pack(Fields? fields)
        {
            if (fields == null) return null;
            var packed = (Field*)Allocate(fields.Count * sizeof(Field));
            int i = 0;
            foreach (var (name, value) in fields) packed[i++] = new Field { Name = Text(name), Value = Pack(value) };
            return packed;
        }

        internal Message Pack(string name, Fields? fields, Delivery delivery) =>
            new() { Name = Text(name), Fields = Pack(fields), Count = (uint)Count(fields), Delivery = delivery };

        internal Value Pack(object? value) => value switch
        {
            null => default,
            bool plain => Value.Of(plain),
            int plain => Value.Of(plain),
            uint plain => Value.Of(plain),
            long plain => Value.Of(plain),
            ulong plain => Value.Of(plain),
            float plain => Value.Of(plain),
            double plain => Value.Of(plain),
            Vector2 plain => Value.Of(plain),
            Vector3 plain => Value.Of(plain),
            Quaternion plain => Value.Of(plain),
            EntityId plain => Value.Of(plain),
            Entity entity => Value.Of(entity.Id),
            string text => Value.Pointing(Kind.String, Text(text), Encoding.UTF8.GetByteCount(text)),
            byte[] bytes => Value.Pointing(Kind.Bytes, Copy(bytes), bytes.Length),
            IDictionary map => Pack(Kind.Map, map.Count, KeysAndValues(map)),
            IList list => Pack(Kind.List, list.Count, list),
            _ => throw new TandemException(Error.WrongType, $"Tandem has no values of type {value.GetType()}"),
        };

        internal static nuint Count(Fields? fields) => (nuint)(fields?.Count ?? 0);

        internal static string Unpack(byte* text) => Marshal.PtrToStringUTF8((IntPtr)text) ?? "";

        internal static Fields Unpack(Field* fields, nuint count)
        {
            var result = new Fields();
            for (nuint i = 0; i < count; i++) result[Unpack(fields[i].Name)] = fields[i].Value.ToObject();
            return result;
        }

        internal byte* Copy(byte[] bytes)
        {
            byte* copy = Allocate(bytes.Length + 1);
            bytes.CopyTo(new Span<byte>(copy, bytes.Length));
            copy[bytes.Length] = 0;
            return copy;
        }

        private Value Pack(Kind kind, int count, IList items)
        {
            var packed = (Value*)Allocate(items.Count * sizeof(Value));
            for (int i = 0; i < items.Count; i++) packed[i] = Pack(items[i]);
            return Value.Pointing(kind, packed, count);
        }

        private static List<object?> KeysAndValues(IDictionary map)
        {
            var items = new List<object?>();
            foreach (DictionaryEntry entry in map) items.AddRange(new[] { entry.Key, entry.Value });
            return items;
        }

        private byte* Allocate(int size)
        {
            blocks.Add(Marshal.AllocHGlobal(size));
            return (byte*)blocks[^1];
        }
    }
}
