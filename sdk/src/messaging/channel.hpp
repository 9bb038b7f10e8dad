#pragma once

#include <array>
#include <bitset>
#include <functional>
#include <optional>

#include <tandem/stats.hpp>

#include "base/ring.hpp"
#include "messaging/congestion.hpp"
#include "messaging/packet_stamps.hpp"
#include "messaging/stream.hpp"
#include "wire/item_writer.hpp"

namespace tandem::messaging {

/// The range of a channel's packet size, which follows its transport.
constexpr std::size_t least_packet_size = 1145, max_packet_size = 1479;
/// What IP, UDP, ENet and the cipher add to a packet. Budgets and windows count it.
constexpr std::size_t packet_overhead = 58;

/// The bits of a packet's first byte, which is 0 only in a greeting. With `items`, the top five are the epoch. With
/// neither that nor `segment`, they are 0 or stand for the tick of a short header.
namespace flag {
constexpr unsigned acks = 1, segment = 2, items = 4, top_shift = 3;
}

/// One side of a session's packets: it numbers and acknowledges them, and carries a reliable stream each way. It
/// knows no connection, so it outlives one.
class Channel {
 public:
  /// The items of a packet that was not seen before.
  struct Arrival {
    std::uint64_t sequence;
    PacketStamp::Bits stamp;
    std::string_view items;
  };

  /// Handles the packet's acknowledgements and reliable data. The caller accept()s the rest if it can use all of it.
  /// Throws Malformed.
  std::optional<Arrival> receive(std::string_view packet, Time now, wire::DeliveryListener& listener);
  void accept(std::uint64_t sequence, bool took_tentative = true);

  /// Whether it has accepted a packet since it last sent acknowledgements.
  bool owes_acks() const { return owes_acks_; }

  /// Gives up on packets that should have been acknowledged by now.
  void expire(Time now, wire::DeliveryListener& listener);
  /// Gives up on all packets in flight, and on what was learned about the link.
  void reconnect(wire::DeliveryListener& listener);
  void set_packet_size(std::size_t size) { packet_size_ = size; }

  StreamWriter& outgoing() { return outgoing_; }
  const StreamWriter& outgoing() const { return outgoing_; }
  StreamReader& incoming() { return incoming_; }
  const Congestion& congestion() const { return congestion_; }
  /// All but the counts that are the session's: desyncs, resumes and updates.
  LinkStats stats() const;

 private:
  friend class PacketWriter;
  static constexpr std::size_t ack_window = 1024;

  struct SentPacket {
    enum class Status : std::uint8_t { open, lost, delivered };
    Time at;
    wire::SentItems sent_items;
    std::uint64_t segment_offset;
    std::uint16_t segment_size;
    std::uint16_t size;
    Status status;
    bool has_items;
  };

  void read_acks(std::string_view& bytes, Time now, wire::DeliveryListener& listener);
  void declare_lost(SentPacket& packet, wire::DeliveryListener& listener);
  char* write_acks(char* out);
  bool may_shorten_header(Tick tick, unsigned epoch);

  Ring<SentPacket, 2> sent_;
  std::uint64_t first_open_ = 0;
  std::uint64_t after_newest_acked_ = 0;
  std::uint64_t items_sent_ = 0;
  std::uint64_t first_of_epoch_ = 0;  // The first packet under `epoch_`.
  std::optional<Tick> acked_tick_;    // Of the newest acknowledged packet with items under `epoch_`.
  unsigned epoch_ = 0;
  std::size_t packet_size_ = least_packet_size;
  bool owes_acks_ = false;
  LinkStats counts_;
  Congestion congestion_;
  StreamWriter outgoing_;
  StreamReader incoming_;

  std::uint64_t after_newest_received_ = 0;
  /// For each of the last few acknowledgements, the oldest packet that was new in it. They are repeated.
  std::array<std::uint64_t, 6> repeat_from_{};
  std::bitset<ack_window> received_;
  std::bitset<ack_window> skipped_tentative_;  // Of those received.
};

/// Fills one channel's packets for one tick.
class PacketWriter final : public wire::ItemWriter {
 public:
  struct Params {
    Time now;
    Time interval;          ///< Until the next PacketWriter.
    std::ptrdiff_t budget;  ///< In bytes. The link may allow less.
    Tick tick = 0;
    unsigned epoch = 0;
  };
  using Send = std::function<void(std::string_view packet)>;

  PacketWriter(Channel& channel, const Params& params, const Send& send);

  /// Sends reliable data until the allowance is down to `reserve`.
  void add_stream(std::ptrdiff_t reserve);
  /// Sends a packet even if nothing is added, so that the peer learns the tick.
  void add_heartbeat();
  /// Sends an empty segment, unless the packet is numbered already. Its acknowledgement measures the link.
  void add_probe();
  /// Sends what is left. Gives the bytes spent, with their overhead.
  std::ptrdiff_t finish();

  std::ptrdiff_t allowance() const override { return allowed_ - spent_ - (end_ - packet_.data()); }
  std::size_t room() const override;
  void add(std::string_view bytes, std::size_t count) override;

 private:
  bool has(unsigned part) const { return (parts_ & part) != 0; }
  void open_numbered();
  void add_segment(wire::Segment segment);
  void send_packet();

  Channel& channel_;
  Params params_;
  const Send& send_;
  std::ptrdiff_t allowed_;
  std::ptrdiff_t spent_ = 0;
  wire::Segment segment_;
  std::uint64_t first_item_;
  unsigned parts_ = 0;  // `flag::segment` and `flag::items`, if the packet has them.
  char* end_ = nullptr;
  std::array<char, max_packet_size> packet_;
};

}  // namespace tandem::messaging
