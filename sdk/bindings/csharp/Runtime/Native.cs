#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Tandem
{
    internal unsafe delegate void Callback(void* argument);

    /// <summary>IL2CPP knows this attribute by its name alone.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) => Type = type;

        public Type Type { get; }
    }

    /// <summary>The calls of tandem.h, which documents them.</summary>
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
        private static readonly Entry restoreEntry = EnterRestore;
        private static readonly PredicateEntry predicateEntry = EnterPredicate;
        private static readonly CheckEntry checkEntry = EnterCheck;
        private static readonly LogEntry logEntry = EnterLog;
        internal static readonly IntPtr RestoreTrampoline = Marshal.GetFunctionPointerForDelegate(restoreEntry);
        internal static readonly IntPtr PredicateTrampoline = Marshal.GetFunctionPointerForDelegate(predicateEntry);
        internal static readonly IntPtr CheckTrampoline = Marshal.GetFunctionPointerForDelegate(checkEntry);
        internal static readonly IntPtr LogTrampoline = Marshal.GetFunctionPointerForDelegate(logEntry);
        internal static readonly IntPtr Trampoline = Marshal.GetFunctionPointerForDelegate(entry);
        internal static readonly IntPtr AfterStepTrampoline = Marshal.GetFunctionPointerForDelegate(afterStepEntry);

        [UnmanagedFunctionPointer(Cdecl)]
        private delegate void Entry(IntPtr user, void* argument);
        [UnmanagedFunctionPointer(Cdecl)]
        private delegate void AfterStepEntry(IntPtr user, EntityId entity, Value* input, nuint count, double seen);
        [UnmanagedFunctionPointer(Cdecl)]
        private delegate int PredicateEntry(IntPtr user, uint client, EntityId entity);
        [UnmanagedFunctionPointer(Cdecl)]
        private delegate int CheckEntry(IntPtr user, EntityId entity, Value* value);
        [UnmanagedFunctionPointer(Cdecl)]
        private delegate void LogEntry(IntPtr user, int level, byte* line);

        [MonoPInvokeCallback(typeof(Entry))]
        private static void Enter(IntPtr user, void* argument) => ((Callback)GCHandle.FromIntPtr(user).Target!)(argument);

        [MonoPInvokeCallback(typeof(AfterStepEntry))]
        private static void EnterAfterStep(IntPtr user, EntityId entity, Value* input, nuint count, double seen)
        {
            var step = new StepInfo { Entity = entity, Input = input, Count = (uint)count, Seconds = seen };
            Enter(user, &step);
        }

        // A simulation's two callbacks share one `user`. Neither has an input, so its count tells them apart.
        [MonoPInvokeCallback(typeof(Entry))]
        private static void EnterRestore(IntPtr user, void* argument)
        {
            StepInfo step = *(StepInfo*)argument;
            step.Count = 1;
            Enter(user, &step);
        }

        [MonoPInvokeCallback(typeof(PredicateEntry))]
        private static int EnterPredicate(IntPtr user, uint client, EntityId entity) =>
            Ask(user, new Question { Client = client, Entity = entity });

        [MonoPInvokeCallback(typeof(CheckEntry))]
        private static int EnterCheck(IntPtr user, EntityId entity, Value* value) =>
            Ask(user, new Question { Entity = entity, Value = value });

        [MonoPInvokeCallback(typeof(LogEntry))]
        private static void EnterLog(IntPtr user, int level, byte* line) => Ask(user, new Question { Level = level, Line = line });

        // A callback that throws leaves the answer at no.
        private static int Ask(IntPtr user, Question question)
        {
            Enter(user, &question);
            return question.Answer ? 1 : 0;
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

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_set_log(IntPtr context, IntPtr callback, IntPtr user);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_schema_allow_attachment(IntPtr context, ulong schema, ulong position,
            ulong rotation, ulong* parent);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_create_local(IntPtr context, ulong endpoint, [MarshalAs(Utf8)] string? type,
            Field* fields, nuint fieldCount, ulong* entity);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_is_a(IntPtr context, ulong endpoint, ulong entity,
            [MarshalAs(Utf8)] string? type, int* result);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_get_in_world(IntPtr context, ulong endpoint, ulong entity, ulong property,
            Value* value);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_edit(IntPtr context, ulong endpoint, ulong entity, ulong property, uint edit,
            Value* place, Value* value);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_write(IntPtr context, ulong endpoint, ulong property, uint kind,
            ulong* entities, nuint count, void* values);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_defer(IntPtr context, ulong* responder);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_reply_later(IntPtr context, ulong responder, Field* fields, nuint fieldCount);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_refuse_later(IntPtr context, ulong responder, [MarshalAs(Utf8)] string? text);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_limit_rate(IntPtr context, ulong server,
            [MarshalAs(Utf8)] string? name, double perSecond);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_check_writes(IntPtr context, ulong server, ulong property,
            IntPtr check, IntPtr user);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_list_clients(IntPtr context, ulong server, uint* clients,
            nuint capacity, nuint* count);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_set_time_scale(IntPtr context, ulong server, double scale);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_redirect(IntPtr context, ulong server, uint client,
            [MarshalAs(Utf8)] string? address, [MarshalAs(Utf8)] string? ticket);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_close(IntPtr context, ulong server, ushort code,
            [MarshalAs(Utf8)] string? text);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_itemize(IntPtr context, ulong server, int on);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_hold(IntPtr context, ulong server, uint client, int held);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_identify(IntPtr context, ulong server, uint client, ulong* user,
            Value* data);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_set_position(IntPtr context, ulong server, ulong* properties,
            nuint count, uint axes);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_watch_point(IntPtr context, ulong server, uint client, double* centre,
            float radius, ulong* watch);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_move_watch(IntPtr context, ulong server, ulong watch, double* centre);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_spectate(IntPtr context, ulong server, uint spectator, uint player);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_set_visibility(IntPtr context, ulong server, ulong entity, uint to,
            ulong whom, uint visibility);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_set_predicate(IntPtr context, ulong server, IntPtr predicate,
            IntPtr user);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_recheck(IntPtr context, ulong server, uint client, ulong entity);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_sees(IntPtr context, ulong server, uint client, ulong entity,
            ulong property, int* result);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_set_budget(IntPtr context, ulong server, uint client,
            uint bytesPerSecond);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_set_send_rate(IntPtr context, ulong server, uint client,
            int snapshotsPerSecond);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_set_type_importance(IntPtr context, ulong server,
            [MarshalAs(Utf8)] string? type, float importance);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_set_importance(IntPtr context, ulong server, ulong entity,
            float importance);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_set_interval(IntPtr context, ulong server,
            [MarshalAs(Utf8)] string? type, uint ticks);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_set_interval_beyond(IntPtr context, ulong server, float distance,
            uint ticks);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_server_link(IntPtr context, ulong server, ulong* entities, nuint count);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_view_moment(IntPtr context, ulong view, double* moment);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_simulation_create(IntPtr context, ulong schema, SimulationInfo* info,
            ulong* simulation);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_step_spawn(IntPtr context, ulong world, [MarshalAs(Utf8)] string? type,
            ulong source, ulong* entity);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_step_attach(IntPtr context, ulong world, ulong rider, ulong parent);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_step_once(IntPtr context, ulong world, [MarshalAs(Utf8)] string? effect,
            ulong entity, int* isFirst);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_prediction_choose(IntPtr context, ulong prediction, IntPtr predicate,
            IntPtr user);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_simulator_create(IntPtr context, ulong server, ulong simulation,
            ulong* simulator);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_simulator_step(IntPtr context, ulong simulator);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_simulator_restore(IntPtr context, ulong simulator);

        [DllImport(Library, CallingConvention = Cdecl)]
        internal static extern int tandem_replay_open_recorder(IntPtr context, ulong replay, ulong recorder);
    }
}
