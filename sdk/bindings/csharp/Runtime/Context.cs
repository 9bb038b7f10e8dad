#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using static Tandem.Native;

namespace Tandem
{
    public enum Error
    {
        InvalidArgument = 1, InvalidState, NotFound, AlreadyExists, WrongType, OutOfRange, ReadOnly, LimitExceeded,
        Malformed, IO, Refused, BadHandle = 100, Internal,
    }

    public enum LogLevel { Debug, Info, Warning, Error }

    public sealed class TandemException : Exception
    {
        public TandemException(Error error, string message) : base(message) => Error = error;

        public Error Error { get; }
    }

    /// <summary>Owns all that is made with it, and belongs to one thread at a time.</summary>
    public sealed unsafe class Context : IDisposable
    {
        private readonly List<GCHandle> callbacks = new();
        private IntPtr pointer = tandem_open(1);
        private System.Runtime.ExceptionServices.ExceptionDispatchInfo? thrown;
        private int depth;

        public Context()
        {
            if (pointer == IntPtr.Zero) throw new TandemException(Error.Internal, "tandem_c is of another version");
        }

        internal event Action? Closing;

        internal bool IsOpen => pointer != IntPtr.Zero;
        internal IntPtr Pointer => IsOpen ? pointer : throw new ObjectDisposedException(nameof(Context));

        public void Dispose()
        {
            if (depth > 0) throw new InvalidOperationException("a callback cannot dispose of its context");
            tandem_close(pointer);
            pointer = IntPtr.Zero;
            callbacks.ForEach(callback => callback.Free());
            callbacks.Clear();
            Closing?.Invoke();
        }

        /// <summary>For the servers and clients that are made from now on. It must not call Tandem.</summary>
        public void SetLog(Action<LogLevel, string> log) => Check(tandem_set_log(Pointer, LogTrampoline, Register(argument =>
            log((LogLevel)((Question*)argument)->Level, Scratch.Unpack(((Question*)argument)->Line)))));

        public (string Secret, string Public) GenerateServerKey() => GenerateKey(0);
        public (string Secret, string Public) GenerateTicketKey() => GenerateKey(1);

        /// <summary>Signs a ticket that admits a user to one server, once. The player can read its data, but not change it.</summary>
        public string MintTicket(string secretKey, ulong user, string serverKey, byte[]? data = null, uint lifetimeSeconds = 60)
        {
            using var scratch = new Scratch();
            var ticket = new Ticket { User = user, ServerKey = scratch.Text(serverKey), LifetimeSeconds = lifetimeSeconds };
            ticket.Data = scratch.Copy(data ?? Array.Empty<byte>());
            ticket.DataSize = (uint)(data?.Length ?? 0);
            byte* text;
            Check(tandem_ticket_mint(Pointer, secretKey, &ticket, &text));
            return Scratch.Unpack(text);
        }

        private (string Secret, string Public) GenerateKey(uint use)
        {
            byte* secret, open;
            Check(tandem_key_generate(Pointer, use, &secret, &open));
            return (Scratch.Unpack(secret), Scratch.Unpack(open));
        }

        internal void Check(int status)
        {
            if (status != 0) throw new TandemException((Error)status, Scratch.Unpack(tandem_last_error(Pointer)));
        }

        /// <summary>Runs a game's code, and keeps its first exception for Rethrow.</summary>
        internal bool Guard(Callback callback, void* argument)
        {
            depth++;
            try
            {
                callback(argument);
                return true;
            }
            catch (Exception exception)
            {
                thrown ??= System.Runtime.ExceptionServices.ExceptionDispatchInfo.Capture(exception);
                return false;
            }
            finally
            {
                depth--;
            }
        }

        internal void Rethrow()
        {
            if (depth > 0) return;
            var first = thrown;
            thrown = null;
            first?.Throw();
        }

        /// <summary>Gives the `user` pointer with which Trampoline reaches the callback.</summary>
        internal IntPtr Register(Callback callback)
        {
            callbacks.Add(GCHandle.Alloc(new Callback(argument => Guard(callback, argument))));
            return GCHandle.ToIntPtr(callbacks[^1]);
        }

        /// <summary>Lets go of the game's code. The pointer stays valid, since a call into Tandem may be under way.</summary>
        internal static void Forget(IntPtr user)
        {
            var handle = GCHandle.FromIntPtr(user);
            handle.Target = new Callback(_ => { });
        }
    }

    /// <summary>Anything that a context owns.</summary>
    public abstract unsafe class Resource : IDisposable
    {
        private List<IntPtr>? callbacks;

        private protected Resource(Context context) => Context = context;

        public Context Context { get; }
        internal ulong Handle { get; set; }
        internal IntPtr C => Context.Pointer;

        public virtual void Dispose()
        {
            if (Handle != 0 && Context.IsOpen) Check(tandem_release(C, Handle));
            if (Context.IsOpen) callbacks?.ForEach(Context.Forget);
            callbacks = null;
            Handle = 0;
            GC.SuppressFinalize(this);
        }

        /// <summary>What a server, client, view, prediction, recorder or replay has to tell.</summary>
        public Fields Stats(uint client = 0)
        {
            Field* fields;
            nuint count;
            Check(tandem_stats(C, Handle, client, &fields, &count));
            return Scratch.Unpack(fields, count);
        }

        internal void Check(int status) => Context.Check(status);

        /// <summary>As Context.Register, for a callback that ends with this resource.</summary>
        internal IntPtr RegisterOwn(Callback callback)
        {
            (callbacks ??= new()).Add(Context.Register(callback));
            return callbacks[^1];
        }

        private protected delegate int Maker(Field* options, nuint count, ulong* handle);

        private protected void Make(Fields? options, Maker make)
        {
            using var scratch = new Scratch();
            ulong handle;
            Check(make(scratch.Pack(options), Scratch.Count(options), &handle));
            Handle = handle;
        }
    }

    /// <summary>A network in memory, on a virtual clock, for tests.</summary>
    public sealed unsafe class MemoryNetwork : Resource
    {
        public MemoryNetwork(Context context, uint latencyMs = 0, double loss = 0) : base(context) =>
            Make(null, (_, _, made) => tandem_network_create(C, latencyMs, loss, made));

        public void Advance(uint milliseconds) => Check(tandem_network_advance(C, Handle, milliseconds));
    }
}
