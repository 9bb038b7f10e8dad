#nullable enable
using System;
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

    /// <summary>Refuses a command. The client is told the message.</summary>
    public sealed class RefusalException : Exception
    {
        public RefusalException(string message) : base(message) { }
    }

    public sealed unsafe class Server : PolledWorld
    {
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
        public void Tick() => Check(tandem_server_tick(C, Handle));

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

        /// <summary>The sender must own a command's target, or only see it if `open`.</summary>
        public void OnCommand(string name, CommandHandler handler, bool open = false) =>
            Check(tandem_server_handle(C, Handle, name, open ? 1 : 0, Trampoline, Context.Register(argument =>
            {
                var command = (Notice*)argument;
                try
                {
                    using var scratch = new Scratch();
                    Fields? reply = handler(command->Client, command->Body, command->Entity);
                    Check(tandem_reply(C, scratch.Pack(reply), Scratch.Count(reply)));
                }
                catch (Exception exception)
                {
                    // What a fault says is not for clients to read.
                    Check(tandem_refuse(C, exception is RefusalException ? exception.Message : "the handler failed"));
                    if (exception is not RefusalException) throw;
                }
            })));

        public void Screen(bool on = true) => Check(tandem_server_screen(C, Handle, on ? 1 : 0));
        public void Accept(uint client) => Check(tandem_server_accept(C, Handle, client));
        public void Reject(uint client, string text, ushort code = 16) => Check(tandem_server_reject(C, Handle, client, code, text));
        public void Kick(uint client, string text, ushort code = 3) => Check(tandem_server_disconnect(C, Handle, client, code, text));

        /// <summary>From the game's first watch on, a client sees only what is within its own.</summary>
        public ulong Watch(uint client, EntityId centre, float radius)
        {
            ulong watch;
            Check(tandem_server_watch(C, Handle, client, (ulong)centre, radius, &watch));
            return watch;
        }

        public void Unwatch(ulong watch) => Check(tandem_server_unwatch(C, Handle, watch));
        /// <summary>Client 0 stands for all that have no such setting.</summary>
        public void SeeEverywhere(uint client, bool on) => Check(tandem_server_see_everywhere(C, Handle, client, on ? 1 : 0));
        public void Join(uint client, ulong room) => Check(tandem_server_join(C, Handle, client, room));
        public void Leave(uint client, ulong room) => Check(tandem_server_leave(C, Handle, client, room));
        /// <summary>Confines the entity to the members of a room. Room 0 frees it.</summary>
        public void Place(EntityId entity, ulong room) => Check(tandem_server_place(C, Handle, (ulong)entity, room));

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
