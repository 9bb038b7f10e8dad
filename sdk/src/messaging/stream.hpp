#pragma once

// A reliable, ordered stream of entries. Each byte has a number that lasts for the session, so a resumed
// connection loses and repeats nothing.

#include <optional>

#include "wire/flow.hpp"

namespace tandem::messaging {

class StreamWriter {
 public:
  /// Gives the offset at which the entry ends, for has_delivered() and has_sent().
  std::uint64_t write(std::string_view entry);
  bool has_delivered(std::uint64_t end) const { return flow_.arrived() >= end; }
  bool has_sent(std::uint64_t end) const { return flow_.unsent() >= end; }
  /// Bytes written and not yet known to have arrived.
  std::uint64_t backlog() const { return flow_.end() - flow_.arrived(); }

  bool due() const { return flow_.due(); }
  wire::Segment take(std::uint64_t most) { return flow_.take(most); }
  std::string_view bytes(wire::Segment segment) const;
  void delivered(wire::Segment segment);
  void lost(wire::Segment segment) { flow_.lost(segment); }

 private:
  wire::Outflow flow_;
  std::string buffer_;  // Ends where the flow does.
};

class StreamReader {
 public:
  void store(std::uint64_t offset, std::string_view bytes) { flow_.store(offset, bytes); }
  /// The next whole entry, which lasts until the next store(). Throws Refusal as soon as its size is known.
  std::optional<std::string_view> read(std::size_t max_size);

 private:
  wire::Inflow flow_;
};

}  // namespace tandem::messaging
