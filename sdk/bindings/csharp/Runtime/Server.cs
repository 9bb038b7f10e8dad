#nullable enable
using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using static Tandem.Native;

namespace Tandem
{
    /// <summary>Whom an event is for. The default is everyone.</summary>
    public readonly struct To
    {
        private To(uint kind, ulong whom) => (Kind, Whom) = (kind, whom);

        public static To Everyone => default;
        internal uint Kind { get; }
        internal ulong Whom { get; }

        public static To Client(uint client) => new(1, client);
        public static To Room(ulong room) => new(2, room);
        public static To ViewersOf(EntityId entity) => new(3, (ulong)entity);
    }

    /// <summary>Gives the reply, or null for an empty one. Throw a RefusalException to refuse.</summary>
    public delegate Fields? CommandHandler(uint client, Fields fields, EntityId target);
    public delegate Task<Fields?> AsyncCommandHandler(uint client, Fields fields, EntityId target);

    /// <summary>Refuses a command. The client is told the message.</summary>
    public sealed class RefusalException : Exception
    {
        public RefusalException(string message) : base(message) { }
    }

    public sealed unsafe class Server : PolledWorld
    {
        private readonly List<(ulong Responder, Task<Fields?> Reply)> deferred = new();

        /// <summary>The options are the numbers of C++'s ServerOptions. With a ticket key, only tickets admit.</summary>
        public Server(Schema schema, MemoryNetwork? network = null, string? key = null, string? ticketKey = null,
            Fields? options = null) : base(schema.Context) =>
            Make(options, (more, count, made) =>
            {
                using var scratch = new Scratch();
                var basic = new ServerOptions { Network = network?.Handle ?? 0, Key = scratch.Text(key), TicketKey = scratch.Text(ticketKey) };
                return tandem_server_create_with(C, schema.Handle, &basic, more, count, made);
            });

        /// <summary>With the client, and its ticket's user.</summary>
        public event Action<uint, ulong>? Connected;
        /// <summary>With the client, and the reason's code and text.</summary>
        public event Action<uint, int, string>? Disconnected;
        /// <summary>After Screen, a client and its user wait for Accept or Reject.</summary>
        public event Action<uint, ulong>? Applied;

        public Interest Interest => new(this);
        public Pacing Pacing => new(this);

        public uint[] Clients
        {
            get
            {
                nuint count;
                Check(tandem_server_list_clients(C, Handle, null, 0, &count));
                var clients = new uint[count];
                fixed (uint* first = clients) Check(tandem_server_list_clients(C, Handle, first, count, &count));
                return clients;
            }
        }

        public string PublicKey
        {
            get
            {
                byte* key;
                Check(tandem_server_public_key(C, Handle, &key));
                return Scratch.Unpack(key);
            }
        }

        /// <summary>Takes HOST:PORT, and gives the port. Port 0 picks a free one.</summary>
        public ushort Listen(string address)
        {
            ushort port;
            Check(tandem_server_listen(C, Handle, address, &port));
            return port;
        }

        /// <summary>Ends the tick and sends what changed.</summary>
        public void Tick()
        {
            for (int i = deferred.Count - 1; i >= 0; i--)
            {
                if (deferred[i].Reply.IsCompleted) AnswerDeferred(i);
            }
            Check(tandem_server_tick(C, Handle));
            Context.Rethrow();
        }

        /// <summary>From 0, a pause, to 100.</summary>
        public void SetTimeScale(double scale) => Check(tandem_server_set_time_scale(C, Handle, scale));
        /// <summary>Ends every session, and stops listening.</summary>
        public void Close(string text, ushort code = 2) => Check(tandem_server_close(C, Handle, code, text));

        public Entity Create(string type, Fields? fields = null)
        {
            using var scratch = new Scratch();
            ulong id;
            Check(tandem_create(C, Handle, type, scratch.Pack(fields), Scratch.Count(fields), &id));
            return this[(EntityId)id];
        }

        public void Send(To to, string name, Fields? fields = null, Delivery delivery = default)
        {
            using var scratch = new Scratch();
            Message message = scratch.Pack(name, fields, delivery);
            Check(tandem_server_send(C, Handle, &message, to.Kind, to.Whom));
        }

        /// <summary>The sender must own a command's target, or only see it if `open`. `perSecond` limits each client.</summary>
        public void OnCommand(string name, CommandHandler handler, bool open = false, double perSecond = 0) =>
            OnCommandAsync(name, (client, fields, target) => Task.FromResult(handler(client, fields, target)), open, perSecond);

        /// <summary>The same, but the reply leaves with the first Tick after the task has ended, on whatever thread.</summary>
        public void OnCommandAsync(string name, AsyncCommandHandler handler, bool open = false, double perSecond = 0)
        {
            Check(tandem_server_limit_rate(C, Handle, name, perSecond));
            Check(tandem_server_handle(C, Handle, name, open ? 1 : 0, Trampoline, RegisterOwn(argument =>
            {
                var command = (Notice*)argument;
                ulong responder;
                Check(tandem_defer(C, &responder));
                Task<Fields?> reply;
                try
                {
                    reply = handler(command->Client, command->Body, command->Entity);
                }
                catch (Exception exception)
                {
                    reply = Task.FromException<Fields?>(exception);
                }
                deferred.Add((responder, reply));
                if (reply.IsCompleted) AnswerDeferred(deferred.Count - 1);
            })));
        }

        /// <summary>Decides whether an owner's write to a property stands.</summary>
        public void CheckWrites<T>(Key<T> key, Func<Entity, T, bool> accepts) =>
            Check(tandem_server_check_writes(C, Handle, key.Id, CheckTrampoline, RegisterOwn(argument =>
            {
                var write = (Question*)argument;
                write->Answer = accepts(this[write->Entity], (T)write->Value->ToObject()!);
            })));

        public void Screen(bool on = true) => Check(tandem_server_screen(C, Handle, on ? 1 : 0));
        public void Accept(uint client) => Check(tandem_server_accept(C, Handle, client));
        public void Reject(uint client, string text, ushort code = 16) => Check(tandem_server_reject(C, Handle, client, code, text));
        public void Kick(uint client, string text, ushort code = 3) => Check(tandem_server_disconnect(C, Handle, client, code, text));

        /// <summary>From Connected, keeps the world from a client until a call with `held` false.</summary>
        public void Hold(uint client, bool held = true) => Check(tandem_server_hold(C, Handle, client, held ? 1 : 0));
        /// <summary>Sends the client to another server.</summary>
        public void Redirect(uint client, string address, string? ticket = null) =>
            Check(tandem_server_redirect(C, Handle, client, address, ticket));

        /// <summary>What the client's ticket says.</summary>
        public (ulong User, byte[] Data) Identify(uint client)
        {
            ulong user;
            Value data;
            Check(tandem_server_identify(C, Handle, client, &user, &data));
            return (user, (byte[])data.ToObject()!);
        }

        /// <summary>Has Stats count bytes by property and by type, which slows a tick.</summary>
        public void Itemize(bool on = true) => Check(tandem_server_itemize(C, Handle, on ? 1 : 0));

        private void AnswerDeferred(int index)
        {
            var (responder, task) = deferred[index];
            deferred.RemoveAt(index);
            Context.Guard(_ =>
            {
                try
                {
                    using var scratch = new Scratch();
                    Fields? reply = task.GetAwaiter().GetResult();
                    Check(tandem_reply_later(C, responder, scratch.Pack(reply), Scratch.Count(reply)));
                }
                catch (Exception exception)
                {
                    // What a fault says is not for clients to read.
                    Check(tandem_refuse_later(C, responder, exception is RefusalException ? exception.Message : "the handler failed"));
                    if (exception is not RefusalException) throw;
                }
            }, null);
        }

        private protected override void Dispatch(in Notice notice)
        {
            switch (notice.Type)
            {
                case NoticeType.Connected: Connected?.Invoke(notice.Client, notice.Number); break;
                case NoticeType.Disconnected: Disconnected?.Invoke(notice.Client, notice.Code, Scratch.Unpack(notice.Text)); break;
                case NoticeType.Applicant: Applied?.Invoke(notice.Client, notice.Number); break;
                default: base.Dispatch(notice); break;
            }
        }
    }
}
