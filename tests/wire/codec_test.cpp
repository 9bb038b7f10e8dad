#include <doctest/doctest.h>

#include <random>

#include "messaging/stream.hpp"
#include "wire/hex.hpp"
#include "wire/record.hpp"

namespace {

using namespace tandem;
using namespace tandem::wire;
using test::hex;

}  // namespace

TEST_CASE("the bytes of a record are pinned") {
  std::string bytes;
  OutputArchive out(bytes);
  RecordHeader{ItemKind::spawn, {EntityId(300)}, 1, ClientId(7), 65, true, {0, 1}, {200}, {}}.write(out);
  CHECK(hex(bytes) == "f2ac020107410603c80100");
}

TEST_CASE("a stream gives each message once and in order, however its segments are lost, repeated and shuffled") {
  std::mt19937_64 random(2);
  messaging::StreamWriter writer;
  messaging::StreamReader reader;
  const auto message = [](std::size_t number) {
    return std::string(number % 97 == 0 ? 300'000 : number % 300, static_cast<char>(number));
  };
  std::vector<std::pair<Segment, std::string>> in_flight;
  std::size_t written = 0;
  std::size_t read = 0;
  while (read < 1000) {
    if (written < 1000) writer.write(message(written++));
    for (int i = 0; i < 4 && writer.due(); ++i) {
      const Segment segment = writer.take(1 + random() % 1100);
      in_flight.emplace_back(segment, writer.bytes(segment));
    }
    while (in_flight.size() > random() % 40) {
      std::swap(in_flight[random() % in_flight.size()], in_flight.back());
      const auto& [segment, bytes] = in_flight.back();
      const std::uint64_t status = random() % 8;
      if (status > 1) reader.store(segment.offset, bytes);
      if (status < 4) writer.lost(segment);
      if (status > 2) writer.delivered(segment);
      in_flight.pop_back();
      while (const auto next = reader.read(1 << 20)) REQUIRE((*next == message(read++)));
    }
  }
  CHECK(written == read);
}
