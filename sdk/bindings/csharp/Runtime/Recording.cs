#nullable enable
using System;
using static Tandem.Native;

namespace Tandem
{
    /// <summary>Records a server or a client into a new file. With no path, it keeps the option "keep_last_ms" in memory.</summary>
    public sealed unsafe class Recorder : Resource
    {
        public Recorder(PolledWorld source, string? path, Fields? options = null) : base(source.Context) =>
            Make(options, (more, count, made) => tandem_recorder_create(C, source.Handle, path, more, count, made));

        /// <summary>Finishes the file, and throws any failure that stopped the recording.</summary>
        public void Close() => Check(tandem_recorder_close(C, Handle));
    }

    /// <summary>Plays a recording. Poll then tells what happened.</summary>
    public sealed unsafe class Replay : PolledWorld
    {
        public Replay(Context context, Schema? schema = null, Fields? options = null) : base(context) =>
            Make(options, (more, count, made) => tandem_replay_create(C, schema?.Handle ?? 0, more, count, made));

        public void Open(string path) => Check(tandem_replay_open(C, Handle, path));
        public void Open(Recorder recorder) => Check(tandem_replay_open_recorder(C, Handle, recorder.Handle));
        public void Advance(double seconds) => Check(tandem_replay_advance(C, Handle, seconds));
        public void Seek(ulong tick) => Check(tandem_replay_seek(C, Handle, tick));
    }
}
