#pragma once

#include <string>

#include <tandem/archive.hpp>

namespace tandem::messaging {

/// The first byte of an entry in the reliable stream.
enum class Topic : std::uint8_t {
  catalog,
  codes,
  synced,
  desync,
  resync,
  names,
  message,
  release,
  goodbye,
  timing,
  follow,
  rates
};

/// Gives an entry: the topic, and then what `write(OutputArchive&)` adds.
template <class Write>
std::string compose(Topic topic, Write write) {
  std::string bytes(1, static_cast<char>(topic));
  OutputArchive out(bytes);
  write(out);
  return bytes;
}

inline Topic read_topic(InputArchive& in) { return static_cast<Topic>(in.take(1).front()); }

}  // namespace tandem::messaging
