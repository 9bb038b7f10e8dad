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
  /// As an item of a packet, which is never sent again.
  void send_unreliable(const Message& message, wire::ItemWriter& writer);
  /// In the stream, after the last reliable message.
  std::uint64_t last_end() const { return last_end_; }

  // These read an entry of the stream after its topic, or the content of an item. They throw Malformed.
  void read_names(InputArchive& in);
  Message read(InputArchive& in) const;

 private:
  struct Interned {
    std::uint32_t number;
    std::uint64_t last_end;  // In the stream.
  };

  const Interned* intern(const std::string& names);
  static void write(OutputArchive& out, const Message& message, const Interned* names);

  StreamWriter& stream_;
  std::unordered_map<std::string, Interned> sent_names_;
  std::vector<std::string> received_names_;
  std::uint64_t last_end_ = 0;
};

}  // namespace tandem::messaging
