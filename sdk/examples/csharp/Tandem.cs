// <tandem/tandem.h> for C#, which documents each call. Copy this file into a project, beside the library tandem_c.

using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Tandem
{
    public enum Status
    {
        Ok, InvalidArgument, InvalidState, NotFound, AlreadyExists, WrongType, OutOfRange, ReadOnly, LimitExceeded,
        Malformed, Io, Refused, BadHandle = 100, Internal
    }

    public enum Kind : uint
    {
        None, Bool, Int32, UInt32, Int64, UInt64, Float, Double, Vec2, Vec3, Quat, Entity,
        String, Bytes, Struct, List, Map, DVec3
    }

    public enum On
    {
        Connected = 1, Disconnected, Synced, Created, Destroyed, LeftView, OwnerChanged, Changed, Event, Reply, Command
    }

    public enum LogLevel { Debug, Info, Warning, Error }
    public enum Audience : byte { Everyone, Owner, Others, ServerOnly, Nearby, Room }
    public enum ClientState { Disconnected, Connecting, Connected, Resuming }
    public enum Edit : uint { Insert, Assign, Erase }
    public enum Delivery : uint { Reliable, Unreliable }
    public enum To : uint { Everyone, Client, Room, Viewers }

    [StructLayout(LayoutKind.Explicit, Size = 24)]
    public struct Value
    {
        [FieldOffset(0)] public Kind Kind;
        [FieldOffset(4)] public uint Count;
        [FieldOffset(8)] public byte Boolean;
        [FieldOffset(8)] public int Int32;
        [FieldOffset(8)] public uint UInt32;
        [FieldOffset(8)] public long Int64;
        [FieldOffset(8)] public ulong UInt64;
        [FieldOffset(8)] public float Float;
        [FieldOffset(8)] public double Double;
        [FieldOffset(8)] public ulong Entity;
        [FieldOffset(8)] public IntPtr Text;
        [FieldOffset(8)] public IntPtr Items;
        [FieldOffset(8)] public float X;
        [FieldOffset(12)] public float Y;
        [FieldOffset(16)] public float Z;
        [FieldOffset(20)] public float W;
    }

    public struct Field
    {
        public IntPtr Name;
        public Value Value;
    }

    public struct PropertyInfo
    {
        public IntPtr Name, Room;
        public double Precision, Wrap;
        public Value DefaultValue;
        public byte Kind, Element, Key, Bits, KeyBits;
        public Audience Audience;
        public byte OwnerWrites, Transient;
    }

    public struct ServerOptions
    {
        public ulong Network;
        public IntPtr Key, TicketKey;
        public int TickRate;
        public uint MaxClients;
        public int TimeoutMs, ResumeGraceMs;
    }

    public struct ClientOptions
    {
        public ulong Network;
        public IntPtr ServerKey;
        public int ConnectTimeoutMs, TimeoutMs, ResumeGraceMs;
    }

    public struct ClientInfo
    {
        public ClientState State;
        public int Synced;
        public uint Id;
        public int TickRate;
        public ulong ServerTick;
        public double RoundTripSeconds, Loss;
    }

    public struct Notice
    {
        public On Type;
        public int Code;
        public uint Client, FieldCount;
        public ulong Entity, Number;
        public IntPtr Text, Fields;
        public Value Value, Old;
    }

    public struct EntityInfo
    {
        public IntPtr Type;
        public uint Owner;
    }

    public struct Message
    {
        public IntPtr Name, Fields;
        public uint FieldCount;
        public Delivery Delivery;
    }

    // Keep a reference to a delegate for as long as Tandem may call it, and let no exception leave it.
    // Unity's IL2CPP also needs its method to be static and marked [AOT.MonoPInvokeCallback]; `user` carries the state.
    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate void LogCallback(IntPtr user, LogLevel level, IntPtr line);
    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate void CommandHandler(IntPtr user, ref Notice command);
    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    public delegate int WriteCheck(IntPtr user, ulong entity, ref Value value);

    /// <summary>Holds an array of structs, or a string as UTF-8, in place so that a call can point to it.</summary>
    public sealed class Pinned : IDisposable
    {
        private GCHandle handle;

        public Pinned(Array items) { handle = GCHandle.Alloc(items, GCHandleType.Pinned); }
        public Pinned(string text) : this(Encoding.UTF8.GetBytes(text + "\0")) { }
        public static implicit operator IntPtr(Pinned pinned) => pinned.handle.AddrOfPinnedObject();
        public void Dispose() { if (handle.IsAllocated) handle.Free(); }
    }

    public static class Native
    {
        public const uint AbiVersion = 1;
#if UNITY_IOS && !UNITY_EDITOR
        private const string Library = "__Internal";  // iOS links a plug-in into the program.
#else
        private const string Library = "tandem_c";
#endif
        private const CallingConvention C = CallingConvention.Cdecl;
        private const UnmanagedType Utf8 = UnmanagedType.LPUTF8Str;

        /// <summary>Copies a string that Tandem points to.</summary>
        public static string Text(IntPtr text) => Marshal.PtrToStringUTF8(text);

        /// <summary>Copies one of the notices, fields or values that Tandem points to.</summary>
        public static T At<T>(IntPtr first, int index) where T : struct =>
            Marshal.PtrToStructure<T>(first + index * Marshal.SizeOf<T>());

        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr tandem_open(uint abiVersion);
        [DllImport(Library, CallingConvention = C)]
        public static extern void tandem_close(IntPtr context);
        [DllImport(Library, CallingConvention = C)]
        public static extern IntPtr tandem_last_error(IntPtr context);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_release(IntPtr context, ulong handle);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_set_log(IntPtr context, LogCallback callback, IntPtr user);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_schema_create(IntPtr context, out ulong schema);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_schema_add(IntPtr context, ulong schema, ref PropertyInfo info,
            out ulong property);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_schema_find(IntPtr context, ulong schema, [MarshalAs(Utf8)] string name,
            out ulong property);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_schema_list(IntPtr context, ulong schema, [Out] ulong[] properties,
            UIntPtr capacity, out UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_schema_describe(IntPtr context, ulong schema, ulong property,
            out PropertyInfo info);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_network_create(IntPtr context, uint latencyMs, double loss,
            out ulong network);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_network_advance(IntPtr context, ulong network, uint milliseconds);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_server_create(IntPtr context, ulong schema, ref ServerOptions options,
            out ulong server);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_server_listen(IntPtr context, ulong server, [MarshalAs(Utf8)] string address,
            out ushort port);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_server_tick(IntPtr context, ulong server);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_server_disconnect(IntPtr context, ulong server, uint client, ushort code,
            [MarshalAs(Utf8)] string text);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_server_see_everywhere(IntPtr context, ulong server, uint client,
            int everywhere);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_server_watch(IntPtr context, ulong server, uint client, ulong centre,
            float radius, out ulong watch);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_server_unwatch(IntPtr context, ulong server, ulong watch);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_server_join(IntPtr context, ulong server, uint client, ulong room);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_server_leave(IntPtr context, ulong server, uint client, ulong room);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_server_place(IntPtr context, ulong server, ulong entity, ulong room);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_client_create(IntPtr context, ulong schema, ref ClientOptions options,
            out ulong client);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_client_connect(IntPtr context, ulong client,
            [MarshalAs(Utf8)] string address, [MarshalAs(Utf8)] string ticket);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_client_disconnect(IntPtr context, ulong client);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_client_describe(IntPtr context, ulong client, out ClientInfo info);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_poll(IntPtr context, ulong host, out IntPtr notices, out UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_observe(IntPtr context, ulong host, ulong property);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_create(IntPtr context, ulong host, [MarshalAs(Utf8)] string type,
            Field[] fields, UIntPtr fieldCount, out ulong entity);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_destroy(IntPtr context, ulong host, ulong entity);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_describe(IntPtr context, ulong host, ulong entity, out EntityInfo info);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_set_owner(IntPtr context, ulong host, ulong entity, uint owner);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_list(IntPtr context, ulong host, [MarshalAs(Utf8)] string type,
            ulong property, [Out] ulong[] entities, UIntPtr capacity, out UIntPtr count);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_get(IntPtr context, ulong host, ulong entity, ulong property,
            out Value value);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_set(IntPtr context, ulong host, ulong entity, ulong property,
            ref Value value);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_remove(IntPtr context, ulong host, ulong entity, ulong property);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_edit(IntPtr context, ulong host, ulong entity, ulong property, Edit edit,
            ref Value place, ref Value value);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_read(IntPtr context, ulong host, ulong property, Kind kind, ulong[] entities,
            UIntPtr count, IntPtr values, [Out] byte[] found);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_write(IntPtr context, ulong host, ulong property, Kind kind,
            ulong[] entities, UIntPtr count, IntPtr values);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_interpolate(IntPtr context, ulong client, ulong property, double teleport);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_read_interpolated(IntPtr context, ulong client, ulong property, Kind kind,
            ulong[] entities, UIntPtr count, IntPtr values, [Out] byte[] found);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_client_send(IntPtr context, ulong client, ref Message command, ulong target);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_client_ask(IntPtr context, ulong client, ref Message command, ulong target,
            ulong question);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_client_subscribe(IntPtr context, ulong client,
            [MarshalAs(Utf8)] string name);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_server_send(IntPtr context, ulong server, ref Message @event, To to,
            ulong whom);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_server_handle(IntPtr context, ulong server, [MarshalAs(Utf8)] string name,
            int open, CommandHandler handler, IntPtr user);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_reply(IntPtr context, Field[] fields, UIntPtr fieldCount);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_refuse(IntPtr context, [MarshalAs(Utf8)] string text);
        [DllImport(Library, CallingConvention = C)]
        public static extern Status tandem_server_check_writes(IntPtr context, ulong server, ulong property,
            WriteCheck check, IntPtr user);
    }
}
