#include "threads/busy_game.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <utility>

namespace tandem::test {
namespace {

const Command<> shout{"shout"};
const Event<> echo{"echo"};

}  // namespace

BusyGame::BusyGame(const ServerOptions& options) : server(schema, with_log(options)), network_(options.network) {
  REQUIRE(server.interest().set_position({position}));
  while (things_.size() < 80) things_.push_back(&spawn());
  server.on_connected([this](ClientId client) { welcome(client); });
  server.on_disconnected([this](ClientId, Reason reason) {
    check_thread();
    departures.push_back(std::move(reason));
  });
  server.messages().on(shout, [this](const Request&, const Row& values) {
    check_thread();
    server.messages().send(To::viewers_of(things_[below(80)]->id()), echo, values);
  });
  server.interest().set_predicate([this](ClientId client, const Entity& entity) {
    check_thread();
    return client.value() % 5 != 0 || entity.id().value() % 2 == 0;
  });
}

ServerOptions BusyGame::with_log(ServerOptions options) {
  options.log = [this](LogLevel level, std::string_view line) {
    check_thread();
    CHECK_MESSAGE(level < LogLevel::error, std::string(line));
  };
  return options;
}

void BusyGame::check_thread() const { CHECK(std::this_thread::get_id() == thread); }

// Some clients see everything and share encodings, and the others have views of their own.
void BusyGame::welcome(ClientId client) {
  check_thread();
  Entity& avatar = *things_[client.value() % 40];
  avatar.set_owner(client);
  if (client.value() % 3 == 0) {
    CHECK(server.interest().set_scope(client, Scope::everywhere));
  } else {
    CHECK(server.interest().watch(client, avatar.id(), 30));
  }
  if (client.value() % 7 == 0) CHECK(server.pacing().set_send_rate(client, 10));
  if (client.value() % 4 == 0) CHECK(server.pacing().set_budget(client, 12'000));
}

Entity& BusyGame::spawn() {
  Entity& entity = server.entities().create();
  entity.set(position, Vec3{static_cast<float>(below(100)), static_cast<float>(below(100)), 0});
  entity.set(name, std::string(below(30) == 0 ? 2500 : 5, 'a'));
  entity.set(gold, 0);
  return entity;
}

Client& BusyGame::invite(const std::string& address, const Dialer& dialer) {
  Client& client = clients.emplace_back(schema, ClientOptions{.network = network_});
  client.messages().on(echo, [](const Row& values) { CHECK(value_in<int>(values, "loudness") == 3); });
  REQUIRE((dialer ? client.connect(dialer) : client.connect(address)));
  return client;
}

void BusyGame::act() {
  for (std::size_t i = 0; i < things_.size(); i += 2) {
    Vec3 at = things_[i]->get(position);
    (i % 4 == 0 ? at.x : at.y) += static_cast<float>(below(20) + static_cast<int>(i) - 50) / 100;
    things_[i]->set(position, at);
  }
  things_[below(40)]->set(gold, below(1000));
  things_[below(80)]->set(name, std::to_string(below(1000)));
  things_[below(80)]->edit(items).push_back(below(10));
  Entity*& replaced = things_[40 + below(40)];
  server.entities().destroy(std::exchange(replaced, &spawn())->id());
  for (Client& client : clients) {
    if (client.state() != ClientState::connected || below(10) != 0) continue;
    ++unanswered_;
    CHECK(client.messages().ask(shout, {{"loudness", 3}}, {}, [this](const Result<Row>&) { --unanswered_; }));
  }
}

void BusyGame::step() {
  server.poll();
  server.tick();
  if (network_ != nullptr) network_->advance(std::chrono::microseconds(33'334));
  for (Client& client : clients) client.poll();
}

bool BusyGame::is_settled() {
  const auto is_done = [](const Client& client) {
    return client.synced() || client.state() == ClientState::disconnected;
  };
  return unanswered_ == 0 && server.settled() && std::ranges::all_of(clients, is_done);
}

void BusyGame::check_mirrors() {
  CHECK(server.stats().total().desyncs == 0);
  for (const Client& client : clients) {
    if (client.state() == ClientState::disconnected) continue;
    std::size_t seen = 0;
    for (const Entity* thing : things_) {
      if (!server.interest().sees(client.id(), thing->id())) continue;
      ++seen;
      const Entity* copy = client.entities().find(thing->id());
      REQUIRE(copy != nullptr);
      CHECK(copy->get(name) == thing->get(name));
      CHECK(copy->get(position).x == doctest::Approx(thing->get(position).x).epsilon(0.01));
    }
    CHECK(client.entities().size() == seen);
  }
}

}  // namespace tandem::test
