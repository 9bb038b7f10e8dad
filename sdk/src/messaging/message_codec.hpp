#pragma once

#include <unordered_map>

#include <tandem/archive.hpp>

#include "messaging/message.hpp"
#include "messaging/stream.hpp"
#include "wire/item_writer.hpp"

namespace tandem::messaging {

/// Writes and reads one session's messages. Their names are interned: they travel once, over the reliable stream, and
/// then go by a number.
class MessageCodec {
 public:
  explicit MessageCodec(StreamWriter& stream) : stream_(stream) {}

  void send_reliable(const Message& message);
  /// As an item of a packet of tick `now`, which is never sent again.
  void send_unreliable(const Message& message, wire::ItemWriter& writer, Tick now);
  /// In the stream, after the last reliable message.
  std::uint64_t last_end() const { return last_end_; }

  // These read an entry of the stream after its topic, or the content of an item. They throw Malformed.
  void read_names(InputArchive& in);
  Message read_reliable(InputArchive& in);
  Message read_unreliable(InputArchive& in, Tick now) const { return read(in, now); }

 private:
  struct Interned {
    std::uint32_t number;
    std::uint64_t last_end;  // In the stream.
  };

  const Interned* intern(const std::string& names);
  static void write(OutputArchive& out, const Message& message, const Interned* names, Tick base);
  Message read(InputArchive& in, Tick base) const;

  StreamWriter& stream_;
  std::unordered_map<std::string, Interned> sent_names_;
  std::vector<std::string> received_names_;
  std::uint64_t last_end_ = 0;
  Tick sent_tick_ = 0, received_tick_ = 0;  // Of the last reliable messages. The next ones tell the difference.
};

}  // namespace tandem::messaging
