#include <doctest/doctest.h>

#include <map>
#include <random>

#include "messaging/channel.hpp"
#include "wire/tuple.hpp"

namespace tandem::messaging {
namespace {

using namespace std::chrono_literals;

/// Two channels, and the packets between them. Each packet from the sender holds its own stamp as text.
struct Exchange : wire::DeliveryListener {
  static std::string text_of(PacketStamp stamp) {
    return std::to_string(stamp.tick) + ' ' + std::to_string(stamp.epoch % wire::epochs_told_apart);
  }

  std::string send() {
    std::string packet;
    const PacketWriter::Send keep = [&](std::string_view bytes) { packet = bytes; };
    sender.expire(now(), *this);
    PacketWriter writer(sender, {now(), 33ms, 1000, sent.tick, sent.epoch}, keep);
    writer.add(text_of(sent), 1);
    writer.finish();
    return packet;
  }

  void receive(const std::string& packet, bool takes_tentative = true) {
    const auto arrival = receiver.receive(packet, now(), *this);
    if (!arrival) return;
    const auto stamp = stamps.read(arrival->sequence, arrival->stamp, newest);
    if (!stamp) {
      REQUIRE(std::stoull(std::string(arrival->items)) + wire::history_ticks <= newest);
      return;
    }
    REQUIRE(text_of(*stamp) == arrival->items);
    newest = std::max(newest, stamp->tick);
    receiver.accept(arrival->sequence, takes_tentative);
    taken[arrival->sequence] = takes_tentative;
  }

  std::size_t acknowledge(bool is_lost = false) {
    const PacketWriter::Send pass = [&](std::string_view packet) {
      if (!is_lost) sender.receive(packet, now(), *this);
    };
    const std::uint64_t before = receiver.stats().bytes_sent;
    PacketWriter(receiver, {now(), 33ms, 1000}, pass).finish();
    return receiver.stats().bytes_sent - before;
  }

  void delivered(const wire::SentItems& items, bool took_tentative) override {
    REQUIRE(taken.at(items.first) == took_tentative);
    ++deliveries;
  }

  Time now() const { return 33ms * sent.tick; }

  PacketStamp sent{1, 0};
  Tick newest = 0;
  Channel sender;
  Channel receiver;
  PacketStamps stamps;
  std::map<std::uint64_t, bool> taken;
  int deliveries = 0;
};

}  // namespace

TEST_CASE_FIXTURE(Exchange, "a header takes three bytes once its epoch is acknowledged, and so do acknowledgements") {
  const auto header_size = [&] {
    ++sent.tick;
    const std::string packet = send();
    receive(packet);
    CHECK(acknowledge() == 1 + 3);
    return packet.size() - text_of(sent).size();
  };
  CHECK(header_size() == 5);
  CHECK(header_size() == 3);
  ++sent.epoch;
  CHECK(header_size() == 5);
  for (int i = 0; i < 40; ++i) CHECK(header_size() == 3);
}

TEST_CASE_FIXTURE(Exchange, "no delay, loss or pause changes what a header or an acknowledgement says") {
  std::mt19937 random(1);
  std::multimap<int, std::string> in_flight;
  for (int step = 0; step < 10'000; ++step) {
    sent.tick += random() % 50 == 0 ? random() % 70 : random() % 3;
    sent.epoch += random() % 40 == 0 ? 1 : 0;
    const int delay = static_cast<int>(random() % (random() % 10 == 0 ? 1500 : 4));
    in_flight.emplace(step + delay, send());
    for (; !in_flight.empty() && in_flight.begin()->first <= step; in_flight.erase(in_flight.begin()))
      receive(in_flight.begin()->second, random() % 8 != 0);
    if (random() % 3 == 0) acknowledge(step % 500 < 60);
  }
  CHECK(deliveries > 7000);
}

}  // namespace tandem::messaging
