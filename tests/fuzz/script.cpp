#include "fuzz/script.hpp"

#include "endpoint/protocol.hpp"

namespace tandem::fuzz {

Script Script::read(std::string_view input) {
  const auto take = [&](std::size_t size) {
    const std::string_view taken = input.substr(0, size);
    input.remove_prefix(taken.size());
    return taken;
  };
  const auto take_byte = [&] { return static_cast<std::uint8_t>(input.empty() ? 0 : take(1).front()); };
  Script script{take_byte()};
  while (!input.empty()) {
    const auto move = static_cast<Move>(take_byte() % static_cast<unsigned>(Move::count));
    const std::size_t low = take_byte();
    const std::size_t size = std::min(low + 256 * take_byte(), transport::default_packet_size);
    script.steps.push_back({move, std::string(take(size))});
  }
  return script;
}

std::string Script::write() const {
  std::string bytes(1, static_cast<char>(variant));
  for (const Step& step : steps) {
    const std::size_t size = step.bytes.size();
    bytes += {static_cast<char>(step.move), static_cast<char>(size), static_cast<char>(size >> 8)};
    bytes += step.bytes;
  }
  return bytes;
}

void send(transport::Connections& transport, transport::Peer peer, const Step& step) {
  if (!step.bytes.empty()) transport.send(peer, endpoint::as_bytes(step.bytes));
  transport.flush();
}

transport::Time duration_of(const Step& step) {
  return transport::Time(step.move == Move::send_and_wait ? 1'000'000 : 33'333);
}

}  // namespace tandem::fuzz
