#nullable enable
using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using static Tandem.Native;

namespace Tandem
{
    public enum ClientState { Disconnected, Connecting, Connected, Resuming }

    public sealed unsafe class Client : PolledWorld
    {
        private readonly Dictionary<ulong, TaskCompletionSource<Fields>> questions = new();
        private ulong asked;

        /// <summary>With no schema it adopts the server's. The options are the numbers of C++'s ClientOptions.</summary>
        public Client(Context context, Schema? schema = null, MemoryNetwork? network = null, string? serverKey = null,
            Fields? options = null) : base(context)
        {
            Make(options, (more, count, made) =>
            {
                using var scratch = new Scratch();
                var basic = new ClientOptions { Network = network?.Handle ?? 0, ServerKey = scratch.Text(serverKey) };
                return tandem_client_create_with(C, schema?.Handle ?? 0, &basic, more, count, made);
            });
            context.Closing += Dispose;
        }

        /// <summary>Its first full view has arrived.</summary>
        public event Action? Synced;
        /// <summary>With the reason's code and text.</summary>
        public event Action<int, string>? Disconnected;

        public ClientState State => Describe().State;
        public bool IsSynced => Describe().Synced != 0;
        public uint Id => Describe().Id;
        public double RoundTripSeconds => Describe().RoundTrip;

        /// <summary>Never blocks. A failure on the way raises Disconnected.</summary>
        public void Connect(string address, string? ticket = null) => Check(tandem_client_connect(C, Handle, address, ticket));
        public void Disconnect() => Check(tandem_client_disconnect(C, Handle));

        /// <summary>Makes a real link worse, in both directions. The latency is one way.</summary>
        public void Simulate(uint latencyMs, uint jitterMs = 0, double loss = 0) =>
            Check(tandem_client_simulate(C, Handle, latencyMs, jitterMs, loss));

        public void Send(string name, Fields? fields = null, EntityId target = default, Delivery delivery = default)
        {
            using var scratch = new Scratch();
            Message message = scratch.Pack(name, fields, delivery);
            Check(tandem_client_send(C, Handle, &message, (ulong)target));
        }

        /// <summary>The task ends inside a later Poll, so never block on it. A refusal is a TandemException.</summary>
        public Task<Fields> Ask(string name, Fields? fields = null, EntityId target = default)
        {
            using var scratch = new Scratch();
            Message message = scratch.Pack(name, fields, Delivery.Reliable);
            Check(tandem_client_ask(C, Handle, &message, (ulong)target, ++asked));
            return (questions[asked] = new()).Task;
        }

        /// <summary>Leaves, and cancels the questions that have no answer yet.</summary>
        public override void Dispose()
        {
            base.Dispose();
            Context.Closing -= Dispose;
            var open = new List<TaskCompletionSource<Fields>>(questions.Values);
            questions.Clear();
            open.ForEach(question => question.SetCanceled());
        }

        private protected override void Dispatch(in Notice notice)
        {
            switch (notice.Type)
            {
                case NoticeType.Synced: Synced?.Invoke(); break;
                case NoticeType.Disconnected: Disconnected?.Invoke(notice.Code, Scratch.Unpack(notice.Text)); break;
                case NoticeType.Reply when questions.Remove(notice.Number, out var question):
                    if (notice.Code == 0) question.SetResult(notice.Body);
                    else question.SetException(new TandemException((Error)notice.Code, Scratch.Unpack(notice.Text)));
                    break;
                default: base.Dispatch(notice); break;
            }
        }

        private ClientInfo Describe()
        {
            ClientInfo info;
            Check(tandem_client_describe(C, Handle, &info));
            return info;
        }
    }
}
