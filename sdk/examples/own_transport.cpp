// A game's own transport, beside a player in the server's process.

#include <chrono>
#include <cstdio>
#include <deque>
#include <map>
#include <thread>
#include <utility>
#include <vector>

#include <tandem/tandem.hpp>

// Stands for a platform's networking library, which passes messages between accounts and loses some.
class Platform {
 public:
  struct Message {
    std::uint64_t sender;
    std::vector<std::uint8_t> bytes;
  };

  void send(std::uint64_t from, std::uint64_t to, std::span<const std::uint8_t> bytes) {
    if (++sent_ % 5 != 0) inboxes_[to].push_back({from, {bytes.begin(), bytes.end()}});
  }
  std::deque<Message> take(std::uint64_t account) { return std::exchange(inboxes_[account], {}); }

 private:
  std::map<std::uint64_t, std::deque<Message>> inboxes_;
  int sent_ = 0;
};

class PlatformTransport final : public tandem::Transport {
 public:
  // A client names the host's account. The host leaves it 0.
  PlatformTransport(Platform& platform, std::uint64_t account, std::uint64_t host = 0)
      : platform_(platform), account_(account), host_(host) {}

  std::size_t payload_size() const override { return 1200; }
  void receive(Receiver& receiver) override {
    for (const auto& message : platform_.take(account_)) receiver.on_datagram(message.sender, message.bytes);
  }
  void send(Remote to, Bytes datagram) override { platform_.send(account_, host_ != 0 ? host_ : to, datagram); }

 private:
  Platform& platform_;
  std::uint64_t account_, host_;
};

int main() {
  constexpr std::uint64_t host_account = 1001;
  constexpr std::uint64_t guest_account = 1002;
  Platform platform;
  tandem::Schema schema;
  const auto gold = schema.add<int>("gold");

  tandem::Server server(schema);
  if (!server.listen(std::make_unique<PlatformTransport>(platform, host_account))) return 1;

  tandem::Client guest(schema, {.server_key = server.public_key()});
  guest.connect([&](std::string_view /*address*/) -> tandem::Result<std::unique_ptr<tandem::Transport>> {
    return {std::make_unique<PlatformTransport>(platform, guest_account, host_account)};
  });

  tandem::LocalTransport local;
  if (!server.listen(std::move(local.server))) return 1;
  tandem::Client host(schema);
  host.connect(local.dialer);

  tandem::Entity& chest = server.entities().create("chest");
  chest.set(gold, 250);
  while (!guest.synced() || !host.synced()) {
    if (guest.state() == tandem::ClientState::disconnected) return 1;
    server.poll();
    server.tick();
    guest.poll();
    host.poll();
    std::this_thread::sleep_for(std::chrono::milliseconds(33));
  }
  std::printf("the guest sees %d gold\n", guest.entities().find(chest.id())->get(gold));
  std::printf("the host sees %d gold\n", host.entities().find(chest.id())->get(gold));
}

// Output:
// the guest sees 250 gold
// the host sees 250 gold
