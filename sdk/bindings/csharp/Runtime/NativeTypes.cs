#nullable enable
using System;

namespace Tandem
{
    // The structs of tandem.h, which documents them.

    internal enum NoticeType
    {
        Connected = 1, Disconnected, Synced, Created, Destroyed, LeftView, OwnerChanged, Changed, Event, Reply, Command, Applicant,
        Confirmed,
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

    internal unsafe struct SimulationInfo
    {
        public byte** Types;
        public ulong* Controls;
        public uint TypeCount, ControlsCount;
        public IntPtr Step, Restore, User;
    }

    /// <summary>What a predicate, a check of a write or the log is called with.</summary>
    internal unsafe struct Question
    {
        public uint Client;
        public EntityId Entity;
        public Value* Value;
        public int Level;
        public byte* Line;
        public bool Answer;
    }

#pragma warning restore CS0649
}
