#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Tandem
{
    // The structs and calls of <tandem/tandem.h>, which documents them.

    internal enum NoticeType
    {
        Connected = 1, Disconnected, Synced, Created, Destroyed, LeftView, OwnerChanged, Changed, Event, Reply, Command, Applicant,
    }

#pragma warning disable CS0649 // Native code fills these in, and zero is each member's default.
    internal unsafe struct Field
    {
        public byte* Name;
        public Value Value;
    }

    internal unsafe struct Message
    {
        public byte* Name;
        public Field* Fields;
        public uint Count;
        public Delivery Delivery;
    }

    internal unsafe struct PropertyInfo
    {
        public byte* Name, Room;
        public double Precision, Wrap;
        public Value Default;
        public byte Kind, Element, Key, Bits, KeyBits;
        public Audience Audience;
        public byte OwnerWrites, Transient;
    }

    internal unsafe struct TypeInfo
    {
        public byte* Name, Parent;
        public Field* Defaults;
        public uint Count;
        public byte Transient;
    }

    internal unsafe struct ServerOptions
    {
        public ulong Network;
        public byte* Key, TicketKey;
        public int TickRate, MaxClients, TimeoutMs, ResumeGraceMs;
    }

    internal unsafe struct ClientOptions
    {
        public ulong Network;
        public byte* ServerKey;
        public int ConnectTimeoutMs, TimeoutMs, ResumeGraceMs;
    }

    internal struct ClientInfo
    {
        public ClientState State;
        public int Synced;
        public uint Id;
        public int TickRate;
        public ulong ServerTick;
        public double RoundTrip, Loss;
    }

    internal unsafe struct Notice
    {
        public NoticeType Type;
        public int Code;
        public uint Client, Count;
        public EntityId Entity;
        public ulong Number;
        public byte* Text;
        public Field* Fields;
        public Value Value, Old;
        public readonly Fields Body => Scratch.Unpack(Fields, Count);
    }

    internal unsafe struct EntityInfo
    {
        public byte* Type;
        public uint Owner;
    }

    internal unsafe struct Ticket
    {
        public ulong User;
        public byte* ServerKey, Data;
        public uint DataSize, LifetimeSeconds;
    }

    internal struct Teleports
    {
        public double Beyond;
        public ulong Counter;
    }

    internal struct InputField
    {
        public Value Default;
        public byte Bits, IsClick;
    }

    internal unsafe struct StepInfo
    {
        public ulong World, Runner;
        public EntityId Entity;
        public Value* Input;
        public uint Count;
        public double Seconds;
        public ulong Tick;
    }

    internal unsafe struct ControlsInfo
    {
        public byte* Name;
        public InputField* Fields;
        public uint Count;
        public byte WhenMissing, IsBare;
        public IntPtr Step, User;
    }

#pragma warning restore CS0649

    internal unsafe delegate void Callback(void* argument);

    /// <summary>IL2CPP knows this attribute by its name alone.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) => Type = type;

        public Type Type { get; }
    }

    internal static unsafe class Native
    {
#if UNITY_IOS && !UNITY_EDITOR
        private const string Library = "__Internal";
#else
        private const string Library = "tandem_c";
#endif
        private const CallingConvention Cdecl = CallingConvention.Cdecl;
        private const UnmanagedType Utf8 = UnmanagedType.LPUTF8Str;

        // IL2CPP lets native code call only static methods. The fields keep their delegates alive.
        private static readonly Entry entry = Enter;
        private static readonly AfterStepEntry afterStepEntry = EnterAfterStep;
        internal static readonly IntPtr Trampoline = Marshal.GetFunctionPointerForDelegate(entry);
        internal static readonly IntPtr AfterStepTrampoline = Marshal.GetFunctionPointerForDelegate(afterStepEntry);

        [UnmanagedFunctionPointer(Cdecl)]
        private delegate void Entry(IntPtr user, void* argument);
        [UnmanagedFunctionPointer(Cdecl)]
        private delegate void AfterStepEntry(IntPtr user, EntityId entity, Value* input, nuint count, double seen);

        [MonoPInvokeCallback(typeof(Entry))]
        private static void Enter(IntPtr user, void* argument) => ((Callback)GCHandle.FromIntPtr(user).Target!)(argument);

        [MonoPInvokeCallback(typeof(AfterStepEntry))]
        private static void EnterAfterStep(IntPtr user, EntityId entity, Value* input, nuint count, double seen)
        {
            var step = new StepInfo { Entity = entity, Input = input, Count = (uint)count, Seconds = seen };
            Enter(user, &step);
        }

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern IntPtr tandem_open(uint abiVersion);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern void tandem_close(IntPtr context);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern byte* tandem_last_error(IntPtr context);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_release(IntPtr context, ulong handle);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_stats(IntPtr context, ulong handle, uint client, Field** fields,
            nuint* count);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_schema_create(IntPtr context, ulong* schema);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_schema_add(IntPtr context, ulong schema, PropertyInfo* info, ulong* property);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_schema_find(IntPtr context, ulong schema, [MarshalAs(Utf8)] string? name,
            ulong* property);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_schema_describe(IntPtr context, ulong schema, ulong property,
            PropertyInfo* info);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_schema_add_type(IntPtr context, ulong schema, TypeInfo* info);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_network_create(IntPtr context, uint latencyMs, double loss, ulong* network);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_network_advance(IntPtr context, ulong network, uint milliseconds);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_create_with(IntPtr context, ulong schema, ServerOptions* options,
            Field* more, nuint moreCount, ulong* server);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_listen(IntPtr context, ulong server, [MarshalAs(Utf8)] string? address,
            ushort* port);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_tick(IntPtr context, ulong server);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_disconnect(IntPtr context, ulong server, uint client, ushort code,
            [MarshalAs(Utf8)] string? text);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_see_everywhere(IntPtr context, ulong server, uint client,
            int everywhere);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_watch(IntPtr context, ulong server, uint client, ulong centre,
            float radius, ulong* watch);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_unwatch(IntPtr context, ulong server, ulong watch);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_join(IntPtr context, ulong server, uint client, ulong room);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_leave(IntPtr context, ulong server, uint client, ulong room);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_place(IntPtr context, ulong server, ulong entity, ulong room);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_client_create_with(IntPtr context, ulong schema, ClientOptions* options,
            Field* more, nuint moreCount, ulong* client);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_client_simulate(IntPtr context, ulong client, uint latencyMs, uint jitterMs,
            double loss);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_client_connect(IntPtr context, ulong client,
            [MarshalAs(Utf8)] string? address, [MarshalAs(Utf8)] string? ticket);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_client_disconnect(IntPtr context, ulong client);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_client_describe(IntPtr context, ulong client, ClientInfo* info);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_poll(IntPtr context, ulong endpoint, Notice** notices, nuint* count);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_observe(IntPtr context, ulong endpoint, ulong property);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_create(IntPtr context, ulong endpoint, [MarshalAs(Utf8)] string? type,
            Field* fields, nuint fieldCount, ulong* entity);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_destroy(IntPtr context, ulong endpoint, ulong entity);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_describe(IntPtr context, ulong endpoint, ulong entity, EntityInfo* info);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_set_owner(IntPtr context, ulong endpoint, ulong entity, uint owner);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_list(IntPtr context, ulong endpoint, [MarshalAs(Utf8)] string? type,
            ulong property, ulong* entities, nuint capacity, nuint* count);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_get(IntPtr context, ulong endpoint, ulong entity, ulong property,
            Value* value);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_set(IntPtr context, ulong endpoint, ulong entity, ulong property,
            Value* value);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_remove(IntPtr context, ulong endpoint, ulong entity, ulong property);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_read(IntPtr context, ulong endpoint, ulong property, uint kind,
            ulong* entities, nuint count, void* values, byte* found);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_client_send(IntPtr context, ulong client, Message* command, ulong target);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_client_ask(IntPtr context, ulong client, Message* command, ulong target,
            ulong question);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_client_subscribe(IntPtr context, ulong client,
            [MarshalAs(Utf8)] string? name);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_send(IntPtr context, ulong server, Message* message, uint to,
            ulong whom);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_handle(IntPtr context, ulong server, [MarshalAs(Utf8)] string? name,
            int open, IntPtr handler, IntPtr user);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_reply(IntPtr context, Field* fields, nuint fieldCount);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_refuse(IntPtr context, [MarshalAs(Utf8)] string? text);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_view_create(IntPtr context, ulong endpoint, Field* options, nuint optionCount,
            ulong* view);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_view_add(IntPtr context, ulong view, ulong property, Teleports* teleports);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_view_add_prediction(IntPtr context, ulong view, ulong prediction);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_controls_create(IntPtr context, ulong schema, ControlsInfo* info,
            ulong* controls);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_prediction_create(IntPtr context, ulong client, ulong controls,
            Field* options, nuint optionCount, ulong* prediction);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_prediction_smooth(IntPtr context, ulong prediction, ulong property,
            Teleports* teleports);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_prediction_update(IntPtr context, ulong prediction, Value* input,
            nuint inputCount, ulong view, ulong* steered);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_inputs_create(IntPtr context, ulong server, ulong controls, Field* options,
            nuint optionCount, ulong* inputs);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_inputs_give(IntPtr context, ulong inputs, ulong entity, uint client);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_inputs_take(IntPtr context, ulong inputs, ulong entity);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_inputs_apply(IntPtr context, ulong inputs, IntPtr afterStep, IntPtr user);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_rewind_create(IntPtr context, ulong server, Field* options, nuint optionCount,
            ulong* rewind);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_rewind_add(IntPtr context, ulong rewind, ulong property,
            Teleports* teleports);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_rewind_to(IntPtr context, ulong rewind, uint client, double moment);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_recorder_create(IntPtr context, ulong endpoint,
            [MarshalAs(Utf8)] string? path, Field* options, nuint optionCount, ulong* recorder);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_recorder_close(IntPtr context, ulong recorder);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_replay_create(IntPtr context, ulong schema, Field* options, nuint optionCount,
            ulong* replay);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_replay_open(IntPtr context, ulong replay, [MarshalAs(Utf8)] string? path);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_replay_advance(IntPtr context, ulong replay, double seconds);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_replay_seek(IntPtr context, ulong replay, ulong tick);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_key_generate(IntPtr context, uint use, byte** secretKey, byte** publicKey);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_public_key(IntPtr context, ulong server, byte** publicKey);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_ticket_mint(IntPtr context, [MarshalAs(Utf8)] string? secretKey,
            Ticket* ticket, byte** text);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_screen(IntPtr context, ulong server, int on);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_accept(IntPtr context, ulong server, uint client);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_reject(IntPtr context, ulong server, uint client, ushort code,
            [MarshalAs(Utf8)] string? text);
    }
}
