#include "messaging/stream.hpp"

#include <algorithm>

#include "wire/malformed.hpp"

namespace tandem::messaging {

std::uint64_t StreamWriter::write(std::string_view entry) {
  const std::size_t before = buffer_.size();
  OutputArchive(buffer_).write_varint(entry.size());
  buffer_.append(entry);
  flow_.extend(buffer_.size() - before);
  return flow_.end();
}

std::string_view StreamWriter::bytes(wire::Segment segment) const {
  return std::string_view(buffer_).substr(buffer_.size() - (flow_.end() - segment.offset), segment.size);
}

void StreamWriter::delivered(wire::Segment segment) {
  flow_.delivered(segment);
  wire::drop_front(buffer_, buffer_.size() - backlog());
}

std::optional<std::string_view> StreamReader::read(std::size_t max_size) {
  constexpr std::size_t longest_varint = 10;
  const std::string_view ready = flow_.ready();
  const auto ends_varint = [](char byte) { return (byte & 0x80) == 0; };
  if (ready.size() < longest_varint && std::ranges::none_of(ready, ends_varint)) return {};
  InputArchive in(ready);
  const std::uint64_t size = in.read_varint();
  wire::require_within(size, max_size, "a message's size", "max_message_bytes");
  if (size > in.rest().size()) return {};
  const std::string_view entry = in.take(size);
  flow_.consume(ready.size() - in.rest().size());
  return entry;
}

}  // namespace tandem::messaging
